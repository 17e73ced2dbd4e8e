"""The running daemon's API, as the other commands call it."""

import json
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote

from thermotor.config.root import Config
from thermotor.daemon.state_folder import connect_to_daemon
from thermotor.domain.errors import CommandError, DaemonError, ThermotorError

_TIMEOUT_SECONDS = 30


class DaemonClient:
    def __init__(self, config: Config) -> None:
        self._config = config

    def is_running(self) -> bool:
        try:
            self.request("GET", "motors")
        except DaemonError:
            return False
        return True

    def reads_camera_of(self, motor: str) -> bool:
        """Whether it runs with the camera that the file describes now. An edit counts only after a reload."""
        try:
            description = json.loads(self.request("GET", "motors", motor, "description"))
        except (DaemonError, CommandError):  # no daemon, or one without this motor
            return False
        return bool(description["camera_digest"] == self._config.motors[motor].camera_digest)

    def request(self, method: str, *path: str, body: str | None = None, query: str = "") -> bytes:
        """Raises DaemonError if there is no daemon, and CommandError with its words if it refuses."""
        config, connection = self._config, HTTPConnection("localhost")
        try:
            connection.sock = connect_to_daemon(config, _TIMEOUT_SECONDS)
            target = "/api/" + "/".join(map(quote, path)) + (f"?{query}" if query else "")
            connection.request(method, target, body and body.encode(), {"content-type": "application/json"})
            response = connection.getresponse()
            content = response.read()
        except PermissionError as error:
            fix = "Run this with sudo, or join the group that owns it."
            raise ThermotorError(f"no permission for the state folder {config.state_dir}. {fix}") from error
        except (OSError, HTTPException) as error:
            raise DaemonError(f"the node {config.node} is not running, with its state in {config.state_dir}") from error
        finally:
            connection.close()
        if response.status >= 500:
            raise ThermotorError("the daemon failed: see its log")
        if response.status >= 400:
            raise CommandError(json.loads(content)["error"])
        return content
