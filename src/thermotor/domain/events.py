"""Alarms, the events in their lives, and what people do about them."""

from dataclasses import dataclass
from enum import StrEnum

from thermotor.domain.conditions import Severity

DIAGNOSIS_ALARM = "diagnosis"
BASELINE_ALARM = "baseline"
MONITOR_ALARM = "monitor"
TEST_ALARM = "test"
BUILT_IN_ALARMS = (DIAGNOSIS_ALARM, BASELINE_ALARM, MONITOR_ALARM, TEST_ALARM)


@dataclass(frozen=True, slots=True)
class Finding:
    """What is wrong, once it has lasted long enough to be believed."""

    condition: str
    severity: Severity
    message: str
    action: str
    confidence: float | None = None


class AlarmState(StrEnum):
    NORMAL = "normal"
    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    #: The cause has gone, and the alarm stands until it is acknowledged.
    LATCHED = "latched"
    CLEARED_UNACKNOWLEDGED = "cleared_unacknowledged"

    @property
    def stands(self) -> bool:
        return self not in (AlarmState.NORMAL, AlarmState.CLEARED_UNACKNOWLEDGED)


@dataclass(frozen=True, slots=True)
class AlarmStatus:
    state: AlarmState = AlarmState.NORMAL
    #: The last finding that was announced; None exactly when the state is normal.
    finding: Finding | None = None
    #: On the clock that the monitor is given.
    shelved_until: float | None = None


class EventKind(StrEnum):
    RAISED = "raised"
    CHANGED = "changed"
    CLEARED = "cleared"
    ACKNOWLEDGED = "acknowledged"
    SHELVED = "shelved"
    UNSHELVED = "unshelved"


@dataclass(frozen=True, slots=True)
class Event:
    alarm: str
    kind: EventKind
    finding: Finding
    #: What the person who caused the event wrote.
    note: str | None = None

    @property
    def message(self) -> str:
        return f"Cleared. It was: {self.finding.message}" if self.kind is EventKind.CLEARED else self.finding.message
