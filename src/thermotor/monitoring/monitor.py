"""One motor's monitor: takes observations and times, and returns events."""

from collections.abc import Mapping

from thermotor.conditions import Condition, Severity
from thermotor.config.root import MotorSettings
from thermotor.diagnosis import Diagnosis, Reason
from thermotor.events import DIAGNOSIS_ALARM, MONITOR_ALARM, Event, EventKind, Finding
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.faults import FaultWatch
from thermotor.observation import Observation

_NO_FRAMES = Finding(
    Reason.NO_FRAMES, Severity.WARNING, Reason.NO_FRAMES.explanation, "Check the camera's power and cable."
)


class Monitor:
    def __init__(self, settings: MotorSettings, conditions: Mapping[str, Condition], now: float) -> None:
        self._settings = settings
        self._faults = FaultWatch(settings.alarm, conditions)
        self._blindness = Debouncer()
        self._last_frame = self._last_step = now
        self.observation: Observation | None = None
        self.alarms: dict[str, Finding | None] = {DIAGNOSIS_ALARM: None, MONITOR_ALARM: None}

    @property
    def diagnosis(self) -> Diagnosis:
        return self._faults.diagnosis

    def observe(self, observation: Observation, now: float) -> list[Event]:
        seconds = self._step(now)
        self.observation, self._last_frame = observation, now
        self._faults.observe(observation.diagnosis, seconds)
        self._blindness.propose(None, seconds, self._settings.alarm.raise_after_seconds)
        return self._events()

    def tick(self, now: float) -> list[Event]:
        if now - self._last_frame < self._settings.stall_seconds:
            return []
        seconds = self._step(now)
        self.observation = None
        self._faults.observe(Diagnosis.unknown(Reason.NO_FRAMES), seconds)
        self._blindness.propose(_NO_FRAMES, seconds, self._settings.alarm.no_frames_after_seconds)
        return self._events()

    def _step(self, now: float) -> float:
        seconds = max(now - self._last_step, 0)
        self._last_step += seconds
        return seconds

    def _events(self) -> list[Event]:
        events = []
        for alarm, debouncer in ((DIAGNOSIS_ALARM, self._faults.debouncer), (MONITOR_ALARM, self._blindness)):
            before, after = self.alarms[alarm], debouncer.standing
            if after is not None and after is not before:
                events.append(Event(alarm, EventKind.CHANGED if before else EventKind.RAISED, after))
            elif after is None and before is not None:
                events.append(Event(alarm, EventKind.CLEARED, before))
            self.alarms[alarm] = after
        return events
