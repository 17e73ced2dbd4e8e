"""The wiring: one station for each motor, the pool that they share, and the outputs."""

import hashlib
import socket
import threading
import time
from pathlib import Path

from thermotor.config.root import Config
from thermotor.log import log
from thermotor.outputs.metrics import NodeReadings, make_registry
from thermotor.outputs.mqtt import MqttLink
from thermotor.parallel import core_count
from thermotor.runtime.analysis import load_models
from thermotor.runtime.pool import Pool
from thermotor.runtime.state_folder import claim, listen_for_commands
from thermotor.runtime.station import Station
from thermotor.runtime.warm_up import warm_up
from thermotor.store.outbox import Outbox
from thermotor.web.api import Api
from thermotor.web.app import make_app
from thermotor.web.server import HttpServer

_STUCK_AFTER_SECONDS = 20
_STOP_WITHIN_SECONDS = 1.2


def client_id(config: Config) -> str:
    """Differs between daemons, and stays the same across restarts.

    A returning daemon then replaces its dead session at once. With a new id, the dead session's will would
    arrive later and mark the living daemon `offline`.
    """
    machine = Path("/etc/machine-id")
    identity = (
        machine.read_text() if machine.exists() else "",
        socket.gethostname(),
        config.state_dir,
        config.node,
    )
    return "thermotor" + hashlib.sha256(repr(identity).encode()).hexdigest()[:14]  # 23 characters suit any broker


class Daemon:
    def __init__(self, config: Config) -> None:
        """Raises if anything is wrong with the configuration, before a camera or the broker is touched."""
        self._config = config
        models = load_models(config)
        self._claim = claim(config)
        warm_up(models.values())
        self._outbox = Outbox(config.node)
        self._pool = Pool(config.workers or min(core_count(), len(config.motors)))
        self.stations = {
            name: Station(name, config, model, self._pool, self._outbox, self._notify) for name, model in models.items()
        }
        app = make_app(config.http, Api(config.node, self.stations), make_registry(self._readings), self.is_working)
        self.http = HttpServer(config.http, app, listen_for_commands(config))
        self._mqtt = config.mqtt and MqttLink(config.mqtt, config, client_id(config), self.stations, self._outbox)
        self._outputs: list[HttpServer | MqttLink] = [
            self.http,
            *([self._mqtt] if self._mqtt else []),
        ]
        self._threads = [
            threading.Thread(target=output.run, name=type(output).__name__, daemon=True) for output in self._outputs
        ]

    def start(self) -> None:
        for thread in (*(station.grabber for station in self.stations.values()), *self._threads):
            thread.start()
        log.info("Watching %s. Metrics: http://%s/metrics", ", ".join(self.stations), self.http.address)

    def tick(self) -> None:
        for station in self.stations.values():
            station.tick()

    def is_working(self) -> bool:
        """Whether frames get through. A missing camera or broker is a reported state, and not a failure."""
        now = time.monotonic()
        waits = (now - (station.lane.busy_since or now) for station in self.stations.values())
        return max(waits) < _STUCK_AFTER_SECONDS and all(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        """A thread that hangs in a driver or a name look-up is left behind."""
        deadline = time.monotonic() + _STOP_WITHIN_SECONDS
        for station in self.stations.values():
            station.grabber.stop()
        self._pool.stop(_STOP_WITHIN_SECONDS / 4)
        for output in self._outputs:
            output.stop()
        for thread in (*self._threads, *(station.grabber for station in self.stations.values())):
            thread.join(max(deadline - time.monotonic(), 0))

    def _notify(self, motor: str) -> None:
        if self._mqtt:
            self._mqtt.notify(motor)

    def _readings(self) -> NodeReadings:
        motors = {name: station.readings() for name, station in self.stations.items()}
        connected = self._mqtt.connected if self._mqtt else None
        return NodeReadings(self._config.node, motors, connected, len(self._outbox))
