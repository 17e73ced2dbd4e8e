"""Alarms, and the events in their lives."""

from dataclasses import dataclass
from enum import StrEnum

from thermotor.conditions import Severity

DIAGNOSIS_ALARM = "diagnosis"
MONITOR_ALARM = "monitor"


@dataclass(frozen=True, slots=True)
class Finding:
    """What is wrong, once it has lasted long enough to be believed."""

    condition: str
    severity: Severity
    message: str
    action: str
    confidence: float | None = None


class EventKind(StrEnum):
    RAISED = "raised"
    CHANGED = "changed"
    CLEARED = "cleared"


@dataclass(frozen=True, slots=True)
class Event:
    alarm: str
    kind: EventKind
    finding: Finding
