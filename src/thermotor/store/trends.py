"""Trends from an hour to two years, in rings of fixed size, so that no step of the clock can grow or empty them."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from thermotor.domain.errors import CommandError
from thermotor.store.database import Change, Database, peek


class Period(NamedTuple):
    """One ring: the length of a step, and how many it holds."""

    step_seconds: int
    steps: int


PERIODS = {
    "hour": Period(10, 360),
    "day": Period(300, 288),
    "month": Period(3600, 720),
    "year": Period(21600, 1464),
    "two_years": Period(86400, 732),
}

_WRITE_EVERY_SECONDS = 60  # more often would wear an SD card out
_MIGRATIONS = [
    """
    CREATE TABLE trends (
        motor TEXT, period TEXT, slot INTEGER, series TEXT, step INTEGER, total REAL, count INTEGER, highest REAL,
        PRIMARY KEY (motor, period, slot, series)
    ) WITHOUT ROWID
    """,
    # The two long rings start with what the month's holds.
    """
    REPLACE INTO trends
        SELECT motor, 'year', step / 6 % 1464, series, step / 6, sum(total), sum(count), max(highest)
        FROM trends WHERE period = 'month' GROUP BY motor, series, step / 6 ORDER BY step / 6;
    REPLACE INTO trends
        SELECT motor, 'two_years', step / 24 % 732, series, step / 24, sum(total), sum(count), max(highest)
        FROM trends WHERE period = 'month' GROUP BY motor, series, step / 24 ORDER BY step / 24
    """,
]
# Jumps from one motor to the next in the index, where SELECT DISTINCT would read every row.
_MOTORS = """
    WITH RECURSIVE motors (name) AS (
        SELECT min(motor) FROM trends
        UNION ALL SELECT (SELECT min(motor) FROM trends WHERE motor > name) FROM motors WHERE name NOT NULL
    ) SELECT name FROM motors WHERE name NOT NULL
"""
_DELETE = "DELETE FROM trends WHERE motor = ?"
_MERGE = """
    ON CONFLICT DO UPDATE SET
        total = excluded.total + iif(step = excluded.step, total, 0),
        count = excluded.count + iif(step = excluded.step, count, 0),
        highest = iif(step = excluded.step, max(highest, excluded.highest), excluded.highest),
        step = excluded.step
"""
_ADD = f"INSERT INTO trends VALUES (?, ?, ?, ?, ?, ?, ?, ?) {_MERGE}"
_COPY = f"""
    INSERT INTO trends SELECT ?, period, slot, series, step, total, count, highest FROM trends WHERE motor = ?
    {_MERGE} WHERE excluded.step >= step
"""


def motors_with_trends(path: Path) -> set[str]:
    """Reads the file without changing it, so it is safe beside a running daemon of any version."""
    (rows,) = peek(path, [_MOTORS]) or [[]]
    return {motor for (motor,) in rows}


@dataclass(slots=True)
class _Tally:
    total: float = 0
    count: int = 0
    highest: float = float("-inf")

    def add(self, total: float, count: int, highest: float) -> None:
        self.total, self.count, self.highest = self.total + total, self.count + count, max(self.highest, highest)


class Point(NamedTuple):
    """One step of one series."""

    #: The middle of the step.
    unix_seconds: float
    mean: float
    max: float


class Trends:
    """A node's trends. Readings gather in memory, and are written once a minute."""

    def __init__(self, path: Path, *, wall_clock: Callable[[], float] = time.time) -> None:
        self._database = Database(path, _MIGRATIONS)
        self._wall_clock = wall_clock
        self._written_at = time.monotonic()
        self._adding, self._using_file = threading.Lock(), threading.Lock()
        #: By motor, series and step of the finest period, of which the others' steps are multiples.
        self._unsaved: dict[tuple[str, str, int], _Tally] = defaultdict(_Tally)

    @property
    def problem(self) -> str | None:
        return self._database.problem

    @property
    def motors(self) -> set[str]:
        with self._using_file, self._adding:
            return {motor for (motor,) in self._database.read(_MOTORS)} | {motor for motor, _, _ in self._unsaved}

    def move(self, former: str, motor: str) -> None:
        """Merge one motor's trends into another's."""
        self._change([(_COPY, [(motor, former)]), (_DELETE, [(former,)])])

    def forget(self, motor: str) -> None:
        self._change([(_DELETE, [(motor,)])])

    def add(self, motor: str, values: Mapping[str, float]) -> None:
        step = int(self._wall_clock() // PERIODS["hour"].step_seconds)
        with self._adding:
            for series, value in values.items():
                self._unsaved[motor, series, step].add(value, 1, value)

    def take_turn_to_write(self) -> bool:
        if is_due := time.monotonic() - self._written_at >= _WRITE_EVERY_SECONDS:
            self._written_at = time.monotonic()
        return is_due

    def write(self) -> None:
        """Readings that cannot be written are dropped, so that a bad disk does not fill the memory."""
        with self._using_file:
            with self._adding:
                unsaved, self._unsaved = self._unsaved, defaultdict(_Tally)
            rows = (
                (motor, name, (own := _step_in(period, step)) % period.steps, series, own, t.total, t.count, t.highest)
                for (motor, series, step), t in unsaved.items()
                for name, period in PERIODS.items()
            )
            self._database.write([(_ADD, rows)])

    def read(self, motor: str, period_name: str) -> dict[str, list[Point]]:
        """Each series, oldest first. A step without readings has no point."""
        period = PERIODS[period_name]
        last = int(self._wall_clock() // period.step_seconds)
        query = "SELECT series, step, total, count, highest FROM trends WHERE motor = ? AND period = ?"
        with self._using_file:
            rows = self._database.read(query, motor, period_name)
            with self._adding:
                unsaved = [(key, tally) for key, tally in self._unsaved.items() if key[0] == motor]
        rows += [(series, _step_in(period, step), t.total, t.count, t.highest) for (_, series, step), t in unsaved]
        tallies: dict[str, dict[int, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
        for series, step, *tally in rows:
            if last - period.steps < step <= last:
                tallies[series][step].add(*tally)
        return {
            series: [
                Point((step + 0.5) * period.step_seconds, t.total / t.count, t.highest)
                for step, t in sorted(steps.items())
            ]
            for series, steps in sorted(tallies.items())
        }

    def close(self) -> None:
        self.write()
        with self._using_file:
            self._database.close()

    def _change(self, changes: list[Change]) -> None:
        self.write()
        with self._using_file:
            if not self._database.write(changes):
                raise CommandError(str(self.problem))


def _step_in(period: Period, finest_step: int) -> int:
    return finest_step * PERIODS["hour"].step_seconds // period.step_seconds
