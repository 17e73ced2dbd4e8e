"""One motor's monitor: takes observations, commands and times, and returns events.

Each watch debounces one alarm's cause. The monitor decides what counts as evidence, hands it to the watches,
and passes what they find to the alarms' life cycles. Times are seconds on any clock that only goes forwards.
"""

from collections.abc import Mapping

from thermotor.baseline.loads import Baseline
from thermotor.config.root import MotorSettings
from thermotor.domain.commands import Command
from thermotor.domain.conditions import Severity
from thermotor.domain.diagnosis import Diagnosis, Reason
from thermotor.domain.errors import CommandError
from thermotor.domain.events import (
    BASELINE_ALARM,
    DIAGNOSIS_ALARM,
    MONITOR_ALARM,
    TEST_ALARM,
    AlarmState,
    AlarmStatus,
    Event,
    Finding,
)
from thermotor.domain.health import Problem
from thermotor.domain.observation import Observation, Plant
from thermotor.monitoring.cover import CoverWatch
from thermotor.monitoring.debounce import Debouncer
from thermotor.monitoring.departure import DepartureWatch
from thermotor.monitoring.faults import FaultWatch
from thermotor.monitoring.knowledge import Knowledge
from thermotor.monitoring.lifecycle import Alarm
from thermotor.monitoring.rules import RuleWatch
from thermotor.monitoring.sight import SightWatch
from thermotor.monitoring.thermal import ThermalTrend

_SHELVE_SECONDS = 8 * 3600
# Long enough for Prometheus to scrape it and for Alertmanager to group it.
_TEST_SECONDS = 90
_TEST = Finding("test", Severity.WARNING, "TEST: someone is testing this motor's alarms.", "None.")
_FROZEN_AFTER_REPEATS = 3
_NO_WORD = Plant()


