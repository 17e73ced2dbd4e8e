"""The `diagnosis` alarm: from each frame's probabilities to a fault that is believed."""

import math
from collections.abc import Mapping

from thermotor.conditions import Condition, Severity
from thermotor.config.alarms import AlarmSettings
from thermotor.diagnosis import Diagnosis, Reason
from thermotor.events import Finding
from thermotor.monitoring.debounce import Debouncer

# Smoothing takes this share of the raise time, so that it never adds much to the delay that the user chose.
_SMOOTHING_SHARE = 0.1
_MAX_SMOOTHING_SECONDS = 2.0


class FaultWatch:
    def __init__(self, settings: AlarmSettings, conditions: Mapping[str, Condition]) -> None:
        self._settings = settings
        self._conditions = conditions
        self._faults = [name for name, each in conditions.items() if each.severity is not Severity.NONE]
        self._smoothing_seconds = min(_SMOOTHING_SHARE * settings.raise_after_seconds, _MAX_SMOOTHING_SECONDS)
        self.debouncer = Debouncer()
        #: The smoothed diagnosis.
        self.diagnosis = Diagnosis.unknown(Reason.STARTING)

    def observe(self, diagnosis: Diagnosis, seconds: float) -> None:
        """Take one frame's diagnosis, `seconds` after the last one's."""
        if diagnosis.reason:
            self.diagnosis = diagnosis
            self.debouncer.pause(seconds)
            return
        self.diagnosis = self._smooth(diagnosis, seconds)
        settings, standing, probabilities = (
            self._settings,
            self.debouncer.standing,
            self.diagnosis.probabilities,
        )
        fault_probability = sum(probabilities[name] for name in self._faults)
        if fault_probability <= settings.clear_probability:
            self.debouncer.propose(None, seconds, settings.clear_after_seconds)
        elif fault_probability < settings.raise_probability:
            self.debouncer.propose(standing, seconds, 0)
        else:
            fault = max(self._faults, key=probabilities.__getitem__)
            condition = self._conditions[fault]
            finding = Finding(
                fault, condition.severity, condition.title, condition.action, probabilities[fault]
            )
            eases = standing is not None and finding.severity.rank < standing.severity.rank
            dwell_seconds = settings.clear_after_seconds if eases else settings.raise_after_seconds
            self.debouncer.propose(finding, seconds, dwell_seconds)

    def _smooth(self, diagnosis: Diagnosis, seconds: float) -> Diagnosis:
        before = self.diagnosis.probabilities
        if not before or not self._smoothing_seconds:
            return diagnosis
        kept = math.exp(-seconds / self._smoothing_seconds)
        return Diagnosis.likeliest(
            {name: now + kept * (before[name] - now) for name, now in diagnosis.probabilities.items()}
        )
