"""When a picture that the model calls healthy proves that its fault has gone.

A faulty motor passes through the healthy heat whenever it stops or starts, and may stay there at a light load. So
the motor must work as hard as when the fault showed, and must not be on its way down.
"""

import math

from thermotor.domain.events import Finding
from thermotor.domain.health import ThermalState
from thermotor.domain.observation import Measurement, Observation
from thermotor.monitoring.cover import FASTEST_TIME_CONSTANT_SECONDS
from thermotor.monitoring.detectors.running import is_resting, load_shown_at

#: The thermal state shows a stop within this many times `clear_after_seconds`, by default.
TREND_DWELLS = 5
# With slow frames, it takes this many.
_TREND_FRAMES = 8
# A motor that runs in short spells is never steady. No faulty one warms for an hour, by default, and looks healthy.
_WARMING_DWELLS = 60
# Pictures of one motor at one load differ by less than this share of their heat.
_JITTER_SHARE = 0.15


class Recovery:
    """Remembers how the motor's heat came to be what it is."""

    def __init__(self, clear_after_seconds: float, healthy_peak: float) -> None:
        self._clear_after_seconds = clear_after_seconds
        self._healthy_peak = healthy_peak
        #: The least that the motor's hottest spot can have cooled to by now.
        self._least_spot_peak = 0.0
        #: Whether the heat has dropped faster than any motor's since the fault last showed, as in a spliced recording.
        self._is_exchanged = False
        self._has_had_trend = False
        self._frame_seconds = 0.0

    def observe(self, observation: Observation, seconds: float, *, looks_healthy: bool) -> None:
        self._frame_seconds = seconds
        self._has_had_trend |= observation.thermal_state is not ThermalState.UNKNOWN
        self._least_spot_peak *= math.exp(-seconds / FASTEST_TIME_CONSTANT_SECONDS)
        measurement = observation.measurement
        if measurement is None or not measurement.is_recognised:
            return
        has_dropped = measurement.spot_peak < (1 - _JITTER_SHARE) * self._least_spot_peak
        self._is_exchanged = looks_healthy and (self._is_exchanged or has_dropped)
        self._least_spot_peak = max(self._least_spot_peak, measurement.spot_peak)

    def dwell_seconds(
        self, observation: Observation, measurement: Measurement, fault: Finding, *, is_cool: bool
    ) -> float:
        """How long pictures like this one must last to clear the fault. Infinite if they prove nothing."""
        if not self._works_as_hard(observation, measurement, fault):
            return math.inf
        # A stop only takes heat away, so it cannot bring a cool fault up to the healthy heat.
        if self._is_exchanged or (is_cool and measurement.peak >= (1 - _JITTER_SHARE) * _peak_shown_at(fault)):
            return self._clear_after_seconds
        state, trend_seconds = observation.thermal_state, _TREND_FRAMES * self._frame_seconds
        if state is ThermalState.STEADY:
            return max(self._clear_after_seconds, trend_seconds)
        if state is ThermalState.WARMING:
            return max(_WARMING_DWELLS * self._clear_after_seconds, trend_seconds)
        if not self._has_had_trend:  # just after a start of the daemon, and always with a hand-held camera
            return max(TREND_DWELLS * self._clear_after_seconds, trend_seconds)
        return math.inf

    def _works_as_hard(self, observation: Observation, measurement: Measurement, fault: Finding) -> bool:
        """By the load where that is known, and otherwise by the heat."""
        if is_resting(observation.plant, fault):
            return False
        if observation.plant.load_percent is not None and load_shown_at(fault) is not None:
            return True
        commissioned = observation.learning.commissioned_peaks
        healthy_peak = min(self._healthy_peak, commissioned[1]) if commissioned else self._healthy_peak
        return measurement.peak >= (1 - _JITTER_SHARE) * healthy_peak


def _peak_shown_at(fault: Finding) -> float:
    """0 for an alarm of release 0.1.0, which stored none."""
    return fault.operating_point.rise_kelvin if fault.operating_point else 0.0
