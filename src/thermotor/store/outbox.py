"""Events on their way to the broker."""

import threading
from collections import Counter
from itertools import count, islice

from thermotor.events import Event
from thermotor.messages import EventMessage, utc_now


class Outbox:
    def __init__(self, node: str) -> None:
        self._node = node
        self._lock = threading.Lock()
        self._waiting: dict[int, EventMessage] = {}
        self._positions = count(1)
        self._sequences: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, motor: str, event: Event) -> EventMessage:
        with self._lock:
            self._sequences[motor] += 1
            message = EventMessage.of(event, self._node, motor, self._sequences[motor], utc_now())
            self._waiting[next(self._positions)] = message
        return message

    def waiting(self, after: int, limit: int) -> list[tuple[int, EventMessage]]:
        """The oldest undelivered events past a position, each with its own."""
        with self._lock:
            return list(islice((item for item in self._waiting.items() if item[0] > after), limit))

    def mark_delivered(self, position: int) -> None:
        with self._lock:
            del self._waiting[position]
