"""Telling a covered lens from a cold motor, which look the same."""

import math

from thermotor.domain.diagnosis import Reason
from thermotor.domain.observation import Observation, Plant

# No motor warms or cools faster than this. Heat that vanishes sooner has been covered, and heat that comes
# sooner is someone walking past.
_FASTEST_TIME_CONSTANT_SECONDS = 150
# A model that barely knows the motor recognises only some of its frames.
_STILL_THE_MOTOR_SECONDS = 30
_VANISHED_SHARE = 0.5
_LEAST_VANISHED_COLD_PEAKS = 1.5
_CLEARLY_WARM_COLD_PEAKS = 5


class CoverWatch:
    def __init__(self) -> None:
        #: The least heat that the motor can have, whatever the picture shows.
        self._least_peak = 0.0
        self._last_seconds = self._shown_seconds = -math.inf
        self._shown_peak = 0.0
        #: While the lens is covered, the peak at which something warm is back in view.
        self._uncovered_from: float | None = None
        self._was_covered_before_start = False

    def assume_covered(self) -> None:
        self._was_covered_before_start = True

    def is_covered(self, observation: Observation, plant: Plant, now: float, *, shows_motor: bool) -> bool:
        """`shows_motor` says whether the model or the baseline recognises the frame."""
        peak, cold_peak = observation.peak, observation.cold_peak
        if self._was_covered_before_start:
            self._was_covered_before_start, self._uncovered_from = False, _CLEARLY_WARM_COLD_PEAKS * cold_peak
        kept = math.exp(min(self._last_seconds - now, 0) / _FASTEST_TIME_CONSTANT_SECONDS)
        self._last_seconds = now
        if shows_motor:
            self._shown_seconds, self._shown_peak = now, peak
        motor_peak = min(peak, self._shown_peak) if now - self._shown_seconds < _STILL_THE_MOTOR_SECONDS else 0
        risen_peak = min(motor_peak, motor_peak + kept * (self._least_peak - motor_peak))
        self._least_peak = max(kept * self._least_peak, motor_peak if self._uncovered_from else risen_peak)

        vanished_below = self._uncovered_from or _VANISHED_SHARE * self._least_peak
        has_vanished = not shows_motor and peak < vanished_below > _LEAST_VANISHED_COLD_PEAKS * cold_peak
        is_covered = has_vanished and plant.running is not False and observation.flaw is not Reason.SATURATED
        self._uncovered_from = vanished_below if is_covered else None
        return is_covered or (observation.flaw is Reason.BLANK and bool(plant.running))
