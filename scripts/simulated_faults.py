"""Examples for the general forest: simulated motors, each learned by the real baseline and then given faults."""

import copy
import math
from dataclasses import dataclass, replace
from functools import cache
from random import Random

import cv2
import numpy as np

from thermotor import Model
from thermotor.baseline.commissioning import Commissioning
from thermotor.baseline.comparator import Comparator
from thermotor.classifier.general import difference_points, part_statistics
from thermotor.config.root import Config
from thermotor.domain.observation import Plant
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.pipeline.analysis import Analyser
from thermotor.simulation.plant import Simulation
from thermotor.simulation.scenario import FAULT_CONDITIONS, Fault, Surroundings
from thermotor.simulation.variety import random_scenario

HOUR = 3600
STEP_SECONDS = 600
FAULTS_A_MOTOR = 4
# The forest is asked about an excess from this share of its limit.
NOTABLE_RATIO = 0.8
# Extra losses all through the motor look like an overload. Only the load input tells the two apart.
LABELS = {"unbalance": "overload"}


@dataclass
class Example:
    seed: int
    condition: str
    #: Whether it was past its limit, and the marked part with the most excess.
    is_finding: bool
    hottest_part: str | None
    has_all_parts: bool
    statistics: np.ndarray
    descriptors: dict[str, np.ndarray]


@cache
def _model():
    return Model.load()


def examples_of(seed):
    rng, scenario = Random(seed), random_scenario(seed)
    if rng.random() < 0.25:  # indoors, with nothing going on
        scenario = replace(scenario, surroundings=Surroundings(daily_swing_kelvin=rng.uniform(0, 3)))
    if rng.random() < 0.12:
        scenario = replace(scenario, driven=None)
    simulation = Simulation(scenario, start_seconds=rng.uniform(0, 24 * HOUR))
    regions = _drawn_by_hand(simulation.parts, rng)
    camera = {"type": "files", "path": "unused", "temperatures": True}
    config = Config.model_validate(
        {"motors": {"m": {"camera": camera, "regions": regions}, "bare": {"camera": camera}}}
    )
    analyser, settings, has_inputs = Analyser(config, "bare", _model()), config.motors["m"], rng.random() < 0.35

    def look(simulation, step_seconds):
        simulation.advance(step_seconds)
        inputs = simulation.inputs
        plant = Plant(inputs.running, inputs.load_percent, None, inputs.speed_percent) if has_inputs else Plant()
        return analyser.analyse(Frame(simulation.picture(), Unit.CELSIUS)), plant, simulation.seconds

    def watch(simulation, comparator, hours, condition, chance):
        for _ in range(round(hours * HOUR / STEP_SECONDS)):
            measurement, plant, now = look(simulation, STEP_SECONDS)
            comparison = comparator.compare(measurement, plant, now)
            ratio = max(comparison.spot.ratio, comparison.whole.ratio) if comparison else 0
            if comparison and not comparison.problem and rng.random() < chance(ratio):
                yield _example(seed, condition, comparison, comparator.markings, ratio)
            if condition == "healthy":
                comparator.learn(measurement, now)

    comparator = Comparator(settings)
    if rng.random() < 0.3:
        visit = Commissioning(settings, None, HOUR, 15)
        for _ in range(15):
            visit.observe(*look(simulation, 240))
        if visit.warm_seconds > HOUR / 2:
            comparator.adopt(visit.baseline())
            if rng.random() < 0.5:
                simulation = _in_another_season(simulation, rng)
    hours = rng.choice([rng.uniform(0, 1), rng.uniform(2, 30)]) if comparator.baseline else rng.uniform(4, 44)
    examples = list(
        watch(simulation, comparator, hours, "healthy", lambda ratio: 1 if ratio > NOTABLE_RATIO else 0.015)
    )
    for _ in range(100):  # a fault shows only on a motor that runs
        if simulation.inputs.running:
            break
        examples += watch(simulation, comparator, STEP_SECONDS / HOUR, "healthy", lambda ratio: ratio > NOTABLE_RATIO)
    for condition in rng.sample(FAULT_CONDITIONS, FAULTS_A_MOTOR):
        faulty = simulation.with_faults(_faults(condition, simulation.seconds, rng))
        if rng.random() < 0.4:  # first seen when it has long been there, and perhaps from a little aside
            faulty.advance(rng.uniform(1, 5) * HOUR)
            is_aside = rng.random() < 0.5 and faulty.scenario.faults[0].kelvin > 20
            faulty = Aside(faulty, rng) if is_aside else faulty
        label, own = (
            LABELS.get(condition, condition),
            copy.deepcopy(comparator, {id(comparator.markings): comparator.markings}),
        )
        examples += watch(faulty, own, 1.5, label, lambda ratio: 0.6 * (ratio > NOTABLE_RATIO))
    return examples


