"""The wiring: one station for each motor, the pool that they share, and the outputs."""

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Protocol

from thermotor.classifier.model import Model
from thermotor.config.root import Config
from thermotor.daemon.pool import Pool
from thermotor.daemon.state_folder import listen_for_commands
from thermotor.daemon.station import Station
from thermotor.daemon.storage import Storage
from thermotor.daemon.viewing import StationView
from thermotor.outputs.metrics import NodeReadings, make_registry
from thermotor.outputs.mqtt.link import MqttLink
from thermotor.system.log import log
from thermotor.system.parallel import core_count, giving_way
from thermotor.web.app import make_app
from thermotor.web.events_api import EventsApi
from thermotor.web.motors_api import MotorsApi
from thermotor.web.server import HttpServer

_STUCK_AFTER_SECONDS = 20
_STOP_WITHIN_SECONDS = 1.3


class Output(Protocol):
    def run(self) -> None: ...

    def stop(self) -> None: ...


class Daemon:
    def __init__(
        self, config: Config, models: Mapping[str, Model], storage: Storage, predecessor: "Daemon | None" = None
    ) -> None:
        """Raises if a port is taken or a file is bad, before a camera or the broker is touched."""
        self.config = config
        self.models = models
        self._storage = storage
        self._heartbeat: int = predecessor._heartbeat if predecessor else 0
        self._pool = Pool(config.workers or min(core_count(), len(config.motors)))
        before = predecessor.stations if predecessor else {}
        self.stations: dict[str, Station] = {
            name: Station(name, config, model, self._pool, storage, self._notify, before.get(name))
            for name, model in models.items()
        }
        self._views: dict[str, StationView] = {
            name: StationView(each, config.state_path("recordings")) for name, each in self.stations.items()
        }
        removed = (storage.journal.motors | before.keys()) - config.motors.keys()
        self._mqtt = MqttLink(config.mqtt, config, self.stations, storage.journal, removed) if config.mqtt else None
        self._outputs: list[Output] = [self._mqtt] if self._mqtt else []
        with ExitStack() as undo:
            if config.modbus:
                from thermotor.outputs.modbus.server import ModbusServer  # an extra

                self._outputs.append(ModbusServer(config.modbus, config, self.stations, lambda: self._heartbeat))
                undo.callback(self._outputs[-1].stop)
            api = MotorsApi(config.node, self._views, storage.trends).routes()
            api += EventsApi(storage.journal, storage.snapshots).routes()
            app = make_app(config.http, api, make_registry(self._readings), self.is_working)
            self.http = HttpServer(config.http, app, lambda: listen_for_commands(config))
            self._outputs.append(self.http)
            undo.pop_all()
        self._threads = [
            threading.Thread(target=output.run, name=type(output).__name__, daemon=True) for output in self._outputs
        ]
        storage.configure(config)
        storage.journal.retire_all_but(config.motors)
        for name, view in predecessor._views.items() if predecessor else ():
            if name in self._views:
                self._views[name].jobs.follow(view.jobs)

    def start(self) -> None:
        self._pool.start()
        for thread in (*(station.grabber for station in self.stations.values()), *self._threads):
            thread.start()
        log.info("Watching %s. Listening on %s", ", ".join(self.stations), self.http.url)

    def tick(self) -> None:
        for station in self.stations.values():
            station.tick()
        self._storage.tick()
        self._heartbeat += self.is_working()

    def is_working(self) -> bool:
        """Whether frames get through. A missing camera or broker is a reported state, and not a failure."""
        now = time.monotonic()
        waits = (now - (station.lane.busy_since or now) for station in self.stations.values())
        return max(waits) < _STUCK_AFTER_SECONDS and all(thread.is_alive() for thread in self._threads)

    def summary(self) -> str:
        stations = self.stations.values()
        parts = [
            f"{sum(station.has_frames for station in stations)} of {len(stations)} cameras up",
            f"alarms standing: {sum(station.standing_count for station in stations)}",
            self._mqtt and ("MQTT connected" if self._mqtt.connected else "MQTT down"),
            self._storage.problem,
        ]
        return "; ".join(part for part in parts if isinstance(part, str))

    def stop(self, *, stays_online: bool = False) -> None:
        """A thread that hangs in a driver or a name look-up is left behind."""
        deadline = time.monotonic() + _STOP_WITHIN_SECONDS
        for station in self.stations.values():
            station.grabber.stop()
        for view in self._views.values():
            view.jobs.cancel()
        self._pool.stop(_STOP_WITHIN_SECONDS / 4)
        if self._mqtt:
            self._mqtt.says_offline = not stays_online
        for output in self._outputs:
            output.stop()
        for thread in (*self._threads, *(station.grabber for station in self.stations.values())):
            thread.join(max(deadline - time.monotonic(), 0))

    def _notify(self, motor: str) -> None:
        if self._mqtt:
            self._mqtt.notify(motor)

    def _readings(self) -> NodeReadings:
        return NodeReadings(
            node=self.config.node,
            motors={name: station.readings() for name, station in giving_way(self.stations.items())},
            mqtt_connected=self._mqtt.connected if self._mqtt else None,
            outbox_events=self._storage.journal.waiting_count,
            storage_ok=self._storage.problem is None,
        )
