"""Events on their way to the broker."""

import threading
from collections import Counter
from itertools import count, islice
from uuid import uuid4

from thermotor.events import Event
from thermotor.messages import EventMessage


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
        finding = event.finding
        with self._lock:
            self._sequences[motor] += 1
            message = self._waiting[next(self._positions)] = EventMessage(
                id=str(uuid4()),
                seq=self._sequences[motor],
                node=self._node,
                motor=motor,
                event=event.kind,
                alarm=event.alarm,
                severity=finding.severity,
                condition=finding.condition,
                confidence=finding.confidence,
                message=finding.message,
                action=finding.action,
            )
        return message

    def waiting(self, after: int, limit: int) -> list[tuple[int, EventMessage]]:
        """The oldest undelivered events past a position, each with its own."""
        with self._lock:
            return list(islice((item for item in self._waiting.items() if item[0] > after), limit))

    def mark_delivered(self, position: int) -> None:
        with self._lock:
            del self._waiting[position]
