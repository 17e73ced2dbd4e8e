"""Keeping the broker up to date, and passing on what it brings."""

import hashlib
import logging
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Protocol

from paho.mqtt.client import MQTTMessage

from thermotor.config.outputs import MqttSettings
from thermotor.config.root import Config
from thermotor.domain.commands import Command, parse_command
from thermotor.domain.errors import BrokerError, CommandError, ConfigError
from thermotor.domain.messages import MotorState
from thermotor.outputs.mqtt.client import Connection, connect
from thermotor.outputs.mqtt.home_assistant import discovery_messages
from thermotor.outputs.mqtt.session import Session
from thermotor.store.journal import Journal
from thermotor.system.backoff import Backoff
from thermotor.system.log import log_sparingly
from thermotor.system.parallel import giving_way

_STABLE_AFTER_SECONDS = 30
_FLUSH_SECONDS = 0.7
# However a diagnosis flickers, one motor's state goes out no more often than this.
_STATE_INTERVAL_SECONDS = 0.2
_MAX_PAYLOAD_BYTES = 64 * 2**10


class Motor(Protocol):
    def state(self) -> MotorState: ...

    def command(self, command: Command) -> object: ...

    def receive_input(self, name: str, payload: bytes) -> None: ...


def topics_in_use(settings: MqttSettings, config: Config) -> set[str]:
    """The retained topics of a running daemon."""
    root = settings.root_of(config.node)
    return {f"{root}/availability", *_state_topics(root, config.motors), *_discovery(settings, config)}


def _state_topics(root: str, motors: Iterable[str]) -> list[str]:
    return [f"{root}/{motor}/{topic}" for motor in motors for topic in MotorState.model_fields]


def _discovery(settings: MqttSettings, config: Config) -> dict[str, str]:
    if not settings.home_assistant:
        return {}
    root = settings.root_of(config.node)
    return discovery_messages(config, root, settings.home_assistant_prefix, settings.heartbeat_seconds)


def _default_client_id(config: Config) -> str:
    """Differs between daemons, and stays the same across restarts.

    A returning daemon then replaces its dead session at once. With a new id, the dead session's will would
    arrive later and mark the living daemon `offline`.
    """
    machine = Path("/etc/machine-id")
    identity = (machine.read_text() if machine.exists() else "", socket.gethostname(), config.state_dir, config.node)
    return "thermotor" + hashlib.sha256(repr(identity).encode()).hexdigest()[:14]  # 23 characters suit any broker


class MqttLink:
    """`run` is a thread's whole life. `notify` and `stop` may be called from any other."""

    def __init__(
        self,
        settings: MqttSettings,
        config: Config,
        motors: Mapping[str, Motor],
        outbox: Journal,
        removed: Iterable[str],
    ) -> None:
        self.connected = False
        #: Off when a successor with the same broker takes over at once.
        self.says_offline = True
        self._settings = settings
        self._root = settings.root_of(config.node)
        self._client_id = settings.client_id or _default_client_id(config)
        self._discovery = _discovery(settings, config)
        self._motors = motors
        self._obsolete = dict.fromkeys(_state_topics(self._root, removed), "")
        self._outbox = outbox
        self._wake = threading.Event()
        self._stop = threading.Event()
        self._changed = dict.fromkeys(motors, True)
        self._handlers: dict[str, list[Callable[[MQTTMessage], None]]] = defaultdict(list)
        for name, motor in motors.items():
            if settings.commands:
                self._handlers[f"{self._root}/{name}/command"].append(partial(_obey, motor))
            for input_name, source in config.motors[name].inputs:
                if source:
                    self._handlers[source.topic].append(partial(_pass_input, motor, input_name))

    def notify(self, motor: str) -> None:
        """Say that a motor has a new state or a new event."""
        self._changed[motor] = True
        self._wake.set()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()

    def run(self) -> None:
        backoff = Backoff(0.25, 5)
        while not self._stop.is_set():
            started = time.monotonic()
            try:
                self._connect_and_serve()
            except (BrokerError, ConfigError) as error:
                log_sparingly(str(error), "MQTT: %s. Trying again.", error)
            except Exception:  # noqa: BLE001 (a supervision point)
                log_sparingly(self._root, "MQTT failed unexpectedly. Trying again.", traceback=True)
            if time.monotonic() - started > _STABLE_AFTER_SECONDS:
                backoff.reset()
            self._stop.wait(backoff.next_seconds())

    def _connect_and_serve(self) -> None:
        availability = f"{self._root}/availability"
        connection = connect(self._settings, self._client_id, self._wake.set, availability)
        try:
            log_sparingly(self._root, "MQTT: connected to %s", self._settings.address, level=logging.INFO)
            self.connected = True
            connection.subscribe(self._handlers)
            session = Session(connection, self._outbox, self._root)
            for topic, payload in (self._discovery | self._obsolete).items():
                session.retain(topic, payload)
            self._serve(connection, session, availability)
            for motor in (motor for motor, changed in self._changed.items() if changed):
                self._retain_state(session, motor)
            if self.says_offline:
                session.retain(availability, "offline")
            session.flush(_FLUSH_SECONDS)
        except Exception:
            connection.publish(availability, "offline", retain=True)  # a clean disconnect discards the will
            raise
        finally:
            self.connected = False
            connection.close()

    def _serve(self, connection: Connection, session: Session, availability: str) -> None:
        heartbeat_due = 0.0
        sent_at = dict.fromkeys(self._changed, 0.0)
        while not self._stop.is_set():
            self._wake.clear()
            if len(connection.received) == connection.received.maxlen:
                log_sparingly(self._root, "MQTT: commands or inputs come too fast, and the oldest are dropped")
            while connection.received:
                self._dispatch(connection.received.popleft())
            now = time.monotonic()
            is_heartbeat = now >= heartbeat_due
            due = [
                motor
                for motor, changed in self._changed.items()
                if is_heartbeat or (changed and now - sent_at[motor] >= _STATE_INTERVAL_SECONDS)
            ]
            for motor in giving_way(due):
                self._changed[motor], sent_at[motor] = False, now
                self._retain_state(session, motor)
                session.exchange()  # a motor at a time, and any new event first
            if is_heartbeat:
                # Last, so that whoever sees `online` finds the present state.
                session.retain(availability, "online")
                heartbeat_due = now + self._settings.heartbeat_seconds
            held_back = session.exchange() or any(self._changed.values())
            self._wake.wait(min(heartbeat_due - now, _STATE_INTERVAL_SECONDS / 2 if held_back else 1))

    def _retain_state(self, session: Session, motor: str) -> None:
        for topic, message in self._motors[motor].state():
            session.retain(f"{self._root}/{motor}/{topic}", message.model_dump_json())

    def _dispatch(self, message: MQTTMessage) -> None:
        for handle in self._handlers.get(message.topic, ()):
            try:
                if len(message.payload) > _MAX_PAYLOAD_BYTES:
                    raise CommandError(f"it is past the limit of {_MAX_PAYLOAD_BYTES:,} bytes")
                handle(message)
            except CommandError as error:
                log_sparingly(message.topic, "MQTT: ignored a message on %s: %r", message.topic, str(error))


def _obey(motor: Motor, message: MQTTMessage) -> None:
    if message.retain:
        raise CommandError("a retained command would be repeated at each start, so it is never obeyed")
    motor.command(parse_command(bytes(message.payload)))


def _pass_input(motor: Motor, name: str, message: MQTTMessage) -> None:
    motor.receive_input(name, bytes(message.payload))
