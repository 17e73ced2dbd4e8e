"""Keeping the broker up to date: events at least once and in order, and retained topics on the present."""

import threading
import time
from collections.abc import Callable, Iterable

from thermotor.backoff import Backoff
from thermotor.config.outputs import MqttSettings
from thermotor.errors import BrokerError
from thermotor.log import log, log_sparingly
from thermotor.messages import MotorState
from thermotor.outputs.mqtt_client import Connection
from thermotor.store.outbox import Outbox

_EVENTS_IN_FLIGHT = 20
_ACKNOWLEDGE_WITHIN_SECONDS = 15
_FLUSH_SECONDS = 0.7
# However a diagnosis flickers, one motor's state goes out no more often than this.
_STATE_INTERVAL_SECONDS = 0.2


class Publisher:
    """`run` is a thread's whole life. `notify` and `stop` may be called from any other."""

    def __init__(
        self,
        settings: MqttSettings,
        node: str,
        client_id: str,
        motors: Iterable[str],
        read_state: Callable[[str], MotorState],
        outbox: Outbox,
    ) -> None:
        self.connected = False
        self._settings = settings
        self._root = f"thermotor/{node}"
        self._client_id = client_id
        self._read_state = read_state
        self._outbox = outbox
        self._wake = threading.Event()
        self._stop = threading.Event()
        self._changed = dict.fromkeys(motors, True)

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
            except BrokerError as error:
                log_sparingly(str(error), "MQTT: %s. Trying again.", error)
            except Exception:  # noqa: BLE001 (a supervision point)
                log_sparingly(self._root, "MQTT failed unexpectedly. Trying again.", traceback=True)
            if time.monotonic() - started > _ACKNOWLEDGE_WITHIN_SECONDS:
                backoff.reset()
            self._stop.wait(backoff.next_seconds())

    def _connect_and_serve(self) -> None:
        availability = f"{self._root}/availability"
        connection = Connection(self._settings, self._client_id, self._wake.set, availability)
        try:
            log.info("MQTT: connected to %s", self._settings.address)
            self.connected = True
            session = _Session(connection, self._outbox, self._root)
            self._serve(session, availability)
            session.send_events()
            session.retain(availability, "offline")
            deadline = time.monotonic() + _FLUSH_SECONDS
            while session.send_events() and time.monotonic() < deadline:
                time.sleep(0.01)
        finally:
            self.connected = False
            connection.close()

    def _serve(self, session: "_Session", availability: str) -> None:
        heartbeat_due = 0.0
        sent_at = dict.fromkeys(self._changed, 0.0)
        while not self._stop.is_set():
            self._wake.clear()
            session.send_events()
            now = time.monotonic()
            is_heartbeat = now >= heartbeat_due
            for motor, changed in self._changed.items():
                if is_heartbeat or (changed and now - sent_at[motor] >= _STATE_INTERVAL_SECONDS):
                    self._changed[motor], sent_at[motor] = False, now
                    for topic, message in self._read_state(motor):
                        session.retain(f"{self._root}/{motor}/{topic}", message.model_dump_json())
            if is_heartbeat:
                # Last, so that whoever sees `online` finds the present state.
                session.retain(availability, "online")
                heartbeat_due = now + self._settings.heartbeat_seconds
            held_back = any(self._changed.values())
            self._wake.wait(min(heartbeat_due - now, _STATE_INTERVAL_SECONDS / 2 if held_back else 1))


class _Session:
    """What has been sent on one connection and is not yet acknowledged."""

    def __init__(self, connection: Connection, outbox: Outbox, root: str) -> None:
        self._connection = connection
        self._outbox = outbox
        self._root = root
        self._sent_at: dict[int, float] = {}
        self._outbox_positions: dict[int, int] = {}
        self._last_position = 0

    def retain(self, topic: str, payload: str) -> None:
        self._send(topic, payload, retain=True)

    def send_events(self) -> bool:
        """Take in acknowledgements, send what the window allows, and say whether anything is in flight."""
        while not self._connection.acknowledged.empty():
            message_id = self._connection.acknowledged.get()
            self._sent_at.pop(message_id, None)
            if position := self._outbox_positions.pop(message_id, None):
                self._outbox.mark_delivered(position)
        if self._connection.lost:
            raise BrokerError("the connection to the broker was lost")
        now = time.monotonic()
        if now - next(iter(self._sent_at.values()), now) > _ACKNOWLEDGE_WITHIN_SECONDS:
            raise BrokerError("the broker has stopped acknowledging messages")
        room = _EVENTS_IN_FLIGHT - len(self._outbox_positions)
        for position, event in self._outbox.waiting(self._last_position, room):
            message_id = self._send(
                f"{self._root}/{event.motor}/events", event.model_dump_json(), retain=False
            )
            self._outbox_positions[message_id] = self._last_position = position
        return bool(self._sent_at)

    def _send(self, topic: str, payload: str, *, retain: bool) -> int:
        message_id = self._connection.publish(topic, payload, retain=retain)
        self._sent_at[message_id] = time.monotonic()
        return message_id
