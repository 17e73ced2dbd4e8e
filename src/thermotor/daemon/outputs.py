"""The daemon's outputs, each on a thread of its own. A reload restarts only those that cannot take it while running."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from starlette.types import ASGIApp

from thermotor.config.base import Address
from thermotor.config.root import Config
from thermotor.daemon.state_folder import listen_for_commands
from thermotor.domain.errors import ThermotorError
from thermotor.domain.snapshot import Motor
from thermotor.outputs.mqtt.link import MqttLink
from thermotor.outputs.mqtt.topics import Topics
from thermotor.store.journal import Journal
from thermotor.system.files import digest_of
from thermotor.system.listening import listen_on
from thermotor.web.guard import Guard
from thermotor.web.server import HttpServer

if TYPE_CHECKING:
    from thermotor.outputs.modbus.server import ModbusServer

_STOP_WITHIN_SECONDS = 1.3


class PortLostError(ThermotorError):
    """A reload gave up a port, and could take neither the new one nor the old one again."""


class _Service(Protocol):
    def run(self) -> None: ...

    def stop(self) -> None: ...


class _Listeners(NamedTuple):
    """What the two TCP servers cannot change while they run."""

    http: tuple[Address, bytes]
    modbus: Address | None

    @classmethod
    def of(cls, config: Config) -> "_Listeners":
        certificate = digest_of(config.http.certificate_file, config.http.key_file)
        return cls((config.http.listen, certificate), config.modbus.listen if config.modbus else None)

    @property
    def addresses(self) -> dict[str, Address]:
        return {"http": self.http[0]} | ({"modbus": self.modbus} if self.modbus else {})


class Outputs:
    """The HTTP server, the command socket, and the Modbus server and the MQTT link where they are configured."""

    def __init__(self, config: Config, app: ASGIApp, outbox: Journal, heartbeat: Callable[[], int]) -> None:
        """Takes the ports, and raises if one is in use. Nothing is served until `serve`."""
        self.mqtt: MqttLink | None = None
        self._config = config
        self._app = app
        self._outbox = outbox
        self._heartbeat = heartbeat
        self._threads: dict[_Service, threading.Thread] = {}
        self._listeners = _Listeners.of(config)
        self._http: HttpServer | None = None
        self._modbus: ModbusServer | None = None
        self._listen(config)
        listener = listen_for_commands(config)
        self._commands = HttpServer(listener, app) if listener else None

    @property
    def url(self) -> str:
        assert self._http
        return self._http.url

    @property
    def are_alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads.values())

    def move_ports(self, config: Config) -> None:
        """Listen where a new configuration says. Raises ThermotorError, with nothing changed, if that fails."""
        own_ports = {address.port for address in self._listeners.addresses.values()}
        for section, address in _Listeners.of(config).addresses.items():
            if address.port not in own_ports:
                listen_on(address, section).close()
        try:
            self._listen(config)
        except (ThermotorError, OSError):
            try:
                self._listen(self._config)
            except (ThermotorError, OSError) as error:
                raise PortLostError(f"the old configuration no longer works either: {error}") from error
            raise

    def serve(self, config: Config, motors: Mapping[str, Motor], former_motors: Mapping[str, bool]) -> None:
        """Show these motors from now on. `former_motors` says for each that has gone whether its alarms are kept."""
        if self.mqtt and config.mqtt != self._config.mqtt:
            link, self.mqtt = self.mqtt, None
            self._end([link])
        self._config = config
        if config.mqtt:
            topics = Topics(config.mqtt, config, motors, former_motors)
            self.mqtt = self.mqtt or MqttLink(config.mqtt, config, topics, self._outbox)
            self.mqtt.publish(topics)
        if self._modbus:
            self._modbus.show(config, motors)
        self._guard.configure(config.http)
        for service in (self.mqtt, self._modbus, self._http, self._commands):
            if service and service not in self._threads:
                thread = threading.Thread(target=service.run, name=type(service).__name__, daemon=True)
                thread.start()
                self._threads = self._threads | {service: thread}

    def stop(self) -> None:
        self._end([self.mqtt, self._modbus, self._http, self._commands])

    def _listen(self, config: Config) -> None:
        old, new = self._listeners, _Listeners.of(config)
        # Both old ports are given up first, since each may be the other's new one.
        if new.http != old.http:
            self._end([self._http])
            self._http = None
        if new.modbus != old.modbus:
            self._end([self._modbus])
            self._modbus = None
        self._listeners = new
        if config.modbus and not self._modbus:
            from thermotor.outputs.modbus.server import ModbusServer  # an extra

            self._modbus = ModbusServer(config.modbus.listen, self._heartbeat)
        if not self._http:
            self._guard = Guard(self._app, config.http)
            self._http = HttpServer.on_port(config.http, self._guard)

    def _end(self, services: list[_Service | None]) -> None:
        """A thread that hangs, as in a name look-up, is left behind."""
        deadline = time.monotonic() + _STOP_WITHIN_SECONDS
        threads = [thread for service, thread in self._threads.items() if service in services]
        # Replaced and not changed, since the health check reads it from another thread.
        self._threads = {service: thread for service, thread in self._threads.items() if service not in services}
        for service in filter(None, services):
            service.stop()
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
