"""Alarm state, the outbox and the history. An event is on disk before anyone can send it.

Memory holds all that has not been delivered, so alarms go out whatever happens to the disk, and what could not
be written is written once that is possible again.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from thermotor.domain.events import AlarmStatus, Event, EventKind, Finding
from thermotor.domain.messages import EventMessage, utc_now
from thermotor.store.database import Change, Database
from thermotor.system.log import log_sparingly

MAX_EVENTS = 100_000

_RETRY_SECONDS = 5
_PAGE_EVENTS = 100
_PRUNE_EVERY = 100
_PRUNE = "DELETE FROM events WHERE position <= (SELECT position FROM events ORDER BY position DESC LIMIT 1 OFFSET ?)"
_MIGRATIONS = [
    """
    CREATE TABLE events (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL, motor TEXT NOT NULL, message TEXT NOT NULL, delivered INTEGER
    );
    CREATE INDEX events_by_id ON events (id);
    CREATE INDEX events_by_motor ON events (motor, position);
    CREATE INDEX outbox ON events (position) WHERE NOT delivered;
    CREATE TABLE motors (motor TEXT PRIMARY KEY, seq INTEGER NOT NULL, alarms TEXT NOT NULL, saved_unix REAL NOT NULL)
    """
]
# On disk, `shelved_until` counts from `saved_unix`, since the monotonic clock starts again at each boot.
_ALARMS = TypeAdapter(dict[str, AlarmStatus])


def _with_shelves(alarms: Mapping[str, AlarmStatus], shift_seconds: float) -> dict[str, AlarmStatus]:
    return {
        name: each if each.shelved_until is None else replace(each, shelved_until=each.shelved_until + shift_seconds)
        for name, each in alarms.items()
        if each != AlarmStatus()
    }


def _standing(alarms: Mapping[str, AlarmStatus]) -> dict[str, Finding]:
    return {name: each.finding for name, each in alarms.items() if each.state.stands and each.finding}


class Journal:
    def __init__(
        self,
        path: Path,
        node: str,
        *,
        wall_clock: Callable[[], float] = time.time,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        #: Whether there is a broker to deliver to. Without one, events go only into the history.
        self.has_broker = True
        self._node = node
        self._wall_clock, self._clock = wall_clock, clock
        self._lock = threading.Lock()
        self._database = Database(path, _MIGRATIONS)
        self._waiting: dict[int, EventMessage] = {}
        self._unsaved: dict[int, EventMessage] = {}
        self._unsaved_motors: set[str] = set()
        self._retry_at = 0.0
        self._sequences: Counter[str] = Counter()
        self._alarms: dict[str, dict[str, AlarmStatus]] = {}
        self._saved_generation = self._database.generation
        self._position = 0
        self._has_loaded = self._load()
        if not self._has_loaded:  # new events must not take the places of the file's own
            self._position = round(wall_clock() * 1e6)

    @property
    def problem(self) -> str | None:
        return self._database.problem

    @property
    def waiting_count(self) -> int:
        return len(self._waiting)

    @property
    def motors(self) -> set[str]:
        """All that ever had an event."""
        with self._lock:
            return set(self._alarms)

    def alarms_of(self, motor: str) -> dict[str, AlarmStatus]:
        with self._lock:
            return dict(self._alarms.get(motor, {}))

    def retire_all_but(self, motors: Collection[str]) -> None:
        """Clear the alarms of motors that are no longer watched, since nothing else ever would."""
        for motor in self.motors - set(motors):
            if alarms := self.alarms_of(motor):
                note = "The motor was removed from the configuration."
                self.record(
                    motor, [Event(name, EventKind.CLEARED, f, note) for name, f in _standing(alarms).items()], {}
                )

    def record(
        self, motor: str, events: Sequence[Event], alarms: Mapping[str, AlarmStatus], page: str | None = None
    ) -> list[EventMessage]:
        """Store events together with the state that they leave the motor's alarms in."""
        with self._lock:
            self._ensure_loaded()
            messages = self._append(motor, events, alarms, page)
            self._save()
        return messages

    def waiting(self, after: int, limit: int, but_motors: Collection[str] = ()) -> list[tuple[int, EventMessage]]:
        """The oldest undelivered events past a position, each with its own."""
        with self._lock:
            wanted = (item for item in self._waiting.items() if item[0] > after and item[1].motor not in but_motors)
            return list(islice(wanted, limit))

    def mark_delivered(self, position: int) -> None:
        """It is written at the next `flush`. After a crash before that, the event is sent again."""
        with self._lock:
            if message := self._waiting.pop(position, None):
                self._unsaved[position] = message

    def flush(self) -> None:
        with self._lock:
            if self._clock() >= self._retry_at:
                self._save()

    def history(self, motor: str | None = None) -> Iterator[EventMessage]:
        """Newest first. It reads a page at a time, so that a long export never holds up an alarm."""
        where, parameters = ("motor = ? AND", [motor]) if motor else ("", [])
        with self._lock:
            before = self._position + 1
            unsaved = {position: each for position, each in self._unsaved.items() if motor in (None, "", each.motor)}
        while True:
            with self._lock:
                rows = self._rows(
                    f"{where} position < ? ORDER BY position DESC LIMIT {_PAGE_EVENTS}", *parameters, before
                )
            floor = rows[-1][0] if len(rows) == _PAGE_EVENTS else 0
            page = dict(self._parse(rows)) | {at: each for at, each in unsaved.items() if floor <= at < before}
            yield from (page[position] for position in sorted(page, reverse=True))
            if not (before := floor):
                return

    def find(self, event_id: str) -> EventMessage | None:
        with self._lock:
            known = [*self._parse(self._rows("id = ?", event_id)), *self._unsaved.items()]
        return next((event for _, event in known if event.id == event_id), None)

    def close(self) -> None:
        with self._lock:
            self._save()
            self._database.close()

    def _rows(self, condition: str, *parameters: object) -> list[tuple[int, str]]:
        return self._database.read(f"SELECT position, message FROM events WHERE {condition}", *parameters)

    def _parse(self, rows: Iterable[tuple[int, str]]) -> Iterator[tuple[int, EventMessage]]:
        for position, text in rows:
            try:
                yield position, EventMessage.model_validate_json(text)
            except ValidationError:
                log_sparingly(self._node, "The stored event at position %d is damaged, and is passed over", position)

    def _load(self) -> bool:
        """Put what the file holds before what has happened since the start. False if it cannot be read now."""
        motors, undelivered = self._database.read("SELECT * FROM motors"), self._rows("NOT delivered ORDER BY position")
        newest = self._database.read("SELECT position FROM events ORDER BY position DESC LIMIT 1")
        if self._database.is_failing:
            return False
        for motor, seq, alarms, saved_unix in motors:
            self._sequences[motor] += seq
            # A clock that was set back makes a shelf no longer than it was.
            shift_seconds = self._clock() - max(self._wall_clock() - saved_unix, 0)
            try:
                self._alarms[motor] = _with_shelves(_ALARMS.validate_json(alarms), shift_seconds)
            except ValidationError:
                log_sparingly(motor, "%s: its stored alarms are damaged, and start afresh", motor)
        self._waiting = dict(self._parse(undelivered)) | self._waiting
        self._position = max([self._position, *(position for (position,) in newest)])
        return True

    def _ensure_loaded(self) -> bool:
        """A write of nothing finds out whether the file works again."""
        if not self._has_loaded and self._database.write([]):
            present, waiting_before = dict(self._alarms), set(self._waiting)
            self._has_loaded = self._load()
            late = {event.motor for position, event in self._waiting.items() if position not in waiting_before}
            for motor, stored in list(self._alarms.items()):
                self._restate(motor, stored, present.get(motor, {}), has_late_events=motor in late)
        return self._has_loaded

    def _restate(
        self, motor: str, stored: dict[str, AlarmStatus], present: dict[str, AlarmStatus], *, has_late_events: bool
    ) -> None:
        """The monitors started without the stored alarms, and old events now follow new ones. End on the truth."""
        note, standing = "The stored alarms could not be read at the start.", _standing(present)
        events = [
            Event(name, EventKind.CLEARED, f, note) for name, f in _standing(stored).items() if name not in standing
        ]
        events += [Event(name, EventKind.RAISED, f, note) for name, f in standing.items() if has_late_events]
        self._append(motor, events, present)

    def _append(
        self, motor: str, events: Sequence[Event], alarms: Mapping[str, AlarmStatus], page: str | None = None
    ) -> list[EventMessage]:
        messages = []
        for event in events:
            self._sequences[motor] += 1
            self._position += 1
            messages.append(EventMessage.of(event, self._node, motor, self._sequences[motor], utc_now(), page))
            self._unsaved[self._position] = messages[-1]
            if self.has_broker:
                self._waiting[self._position] = messages[-1]
        for queue in (self._waiting, self._unsaved):
            while len(queue) > MAX_EVENTS:
                del queue[next(iter(queue))]
                log_sparingly(self._node, "More than %d events are held up. The oldest are dropped.", MAX_EVENTS)
        self._alarms[motor] = dict(alarms)
        self._unsaved_motors.add(motor)
        return messages

    def _save(self) -> None:
        for _ in range(2):  # a corrupt file is set aside by the first attempt
            if self._saved_generation != self._database.generation:
                self._saved_generation = self._database.generation
                self._unsaved |= self._waiting
                self._unsaved_motors |= self._alarms.keys()
            if not (self._unsaved or self._unsaved_motors or self._database.is_failing):
                return
            if self._ensure_loaded() and self._database.write(self._changes()):
                self._unsaved, self._unsaved_motors, self._retry_at = {}, set(), 0
                return
            self._retry_at = self._clock() + _RETRY_SECONDS

    def _changes(self) -> list[Change]:
        events = (
            (position, event.id, event.motor, event.model_dump_json(), position not in self._waiting)
            for position, event in self._unsaved.items()
        )
        motors = (
            (
                motor,
                self._sequences[motor],
                _ALARMS.dump_json(_with_shelves(self._alarms[motor], -self._clock())).decode(),
                self._wall_clock(),
            )
            for motor in self._unsaved_motors
        )
        return [
            ("REPLACE INTO events VALUES (?, ?, ?, ?, ?)", events),
            ("REPLACE INTO motors VALUES (?, ?, ?, ?)", motors),
            (_PRUNE, [(MAX_EVENTS,)] * any(position % _PRUNE_EVERY == 0 for position in self._unsaved)),
        ]
