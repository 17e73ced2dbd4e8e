"""A motor that no model knows, under the real pipeline and default settings. Tests and benchmarks share it."""

import copy
import csv
from dataclasses import replace
from datetime import datetime
from functools import cache

import cv2
import numpy as np

from thermotor import Model
from thermotor.baseline.commissioning import Commissioning
from thermotor.config.root import Config
from thermotor.domain.observation import Plant
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.imaging.palette import named_palette
from thermotor.pipeline.analysis import Analyser
from thermotor.pipeline.motor import Pipeline
from thermotor.simulation.plant import Simulation
from thermotor.simulation.scenario import Fault, Knock
from thermotor.simulation.variety import random_scenario

HOUR, DAY = 3600, 86400
load_model = cache(Model.load)


class Site:
    """Takes (seconds, frame, plant) triples. `events` holds (seconds, event)."""

    def __init__(self, outlines, *, model="bundled:surf", camera=None, **motor):
        regions = {part: {"part": part, **outline} for part, outline in outlines.items()}
        camera = {"type": "files", "path": "unused", **({"temperatures": True} if camera is None else camera)}
        config = Config.model_validate({"motors": {"m": {"camera": camera, "regions": regions, **motor}}})
        self.pipeline, self.events = Pipeline(Analyser(config, "m", load_model(model)), 0, stall_seconds=HOUR), []

    def watch(self, frames):
        for now, frame, plant in frames:
            self.events += [(now, event) for event in self.pipeline.step(self.pipeline.measure(frame), now, plant)]
        return self

    def commission(self, frames):
        frames, analyser = list(frames), self.pipeline.analyser
        learner = Commissioning(analyser.settings, self.baseline, frames[-1][0] - frames[0][0], len(frames))
        for now, frame, plant in frames:
            learner.observe(analyser.analyse(frame), plant, now)
        self.pipeline.adopt(learner.baseline())
        return self

    def branch(self):
        """An independent copy that goes on from here, with no events."""
        analyser, markings = self.pipeline.analyser, self.pipeline.comparator.markings
        other = copy.deepcopy(self, {id(analyser): analyser, id(markings): markings, id(self.events): []})
        other.events = []
        return other

    @property
    def baseline(self):
        return self.pipeline.comparator.baseline

    @property
    def comparison(self):
        return self.pipeline.observation.comparison

    @property
    def diagnosis(self):
        return self.pipeline.monitor.verdict.diagnosis

    def told(self):
        """Raises and clears."""
        return [(str(event.kind), event.finding.condition) for _, event in self.events if event.kind != "changed"]


class SimulatedSite(Site):
    def __init__(self, scenario, *, has_inputs=False, has_parts=True, interval_seconds=300, **options):
        self.simulation = Simulation(random_scenario(scenario) if isinstance(scenario, int) else scenario)
        self.has_inputs, self.interval_seconds = has_inputs, interval_seconds
        outlines = {part: {"polygon": polygon} for part, polygon in self.simulation.parts.items() if has_parts}
        super().__init__(outlines, **options)

    def frames(self, seconds):
        for _ in range(round(seconds / self.interval_seconds)):
            self.simulation.advance(self.interval_seconds)
            inputs = self.simulation.inputs
            plant = Plant(inputs.running, inputs.load_percent, None, inputs.speed_percent)
            frame = Frame(self.simulation.picture(), Unit.CELSIUS)
            yield self.simulation.seconds, frame, plant if self.has_inputs else Plant()

    def run(self, seconds):
        return self.watch(self.frames(seconds))

    def with_fault(self, condition, kelvin, **growth):
        simulation, self.simulation = self.simulation, None
        other, self.simulation = self.branch(), simulation
        other.simulation = simulation.with_faults([Fault(condition, kelvin, simulation.seconds, **growth)])
        return other


def knocked(seed, at_seconds):
    """A random plant whose camera is knocked by up to a twentieth of the picture, 3° and 4 %."""
    scenario, rng = random_scenario(seed), np.random.default_rng(seed)
    knock = Knock(at_seconds, tuple(rng.uniform(-0.05, 0.05, 2)), rng.uniform(-3, 3), rng.uniform(0.96, 1.04))
    return replace(scenario, camera=replace(scenario.camera, knocks=(knock,)))


# Left, top, right and bottom in a picture of 160x120.
_PAINTED = {
    "fan_cowl": (20, 48, 36, 86),
    "non_drive_end_bearing": (36, 52, 44, 82),
    "housing": (44, 44, 92, 90),
    "terminal_box": (58, 30, 78, 44),
    "drive_end_bearing": (92, 54, 102, 80),
    "coupling": (102, 61, 116, 73),
}
# On the first healthy picture of the laboratory motor, mirrored.
_LABORATORY = {
    "coupling": (33, 70, 45, 79),
    "drive_end_bearing": (46, 55, 63, 96),
    "housing": (72, 47, 105, 102),
    "fan_cowl": (105, 48, 129, 101),
}


def _boxes(parts):
    return {part: {"box": (np.array(box) / [160, 120, 160, 120]).tolist()} for part, box in parts.items()}


class PaintedHistory:
    """A real machine's contact temperatures on a drawing. The other parts are fixed shares of those."""

    outlines = _boxes(_PAINTED)

    def __init__(self, path, *, has_inputs):
        with path.open() as file:
            rows = [
                (datetime.fromisoformat(time).timestamp(), *map(float, rest)) for time, *rest in [*csv.reader(file)][1:]
            ]
        self.start_unix_seconds = rows[0][0]
        self.rows = np.array(rows) - [self.start_unix_seconds, *[0] * 6]
        self.has_inputs = has_inputs
        self._labels = np.zeros((120, 160), int)
        for label, (left, top, right, bottom) in enumerate(_PAINTED.values(), 1):
            self._labels[top:bottom, left:right] = label
        self._noise = np.random.default_rng(0).normal(0, 0.07, (37, 120, 160)).astype(np.float32)

    def frames(self, first_day, last_day, added_kelvin=(0, 0)):
        """`added_kelvin` goes on the two bearings."""
        rows = self.rows[(first_day * DAY <= self.rows[:, 0]) & (self.rows[:, 0] < last_day * DAY)]
        for number, (now, first, second, stator, air, load, speed) in enumerate(rows.tolist()):
            cowl, box, coupling = air + 0.15 * (stator - air), air + 0.4 * (stator - air), air + 0.3 * (first - air)
            celsius = np.array([air, cowl, second + added_kelvin[1], stator, box, first + added_kelvin[0], coupling])
            picture = cv2.GaussianBlur(celsius.astype(np.float32)[self._labels], (0, 0), 0.7) + self._noise[number % 37]
            plant = Plant(speed > 5, max(load, 0), None, speed) if self.has_inputs else Plant()
            yield now, Frame(picture, Unit.CELSIUS), plant


def mirrored_laboratory(motor_images, *, has_parts=True, **options):
    """Commissioned on the healthy pictures alone. Mirrored, the motor is a stranger to its own model."""
    site = Site(_boxes(_LABORATORY) if has_parts else {}, camera={}, **options)
    return site.commission(mirrored_frames(motor_images / "Noload"))


def mirrored_frames(folder):
    for number, path in enumerate(sorted(folder.iterdir())):
        picture = np.ascontiguousarray(cv2.imread(path)[:, ::-1])
        yield 60 * number, Frame.from_picture(picture, named_palette("dali")), Plant()