class Monitor:
    def __init__(self, settings: MotorSettings, knowledge: Knowledge, now: float, stall_seconds: float) -> None:
        #: The newest frame's observation; None while there is none to trust.
        self.observation: Observation | None = None
        self.has_frames = False
        #: Reported whenever the picture itself has no problem.
        self.set_up_problem: Problem | None = None
        self.thermal = ThermalTrend()
        self.departure = DepartureWatch(settings.alarm)
        self.sight = SightWatch(settings.alarm)
        self._cover = CoverWatch()
        self._faults = FaultWatch(settings.alarm, knowledge)
        self._rules = {name: RuleWatch(rule) for name, rule in settings.rules.items()}
        self._causes = {
            DIAGNOSIS_ALARM: self._faults.debouncer,
            BASELINE_ALARM: self.departure.debouncer,
            MONITOR_ALARM: self.sight.debouncer,
            TEST_ALARM: Debouncer(),
            **{name: watch.debouncer for name, watch in self._rules.items()},
        }
        latching = {name: rule.latching for name, rule in settings.rules.items()}
        latching |= dict.fromkeys((DIAGNOSIS_ALARM, BASELINE_ALARM), settings.alarm.latching)
        self._alarms = {name: Alarm(name, latching=latching.get(name, False)) for name in self._causes}
        self._stall_seconds = stall_seconds
        self._seconds_per_picture = settings.seconds_per_picture
        self._last_frame = self._last_new_frame = self._last_step = self._test_until = now
        self._usual_gap_seconds = stall_seconds
        self._fingerprint: int | None = None
        self._repeats = 0

    @property
    def diagnosis(self) -> Diagnosis:
        return self._faults.diagnosis

    @property
    def fault_chance(self) -> float:
        return self._faults.fault_chance

    @property
    def alarms(self) -> dict[str, AlarmStatus]:
        return {name: alarm.status for name, alarm in self._alarms.items()}

    @property
    def revision(self) -> int:
        """Rises whenever `alarms` changes."""
        return sum(alarm.revision for alarm in self._alarms.values())

    def adopt(self, baseline: Baseline | None) -> None:
        self.departure.adopt(baseline)
        self.set_up_problem = None

    def restore(self, statuses: Mapping[str, AlarmStatus]) -> None:
        """Carry on with the alarms of an earlier run. The cause of one that is no longer configured is gone."""
        for name, status in statuses.items():
            if name not in self._alarms:
                self._alarms[name], self._causes[name] = Alarm(name), Debouncer()
            elif status.state in (AlarmState.UNACKNOWLEDGED, AlarmState.ACKNOWLEDGED):
                self._causes[name].standing = status.finding
                if status.finding and status.finding.condition == Problem.COVERED:
                    self._cover.assume_covered()
            self._alarms[name].status = status

    def observe(self, observation: Observation, now: float, plant: Plant = _NO_WORD) -> list[Event]:
        self.has_frames, self._last_frame = True, now
        # A cold scene can be the same in every frame, when the camera clips it or rounds it away.
        if observation.fingerprint == self._fingerprint and observation.flaw is not Reason.BLANK:
            self._repeats += 1
            if self._repeats >= _FROZEN_AFTER_REPEATS and now - self._last_new_frame >= self._stall_seconds:
                self._go_blind(Reason.FROZEN, now)
        else:
            self._fingerprint, self._repeats, self._last_new_frame = observation.fingerprint, 0, now
            if observation.flaw is Reason.WRONG_PALETTE:
                self._go_blind(Reason.WRONG_PALETTE, now)
            elif self._cover.is_covered(observation, plant, now, shows_motor=self._shows_motor(observation)):
                self._go_blind(Reason.COVERED, now, glimpse=observation)
            else:
                self._weigh(observation, plant, now)
        return self._events(now)

    def tick(self, now: float) -> list[Event]:
        """Call this about once a second, frames or not."""
        if now - self._last_frame >= self._stall_seconds:
            self.has_frames = False
            self._go_blind(Reason.NO_FRAMES, now)
        return self._events(now)

    def command(self, command: Command, now: float) -> list[Event]:
        if command.alarm is not None and command.alarm not in self._alarms:
            raise CommandError(f"there is no alarm {command.alarm!r}; there are {', '.join(self._alarms)}")
        events = []
        if command.command == "test":
            self._causes[TEST_ALARM].standing, self._test_until = (
                _TEST,
                now + (command.seconds or _TEST_SECONDS),
            )
        for alarm in [self._alarms[command.alarm]] if command.alarm else self._alarms.values():
            if command.command == "acknowledge":
                events += alarm.acknowledge(command.note)
            elif command.command == "unshelve":
                events += alarm.unshelve(command.note)
            elif command.command == "shelve" and (command.alarm or alarm.status.state.stands):
                events += alarm.shelve(now + (command.seconds or _SHELVE_SECONDS), command.note)
        return events + self._events(now)

    def _shows_motor(self, observation: Observation) -> bool:
        return observation.diagnosis.reason is None or self.departure.shows_motor(observation)

    def _weigh(self, observation: Observation, plant: Plant, now: float) -> None:
        # A gap much longer than the last, such as a shutter's pause, is not time in which anything was seen.
        gap_seconds = self._step(now)
        seconds = self._seconds_per_picture or min(gap_seconds, max(2 * self._usual_gap_seconds, 0.5))
        self.observation, self._usual_gap_seconds = observation, gap_seconds or self._usual_gap_seconds

        self.thermal.observe(now, observation, plant)
        state = self.thermal.state
        view = self.departure.observe(observation, seconds, state)
        self._faults.observe(observation.diagnosis, seconds, state, peak=observation.peak, view=view)
        for rule in self._rules.values():
            rule.observe(observation, plant, now, seconds)
        lacks_data = any(rule.lacks_data for rule in self._rules.values())
        self.sight.observe(
            observation,
            seconds,
            state=state,
            view=view if self.departure.baseline else None,
            set_up_problem=self.set_up_problem or (Problem.RULE_WITHOUT_DATA if lacks_data else None),
        )

    def _go_blind(self, reason: Reason, now: float, glimpse: Observation | None = None) -> None:
        """`glimpse` is a true picture of something that hides the motor, which may be steam or fire."""
        seconds = self._step(now)
        self.observation = None
        self.thermal.lose_sight()
        forgetting_seconds = 0 if self._seconds_per_picture else seconds  # yesterday's round still counts
        self._faults.lose_sight(reason, forgetting_seconds)
        self.departure.debouncer.pause(forgetting_seconds)
        for rule in self._rules.values():
            rule.observe_hidden(glimpse, (self._seconds_per_picture or seconds) if glimpse else forgetting_seconds)
        self.sight.report(Problem(reason), seconds)

    def _step(self, now: float) -> float:
        # A frame that was taken before the last tick can be analysed after it.
        seconds = max(now - self._last_step, 0)
        self._last_step += seconds
        return seconds

    def _events(self, now: float) -> list[Event]:
        if now >= self._test_until:
            self._causes[TEST_ALARM].standing = None
        return [
            event for name, alarm in self._alarms.items() for event in alarm.update(self._causes[name].standing, now)
        ]
