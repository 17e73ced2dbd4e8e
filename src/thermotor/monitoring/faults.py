"""The `diagnosis` alarm: from each frame's probabilities to a fault that is believed."""

import math

from thermotor.config.alarms import AlarmSettings
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import HEALTHY, Diagnosis, Reason
from thermotor.domain.events import Finding
from thermotor.domain.health import ThermalState
from thermotor.monitoring.cool_faults import CoolFaultGate
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.departure import View
from thermotor.monitoring.knowledge import Knowledge

# Smoothing takes this share of the raise time, so that it never adds much to the delay that the user chose.
_SMOOTHING_SHARE = 0.1
_MAX_SMOOTHING_SECONDS = 2.0
_HOTTER_RATIO = 1.05
_REHEATED_RATIO = 1.2
_COOLING_SHOWS_WITHIN_SECONDS = 240

_HEALTHY_BY_BASELINE = Diagnosis(HEALTHY, None)


class FaultWatch:
    def __init__(self, settings: AlarmSettings, knowledge: Knowledge) -> None:
        self.debouncer = Debouncer()
        #: What may be said of the motor now: smoothed, and with the thermal state and the baseline in mind.
        self.diagnosis = Diagnosis.unknown(Reason.STARTING)
        self._settings = settings
        self._conditions = conditions = knowledge.conditions
        self._faults = [name for name, each in conditions.items() if each.severity is not Severity.NONE]
        self._gate = CoolFaultGate(knowledge.cool_faults, knowledge.cold_peak)
        self._smoothing_seconds = min(_SMOOTHING_SHARE * settings.raise_after_seconds, _MAX_SMOOTHING_SECONDS)
        self._peak_at_finding = self._hottest_since_finding = 0.0
        #: The least peak since a faulty motor began to cool; None while it does not.
        self._coolest_after_fault: float | None = None

    @property
    def fault_chance(self) -> float:
        return sum(self.diagnosis.probabilities.get(name, 0) for name in self._faults)

    def lose_sight(self, reason: Reason, seconds: float) -> None:
        self.observe(Diagnosis.unknown(reason), seconds, ThermalState.UNKNOWN, peak=0, view=View())

    def observe(self, diagnosis: Diagnosis, seconds: float, state: ThermalState, *, peak: float, view: View) -> None:
        """Take one frame's diagnosis, `seconds` after the last. `view` is the baseline's word on the frame."""
        standing, gate = self.debouncer.standing, self._gate
        gate.observe(diagnosis, peak, state, seconds)
        if not diagnosis.reason:
            self._follow_cooling(state, peak)

        is_cool = diagnosis.condition in gate.cool_faults
        if diagnosis.condition in self._faults and (view.is_at_known_load if is_cool else view.is_not_hotter):
            # The heat is a healthy one, and from another place the baseline cannot vouch for its pattern.
            diagnosis = Diagnosis.unknown(Reason.MOVED) if view.problem else _HEALTHY_BY_BASELINE
        elif is_cool and not gate.is_open:
            is_part_heat = state is ThermalState.STEADY and gate.looks_healthy
            diagnosis = Diagnosis.unknown(Reason.PART_HEAT if is_part_heat else Reason.NOT_STEADY)
        self.diagnosis = self._smooth(diagnosis, seconds)
        if diagnosis.reason:
            self.debouncer.pause(seconds)
            return
        if standing and not self._peak_at_finding:  # it was restored from an earlier run
            self._peak_at_finding = peak
        self.debouncer.propose(*self._judge(state, peak), seconds)
        if self.debouncer.standing is not standing:
            self._peak_at_finding = self._hottest_since_finding = peak
        self._hottest_since_finding = max(self._hottest_since_finding, peak)

    def _follow_cooling(self, state: ThermalState, peak: float) -> None:
        coolest = self._coolest_after_fault
        if state is not ThermalState.COOLING or (coolest is None and not self.debouncer.standing):
            self._coolest_after_fault = None
        else:
            self._coolest_after_fault = min(peak, math.inf if coolest is None else coolest)

    def _judge(self, state: ThermalState, peak: float) -> tuple[Finding | None, float]:
        """What should stand, and for how long that must hold."""
        settings, standing, chances = self._settings, self.debouncer.standing, self.diagnosis.probabilities
        if (fault_chance := self.fault_chance) <= settings.clear_probability:
            return None, settings.clear_after_seconds
        fault = max(self._faults, key=chances.__getitem__)
        # On its way down and up again, a faulty motor passes through the heat of every milder fault.
        coolest = self._coolest_after_fault
        has_cooled = standing is not None and peak < self._hottest_since_finding / _HOTTER_RATIO
        is_held = (
            (coolest is not None and peak < _REHEATED_RATIO * coolest)
            or (has_cooled and state.is_changing)
            or (fault in self._gate.cool_faults and not self._gate.is_open)
        )
        if fault_chance < settings.raise_probability or is_held:
            return standing, 0
        condition = self._conditions[fault]
        finding = Finding(fault, condition.severity, condition.title, condition.action, chances[fault])
        if has_cooled and state is ThermalState.STEADY:  # it may have stopped, and the trend not show it yet
            return finding, max(settings.clear_after_seconds, _COOLING_SHOWS_WITHIN_SECONDS)
        is_urgent = (
            standing is None
            or finding.severity.rank > standing.severity.rank
            or peak > _HOTTER_RATIO * self._peak_at_finding
        )
        return finding, settings.raise_after_seconds if is_urgent else settings.clear_after_seconds

    def _smooth(self, diagnosis: Diagnosis, seconds: float) -> Diagnosis:
        before = self.diagnosis.probabilities
        if not before or not diagnosis.probabilities or not self._smoothing_seconds:
            return diagnosis
        kept = math.exp(-seconds / self._smoothing_seconds)
        return Diagnosis.likeliest(
            {name: now + kept * (before[name] - now) for name, now in diagnosis.probabilities.items()}
        )
