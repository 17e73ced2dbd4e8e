"""The conditions that thermotor knows by name: plain words, severity and what to do."""

from dataclasses import dataclass
from enum import StrEnum

from thermotor.domain.diagnosis import HEALTHY


class Severity(StrEnum):
    NONE = "none"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True, slots=True)
class Condition:
    title: str
    #: `NONE` marks a healthy condition.
    severity: Severity
    action: str


def _stator_short(phases: str, percent: int) -> Condition:
    *others, last = list(phases.upper())
    where = f"phases {', '.join(others)} and {last}" if others else f"phase {last}"
    tests = "test the windings' resistance and insulation"
    if percent >= 50 or (percent >= 30 and others):
        severity, action = Severity.CRITICAL, f"Stop the motor as soon as the process allows, and {tests}."
    else:
        severity, action = Severity.WARNING, f"Compare the phase currents, and {tests} at the next stop."
    return Condition(f"Stator short, {percent} %, {where}", severity, action)


_SHORTS = [("a", 10), ("ac", 10), ("abc", 10), ("a", 30), ("ac", 30), ("abc", 30), ("a", 50), ("ab", 50)]

CONDITIONS = {
    HEALTHY: Condition("Healthy", Severity.NONE, "None."),
    **{f"short_{phases}_{percent}": _stator_short(phases, percent) for phases, percent in _SHORTS},
    "stator_short": Condition("Stator short", Severity.CRITICAL, _stator_short("abc", 50).action),
    "bearing_hot": Condition("Hot bearing", Severity.WARNING, "Check the bearing's lubrication, and the alignment."),
    "fan_failure": Condition(
        "Cooling fan failure",
        Severity.CRITICAL,
        "Check the fan, its cowl and the air inlet. Reduce the load until the motor is cooled again.",
    ),
    "locked_rotor": Condition(
        "Locked rotor",
        Severity.CRITICAL,
        "Switch the motor off and isolate it. Look for a jammed load or a seized bearing.",
    ),
}


def describe_condition(name: str) -> Condition:
    """A site's own condition is a warning until the configuration says otherwise."""
    return CONDITIONS.get(name) or Condition(name.replace("_", " "), Severity.WARNING, "Inspect the motor.")
