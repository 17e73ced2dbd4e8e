"""Trends over an hour, a day and a month, in rings of fixed size: no step of the clock can grow or empty them."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from thermotor.store.database import Database


class Period(NamedTuple):
    step_seconds: int
    steps: int


PERIODS = {"hour": Period(10, 360), "day": Period(300, 288), "month": Period(3600, 720)}

_WRITE_EVERY_SECONDS = 60  # SD cards wear
_MIGRATIONS = [
    """
    CREATE TABLE trends (
        motor TEXT, period TEXT, slot INTEGER, series TEXT, step INTEGER, total REAL, count INTEGER, highest REAL,
        PRIMARY KEY (motor, period, slot, series)
    ) WITHOUT ROWID
    """
]
_MERGE = """
    INSERT INTO trends VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
        total = excluded.total + iif(step = excluded.step, total, 0),
        count = excluded.count + iif(step = excluded.step, count, 0),
        highest = iif(step = excluded.step, max(highest, excluded.highest), excluded.highest),
        step = excluded.step
"""


@dataclass(slots=True)
class _Tally:
    total: float = 0
    count: int = 0
    highest: float = float("-inf")

    def add(self, total: float, count: int, highest: float) -> None:
        self.total, self.count, self.highest = self.total + total, self.count + count, max(self.highest, highest)


class Point(NamedTuple):
    #: The middle of the step.
    unix_seconds: float
    mean: float
    max: float


class Trends:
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
        """What cannot be written is let go: a trend is not worth a growing backlog."""
        with self._using_file:
            with self._adding:
                unsaved, self._unsaved = self._unsaved, defaultdict(_Tally)
            rows = (
                (motor, name, (own := _step_in(period, step)) % period.steps, series, own, t.total, t.count, t.highest)
                for (motor, series, step), t in unsaved.items()
                for name, period in PERIODS.items()
            )
            self._database.write([(_MERGE, rows)])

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


def _step_in(period: Period, finest_step: int) -> int:
    return finest_step * PERIODS["hour"].step_seconds // period.step_seconds
