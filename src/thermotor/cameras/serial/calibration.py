"""When the video is no evidence because the shutter is closed. No clock and no I/O."""

import math

# Bounds what a stuck core or a dead link can hide.
LONGEST_SECONDS = 3.0
# Frames taken behind the shutter are still in the video's buffers when it opens.
_SETTLE_SECONDS = 0.3
# Calibrations closer together than this share one limit, so a flapping core still lets video through.
_REST_SECONDS = 1.0


class CalibrationWindow:
    """One thread writes; any may call `is_open`, which reads a single value."""

    def __init__(self) -> None:
        self._end_seconds = self._earliest_end_seconds = self._latest_end_seconds = -math.inf
        self._was_reported = False

    def is_open(self, now: float) -> bool:
        return now < self._end_seconds

    def is_rested(self, now: float) -> bool:
        return now >= self._end_seconds + _REST_SECONDS

    def commanded(self, now: float, shortest_seconds: float) -> None:
        self._open(now)
        # A core that has not begun yet reports an open shutter.
        self._earliest_end_seconds = now + shortest_seconds

    def reported(self, now: float, *, is_calibrating: bool) -> None:
        if not is_calibrating:
            self._end_seconds = min(self._end_seconds, max(now + _SETTLE_SECONDS, self._earliest_end_seconds))
        elif not self._was_reported or self.is_open(now):
            self._open(now)
        self._was_reported = is_calibrating

    def _open(self, now: float) -> None:
        if self.is_rested(now):
            self._latest_end_seconds = now + LONGEST_SECONDS
        self._end_seconds = self._latest_end_seconds
