"""Simulation: the real pictures with their levels scaled over time, through the real pipeline."""

import copy
import math
from functools import lru_cache
from itertools import count

import cv2
import numpy as np

from tests.monitoring.rig import DAY, HOUR, MINUTE, Rig, analyser_for
from thermotor.baseline.commissioning import Commissioning
from thermotor.classifier.training.dataset import open_dataset
from thermotor.domain.observation import Plant
from thermotor.imaging.frame import Frame

HOT_FAULTS = ["short_ac_30", "fan_failure", "short_a_50", "short_abc_30", "locked_rotor", "short_ab_50"]
COOL_FAULTS = ["short_a_10", "short_ac_10", "short_abc_10", "short_a_30"]
# The data set's span is not published. At half a kelvin a level, its hottest fault is 110 K over the room.
KELVIN_PER_LEVEL = 0.5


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
        self._baseline = lru_cache(self._baseline)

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

    def commission(self, measurements, earlier=None):
        commissioning = Commissioning(self.analyser.settings, earlier, len(measurements) * MINUTE, len(measurements))
        for number, measurement in enumerate(measurements):
            commissioning.observe(measurement, Plant(), number * MINUTE)
        return commissioning.baseline()

    def baseline(self, *shares):
        """From the first 70 % of the healthy pictures, at each load."""
        return copy.deepcopy(self._baseline(*shares))

    def _baseline(self, *shares):
        baseline, indices = None, range(len(self.levels["healthy"]) * 7 // 10)
        for share in shares:
            baseline = self.commission([self.observe("healthy", index, share) for index in indices], baseline)
        return baseline


class Run(Rig):
    """The laboratory's motor."""

    def __init__(self, lab, *, interval_seconds=10, share=1.0, baseline=None, edit=None, analyser=None, learns=False):
        super().__init__(analyser or lab.analyser, learns=learns, stall_seconds=max(4, 2.5 * interval_seconds))
        self.lab, self.interval_seconds, self.share, self.edit = lab, interval_seconds, share, edit
        self.pipeline.adopt(baseline)
        self._numbers = count()

    def go(self, seconds, condition="healthy", *, towards=None, time_constant=10 * MINUTE, scene=None):
        """Without `towards`, the heat stays as it is. `scene(now)` gives more arguments for the picture."""
        kept = math.exp(-self.interval_seconds / time_constant)
        for _ in range(round(seconds / self.interval_seconds)):
            self.now += self.interval_seconds
            if towards is not None:
                self.share = towards + (self.share - towards) * kept
            seen = self.lab.observe(condition, next(self._numbers), self.share, **(scene(self.now) if scene else {}))
            self.step(self.edit(seen) if self.edit else seen)
        return self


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