class Aside:
    """A simulation as a hand-held camera sees it on another day: stretched and sheared a little."""

    def __init__(self, simulation, rng):
        self._simulation = simulation
        linear = np.eye(2) + np.array(
            [[rng.gauss(0, 0.04), rng.gauss(0, 0.02)], [rng.gauss(0, 0.02), rng.gauss(0, 0.04)]]
        )
        self._matrix = np.column_stack([linear, (np.eye(2) - linear) @ [80, 60]])

    def __getattr__(self, name):
        return getattr(self._simulation, name)

    def picture(self):
        return cv2.warpAffine(self._simulation.picture(), self._matrix, (160, 120), borderMode=cv2.BORDER_REPLICATE)


def _in_another_season(simulation, rng):
    """The same healthy plant on a later day, in other air and under another duty. What it pumps is as before."""
    scenario, warmer_kelvin = simulation.scenario, rng.uniform(-14, 14)
    room, driven = scenario.surroundings, scenario.driven
    if driven and driven.kind.endswith("pump"):
        driven = replace(driven, rise_kelvin=driven.rise_kelvin - warmer_kelvin)
    duty = replace(
        random_scenario(scenario.seed + 1).duty, load_percent=min(scenario.duty.load_percent, rng.uniform(40, 110))
    )
    scenario = replace(
        scenario, surroundings=replace(room, air_celsius=room.air_celsius + warmer_kelvin), driven=driven, duty=duty
    )
    return Simulation(scenario, start_seconds=simulation.seconds + rng.uniform(4, 28) * HOUR)


def _faults(condition, seconds, rng):
    heats_all = condition in ("cooling_blocked", "overload", "unbalance")
    least, most = (5, rng.choice([30, 200])) if heats_all else (3, 35)
    fault = Fault(condition, math.exp(rng.uniform(math.log(least), math.log(most))), seconds)
    # Real bearings wander by themselves, so a fault is often not the only excess.
    wander = Fault(rng.choice(FAULT_CONDITIONS[:2]), rng.uniform(0, 0.35) * min(fault.kelvin, 15), seconds)
    return [fault, wander] if rng.random() < 0.25 else [fault]


def _drawn_by_hand(parts, rng):
    """Most users mark every part, some a few and some none, and nobody exactly."""
    share = rng.choices([1, 0.7, 0], [70, 22, 8])[0]
    regions = {}
    for part, polygon in parts.items():
        if rng.random() < share:
            corners = np.array(polygon)
            middle = corners.mean(axis=0)
            shift = [rng.gauss(0, 0.003), rng.gauss(0, 0.003)]
            corners = (middle + (corners - middle) * rng.uniform(0.85, 1.1) + shift).clip(0, 1)
            regions[part] = {"part": part, "polygon": corners.tolist()}
    return regions


def _example(seed, condition, comparison, markings, ratio):
    excesses = {name: figures.excess for name, figures in comparison.parts.items() if name != "driven"}
    if comparison.whole.excess_kelvin > max(excesses.values(), default=0):
        excesses["whole"] = comparison.whole.excess_kelvin
    return Example(
        seed,
        condition,
        ratio > 1,
        max(excesses, key=excesses.get, default=None),
        len(markings.parts.keys() - {"driven"}) == 6,
        part_statistics(comparison, markings),
        {name: difference_points(comparison, name).astype(np.float16) for name in ("surf", "sift")},
    )
