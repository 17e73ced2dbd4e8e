"""One motor's pipeline with a clock, and what can happen to the daemon around it."""

import copy
import math
from functools import cache

from pydantic import TypeAdapter

from thermotor import Model
from thermotor.config.root import Config
from thermotor.domain.commands import Command
from thermotor.domain.events import MONITOR_ALARM, TEST_ALARM, AlarmStatus
from thermotor.domain.observation import Plant
from thermotor.pipeline.analysis import Analyser
from thermotor.pipeline.motor import Pipeline

MINUTE, HOUR, DAY = 60, 3600, 86400
STATUSES = TypeAdapter(dict[str, AlarmStatus])
HAND_HELD = {"type": "files", "path": "unused", "watch": True}

load_model = cache(Model.load)


def analyser_for(camera=None, model=None, **motor):
    camera = camera or {"type": "files", "path": "unused"}
    config = Config.model_validate({"mqtt": {"url": "mqtt://unused"}, "motors": {"m": {"camera": camera, **motor}}})
    return Analyser(config, "m", load_model(model or config.model_of("m")))


class Rig:
    """Without `learns` it teaches itself no baseline, which makes long runs quick."""

    def __init__(self, analyser, *, learns, stall_seconds=None):
        self.now, self.events, self.times = 0.0, [], []
        self._learns, self._stall_seconds = learns, stall_seconds
        self._start(analyser)

    def _start(self, analyser):
        self.pipeline = Pipeline(analyser, self.now, self._stall_seconds)
        if not self._learns:
            self.pipeline.comparator.learn = lambda *arguments: None

    def copy(self):
        analyser = self.pipeline.analyser
        return copy.deepcopy(self, {id(analyser): analyser})

    @property
    def diagnosis(self):
        return self.pipeline.monitor.verdict.diagnosis

    @property
    def problem(self):
        return self.pipeline.monitor.verdict.problem

    @property
    def thermal_state(self):
        return self.pipeline.observation.thermal_state

    def step(self, measurement, plant=Plant()):  # noqa: B008
        """Every test also checks that the motor is never healthy while one of its alarms stands."""
        self._note(self.pipeline.step(measurement, self.now, plant))
        if self.events and self.diagnosis.condition == "healthy":
            standing = {name for name, status in self.pipeline.monitor.alarms.items() if status.state.stands}
            assert standing <= {MONITOR_ALARM, TEST_ALARM}

    def gap(self, seconds):
        for _ in range(math.ceil(seconds)):
            self.now += 1
            self._note(self.pipeline.tick(self.now))
        return self

    def restart(self, *, is_damaged=False):
        """All that survives is the alarms, as they are stored, and the baseline."""
        statuses = STATUSES.validate_json(STATUSES.dump_json(self.pipeline.monitor.alarms))
        baseline = None if is_damaged else copy.deepcopy(self.pipeline.comparator.baseline)
        self._start(self.pipeline.analyser)
        self.pipeline.adopt(baseline, is_damaged=is_damaged)
        self.pipeline.restore(statuses)
        return self

    def command(self, command, alarm=None, **keys):
        self._note(self.pipeline.command(Command(command=command, alarm=alarm, **keys), self.now))
        return self

    def told(self, alarm=None):
        chosen = (event for event in self.events if alarm in (None, event.alarm))
        return [(event.alarm, str(event.kind), str(event.finding.condition)) for event in chosen]

    def lives(self):
        """The raising and clearing of the motor's own alarms."""
        return [(alarm, kind) for alarm, kind, _ in self.told() if alarm != MONITOR_ALARM and kind != "changed"]

    def _note(self, events):
        self.events += events
        self.times += [self.now] * len(events)
