"""Serving an application on a thread of its own."""

import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from thermotor.config.outputs import HttpSettings
from thermotor.errors import ThermotorError


class HttpServer:
    def __init__(
        self, settings: HttpSettings, app: ASGIApp, listen_for_commands: Callable[[], socket.socket | None]
    ) -> None:
        """Takes the port at once, so that a clash stops the start and is not lost in a thread."""
        address = settings.listen
        try:
            family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
            self._socket = socket.create_server(address, family=family)
        except OSError as error:
            fix = "Set another address under [http] listen."
            raise ThermotorError(f"cannot listen on {address}: {error.strerror}. {fix}") from error
        self.address = address._replace(port=self._socket.getsockname()[1])
        self._command_socket = listen_for_commands()
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        self._server.run(list(filter(None, [self._socket, self._command_socket])))

    def stop(self) -> None:
        self._server.should_exit = True
