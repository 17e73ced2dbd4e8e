"""When a fault that is no hotter than a healthy motor may be believed.

A healthy motor passes through such a fault's heat whenever it starts or stops, and stays there for minutes,
so no debounce helps. The fault counts only when three things hold: the motor is steady, it has looked like a
cool fault for the whole settling time, and over that time its pattern was not a healthy one at part heat.
"""

from collections.abc import Set

from thermotor.domain.diagnosis import Diagnosis
from thermotor.domain.health import ThermalState
from thermotor.monitoring.thermal import SETTLE_SECONDS

# Time in any other state takes away this many times as much, so a misread frame costs little and a turn all.
_SETBACK = 10
# Someone in the way takes away nothing. Being blind for longer than this does.
_PATIENCE_SECONDS = 60
_LOOKALIKE_LIMIT = 0.5
# The last of a stopped motor's heat rounds to one level for so long that it looks steady.
_FAINT_COLD_PEAKS = 2


class CoolFaultGate:
    def __init__(self, cool_faults: Set[str], cold_peak: float) -> None:
        self.cool_faults = cool_faults
        self.is_open = False
        self._faint_peak = _FAINT_COLD_PEAKS * cold_peak
        self._cool_seconds = 0.0
        self._unknown_seconds = 0.0
        self._lookalike = 0.0

    def observe(self, diagnosis: Diagnosis, peak: float, thermal_state: ThermalState, seconds: float) -> None:
        self._unknown_seconds = self._unknown_seconds + seconds if diagnosis.reason else 0
        if diagnosis.condition in self.cool_faults and peak > self._faint_peak:
            self._cool_seconds = min(self._cool_seconds + seconds, 1.1 * SETTLE_SECONDS)
            weight = min(seconds / self._cool_seconds, 1) if self._cool_seconds else 1
            self._lookalike += weight * (diagnosis.part_heat_ratio - self._lookalike)
        elif not diagnosis.reason or self._unknown_seconds > _PATIENCE_SECONDS:
            self._cool_seconds = max(self._cool_seconds - _SETBACK * seconds, 0)
        self.is_open = (
            thermal_state is ThermalState.STEADY and self._cool_seconds >= SETTLE_SECONDS and not self.looks_healthy
        )

    @property
    def looks_healthy(self) -> bool:
        return self._lookalike >= _LOOKALIKE_LIMIT
