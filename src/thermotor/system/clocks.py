"""Measuring time across a restart, on a machine whose wall clock may be wrong."""

import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

# The start of 2024. A machine without a clock battery starts in 1970 or 2000, and stays there until NTP answers.
_CLOCK_IS_SET_FROM_UNIX_SECONDS = 1_704_067_200


class Moment(NamedTuple):
    """One instant, on the wall clock and on the monotonic clock of one boot."""

    unix_seconds: float
    monotonic_seconds: float
    #: None if it is not known.
    boot_id: str | None

    @classmethod
    def now(cls) -> "Moment":
        return cls(time.time(), time.monotonic(), _boot_id())

    @property
    def clock_is_set(self) -> bool:
        return self.unix_seconds >= _CLOCK_IS_SET_FROM_UNIX_SECONDS

    @property
    def clock_offset_seconds(self) -> float:
        """It changes only when the wall clock is stepped."""
        return self.unix_seconds - self.monotonic_seconds

    def seconds_since(self, earlier: "Moment") -> float:
        """The time that is known to have passed. Time that no clock measured does not count."""
        if earlier.clock_is_set and self.unix_seconds >= earlier.unix_seconds:
            return self.unix_seconds - earlier.unix_seconds
        if self.boot_id is None or earlier.boot_id is None:
            return 0.0
        if self.boot_id == earlier.boot_id:
            return max(self.monotonic_seconds - earlier.monotonic_seconds, 0)
        return self.monotonic_seconds  # the time since the boot


@cache
def _boot_id() -> str | None:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None
