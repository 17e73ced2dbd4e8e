"""Simulation: the real pictures with their levels scaled over time, through the real analysis and monitor."""

import math
from functools import lru_cache
from itertools import count

import cv2
import numpy as np

from thermotor import Model
from thermotor.classifier.training.dataset import open_dataset
from thermotor.config.root import Config
from thermotor.imaging.frame import Frame
from thermotor.monitoring.commissioning import Commissioning
from thermotor.pipeline.analysis import Analyser

HOT_FAULTS = ["short_ac_30", "fan_failure", "short_a_50", "short_abc_30", "locked_rotor", "short_ab_50"]
COOL_FAULTS = ["short_a_10", "short_ac_10", "short_abc_10", "short_a_30"]
MINUTE, HOUR, DAY = 60, 3600, 86400
# The data set's span is not published. At half a kelvin a level, its hottest fault is 110 K over the room.
KELVIN_PER_LEVEL = 0.5


def analyser_for(camera=None, model=None, **motor):
    camera = camera or {"type": "files", "path": "unused"}
    config = Config.model_validate({"mqtt": {"url": "mqtt://unused"}, "motors": {"m": {"camera": camera, **motor}}})
    return Analyser(config, "m", model or Model.load(config.model_of("m")))


class Laboratory:
    def __init__(self, folder):
        self.analyser = analyser_for()
        self.palette = self.analyser.model.palette
        dataset = open_dataset(folder)
        self.levels = {
            name: [self.palette.levels(dataset.read(path)) for path in paths]
            for name, paths in dataset.pictures.items()
        }
        self._observe = lru_cache(50_000)(self._observe)

    def observe(self, condition, number, share=1.0, ambient_kelvin=0, person_at=None):
        """Shares are rounded to 1 % and the ambient to 2.5 K, so that a long run can reuse its analyses."""
        index = number % len(self.levels[condition])
        return self._observe(condition, index, round(share, 2), 2.5 * round(ambient_kelvin / 2.5), person_at)

    def picture(self, condition, index, share=1.0, ambient_kelvin=0, person_at=None):
        levels = self.levels[condition][index] * np.float32(share) + np.float32(ambient_kelvin / KELVIN_PER_LEVEL)
        if person_at is not None:
            cv2.ellipse(levels, (person_at, 170), (45, 130), 0, 0, 360, 32, cv2.FILLED)
            cv2.circle(levels, (person_at, 25), 22, 40, cv2.FILLED)
        return self.palette.draw(levels)

    def _observe(self, *arguments):
        return self.analyser.analyse(Frame.from_picture(self.picture(*arguments), self.palette))

    def baseline(self, *shares):
        """From the first 70 % of the healthy pictures, at each load."""
        baseline = None
        for share in shares:
            learner = Commissioning()
            for index in range(len(self.levels["healthy"]) * 7 // 10):
                learner.observe(self.observe("healthy", index, share), index * MINUTE)
            baseline = learner.baseline(baseline)
        return baseline


class Run:
    """One motor under one monitor. `events` holds (seconds, event)."""

    def __init__(self, lab, *, interval_seconds=10, share=1.0, baseline=None, edit=None, analyser=None):
        self.lab, self.interval_seconds, self.share, self.edit = lab, interval_seconds, share, edit
        self.monitor = (analyser or lab.analyser).new_monitor(0, max(4, 2.5 * interval_seconds))
        if baseline:
            self.monitor.adopt(baseline)
        self.now, self.events, self._numbers = 0.0, [], count()

    def go(self, seconds, condition="healthy", *, towards=None, time_constant=10 * MINUTE, scene=None):
        """Without `towards`, the heat stays as it is. `scene(now)` gives more arguments for the picture."""
        kept = math.exp(-self.interval_seconds / time_constant)
        for _ in range(round(seconds / self.interval_seconds)):
            self.now += self.interval_seconds
            if towards is not None:
                self.share = towards + (self.share - towards) * kept
            seen = self.lab.observe(condition, next(self._numbers), self.share, **(scene(self.now) if scene else {}))
            events = self.monitor.observe(self.edit(seen) if self.edit else seen, self.now)
            self.events += [(self.now, event) for event in events]
        return self

    def told(self, alarm=None):
        chosen = (event for _, event in self.events if alarm in (None, event.alarm))
        return [(event.alarm, str(event.kind), str(event.finding.condition)) for event in chosen]


def work_for_days(run, days, rng, *, loads=(1.0,), scene=None):
    """Runs and rests of 2 minutes to 12 hours, on a motor whose time constant changes each day."""
    while run.now < days * DAY:
        time_constant, day_end = rng.uniform(5, 40) * MINUTE, run.now + DAY
        while run.now < day_end:
            for target in (*rng.choice(loads, rng.integers(1, len(loads) + 1)), 0):
                seconds = math.exp(rng.uniform(math.log(2 * MINUTE), math.log(12 * HOUR)))
                run.go(seconds, towards=float(target), time_constant=time_constant, scene=scene)
    return run


def busy_hall(now):
    """The air swings by 15 K each day, and every 17 minutes someone takes 30 s to walk past."""
    walking_seconds = now % (17 * MINUTE)
    person_at = 40 + 120 * int(walking_seconds // 10) if walking_seconds < 30 else None
    return {"ambient_kelvin": 7.5 * (1 - math.cos(math.tau * now / DAY)), "person_at": person_at}
