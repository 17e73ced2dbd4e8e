"""What waits to be sent on one connection, and what has been sent and is not yet acknowledged."""

import time
from collections import deque
from typing import NamedTuple

from thermotor.domain.errors import BrokerError
from thermotor.outputs.mqtt.client import Connection
from thermotor.store.journal import Journal
from thermotor.system.log import log_sparingly

_ACKNOWLEDGE_WITHIN_SECONDS = 15
_RETRY_REFUSED_SECONDS = 5
# A broker acknowledges a message before it has saved or forwarded it. If it dies within this time, the event is
# sent again.
_SETTLE_SECONDS = 0.2


class _Sent(NamedTuple):
    topic: str
    at_seconds: float
    outbox_position: int | None


class Session:
    """Sends events and retained messages within the broker's window, and marks events as delivered."""

    def __init__(self, connection: Connection, outbox: Journal | None, root: str) -> None:
        self.refused_count = 0
        self._connection = connection
        self._outbox = outbox
        self._root = root
        self._retained: dict[str, str] = {}
        self._in_flight: dict[int, _Sent] = {}
        self._settling: deque[tuple[float, int]] = deque()
        self._last_position = 0
        self._refused_motors: set[str] = set()
        self._retry_at = 0.0

    def retain(self, topic: str, payload: str) -> None:
        """Replaces an older payload that is still waiting, so a slow broker builds up no backlog."""
        self._retained[topic] = payload

    def exchange(self) -> bool:
        """Take in answers, send what the window allows with events first, and say whether anything is left."""
        self._take_answers()
        now = time.monotonic()
        if self._connection.lost:
            raise BrokerError("the connection to the broker was lost")
        while self._outbox and self._settling and self._settling[0][0] <= now:
            self._outbox.mark_delivered(self._settling.popleft()[1])
        oldest = next(iter(self._in_flight.values()), None)
        if oldest and now - oldest.at_seconds > _ACKNOWLEDGE_WITHIN_SECONDS:
            raise BrokerError("the broker has stopped acknowledging messages")
        if self._outbox:
            self._send_events(self._outbox, now)
        while self._retained and self._room():
            topic = next(iter(self._retained))
            self._send(topic, self._retained.pop(topic), None)
        return bool(self._in_flight or self._settling)

    def flush(self, timeout_seconds: float) -> bool:
        """Returns whether everything was acknowledged in time."""
        deadline = time.monotonic() + timeout_seconds
        while self.exchange():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.005)
        return True

    def _room(self) -> int:
        return self._connection.window - len(self._in_flight)

    def _send_events(self, outbox: Journal, now: float) -> None:
        is_idle = not self._settling and not any(sent.outbox_position for sent in self._in_flight.values())
        if is_idle:  # start from the oldest again, to pick up events that were refused or were loaded late
            self._last_position = 0
            if now >= self._retry_at:
                self._refused_motors = set()
        for position, event in outbox.waiting(self._last_position, self._room(), self._refused_motors):
            self._send(f"{self._root}/{event.motor}/events", event.model_dump_json(), position)
            self._last_position = position

    def _take_answers(self) -> None:
        while self._connection.answers:
            message_id, answer = self._connection.answers.popleft()
            sent = self._in_flight.pop(message_id)
            if answer.is_failure:
                self.refused_count += 1
                log_sparingly(self._root, "MQTT: the broker refused %s: %s", sent.topic, answer)
                if sent.outbox_position:  # that motor's events wait, in order, and the others' go on
                    self._refused_motors.add(sent.topic.split("/")[-2])
                    self._retry_at = time.monotonic() + _RETRY_REFUSED_SECONDS
            elif sent.outbox_position:
                self._settling.append((time.monotonic() + _SETTLE_SECONDS, sent.outbox_position))

    def _send(self, topic: str, payload: str, outbox_position: int | None) -> None:
        message_id = self._connection.publish(topic, payload, retain=outbox_position is None)
        self._in_flight[message_id] = _Sent(topic, time.monotonic(), outbox_position)
