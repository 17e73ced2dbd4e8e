"""Telling a covered lens from a cold motor, which look the same."""

import math

from thermotor.diagnosis import Reason
from thermotor.observation import Observation, Plant

# No motor cools faster than this. One whose heat vanishes sooner has been covered.
_FASTEST_TIME_CONSTANT_SECONDS = 150
_VANISHED_SHARE = 0.5
_CLEARLY_WARM_COLD_PEAKS = 5


class CoverWatch:
    def __init__(self, cold_peak: float) -> None:
        self._cold_peak = cold_peak
        self._seen_at, self._seen_peak = -math.inf, 0.0
        #: While the lens is covered, the peak at which something warm is back in view.
        self._uncovered_from: float | None = None

    def assume_covered(self) -> None:
        self._uncovered_from = _CLEARLY_WARM_COLD_PEAKS * self._cold_peak

    def is_covered(self, observation: Observation, plant: Plant, now: float, *, shows_motor: bool) -> bool:
        """`shows_motor` says whether the model or the baseline recognises the frame."""
        least_peak = self._seen_peak * math.exp(min(self._seen_at - now, 0) / _FASTEST_TIME_CONSTANT_SECONDS)
        vanished_below = self._uncovered_from or _VANISHED_SHARE * least_peak
        if shows_motor:
            self._seen_at, self._seen_peak = now, max(observation.peak, least_peak)
        has_vanished = not shows_motor and observation.peak < vanished_below > 1.5 * self._cold_peak
        is_covered = has_vanished and plant.running is not False and observation.flaw is not Reason.SATURATED
        self._uncovered_from = vanished_below if is_covered else None
        return is_covered or (observation.flaw is Reason.BLANK and bool(plant.running))
