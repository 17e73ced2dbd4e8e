"""Simulation: the standard motor in °C, through the real pipeline."""

import copy
import math
from functools import cache

import cv2
import numpy as np

from tests.monitoring.rig import Rig, analyser_for
from thermotor.baseline.commissioning import Commissioning
from thermotor.domain.observation import Plant
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.simulation.standard import SimulatedMotor

KNOWN, STRANGER = "bundled:simulated", "bundled:surf"
BEARING = {"box": [0.63, 0.37, 0.71, 0.63]}


def with_spot(kelvin, x=150, y=140, sigma_pixels=6):
    """By default on the housing, which is 96 pixels long."""
    rows, columns = np.mgrid[:240, :320]
    spot = (kelvin * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma_pixels**2))).astype(np.float32)
    return lambda field: field + spot


def bearing_at(celsius):
    def edit(field):
        field[110:130, 206:222] = celsius
        return field

    return edit


def person(field):
    """Before the housing's right half and the drive-end bearing."""
    field[:, 160:235] = 33 + 0.02 * field[:, 160:235]
    return field


def covered(field):
    return 25 + (field - field.mean()) / 1000


def knocked(x=0.0, y=0.0, degrees=0.0, zoom=1.0):
    """The shift is in shares of the picture."""
    matrix = cv2.getRotationMatrix2D((159.5, 119.5), degrees, zoom) + np.array([[0, 0, 320 * x], [0, 0, 240 * y]])
    return lambda field: cv2.warpAffine(field, matrix, (320, 240), borderMode=cv2.BORDER_REPLICATE)


def both(first, second):
    return lambda field: second(first(field))


class Bench(Rig):
    def __init__(self, model=KNOWN, condition="healthy", *, learns=True, camera=None, **settings):
        self.model, self.camera, self.settings = model, camera or {"type": "simulated"}, settings
        super().__init__(analyser_for(self.camera, model, **settings), learns=learns)
        self.motor = SimulatedMotor(condition=condition)
        self.time_constant_seconds = 600
        self.to_frame = lambda field: Frame(field, Unit.CELSIUS)

    def copy(self):
        analyser = self.pipeline.analyser
        return copy.deepcopy(self, {id(analyser): analyser, id(self.motor): copy.copy(self.motor)})

    def watch(self, seconds, condition="healthy", *, edit=None, load=1, every=2):
        for _ in range(round(seconds / every)):
            self.now += every
            self.motor.run(condition, every, load=load, time_constant_seconds=self.time_constant_seconds)
            field = self.motor.picture()
            yield self.pipeline.measure(self.to_frame(edit(field) if edit else field))

    def go(self, *arguments, plant=None, **options):
        for measurement in self.watch(*arguments, **options):
            self.step(measurement, plant or Plant())
        return self

    def splice(self, condition):
        """The motor has this condition's heat at once."""
        self.motor.run(condition, math.inf)
        return self

    def reload(self, **settings):
        self.settings = self.settings | settings
        self.pipeline.configure(analyser_for(self.camera, self.model, **self.settings))
        return self

    def learn(self, seconds, *arguments, **options):
        commissioning = Commissioning(self.pipeline.analyser.settings, None, seconds, seconds // 30)
        for measurement in self.watch(seconds, *arguments, every=30, **options):
            commissioning.observe(measurement, Plant(), self.now)
        return commissioning

    def commission(self):
        self.pipeline.adopt(copy.deepcopy(_commissioned()))
        return self


@cache
def _commissioned():
    return Bench(STRANGER).learn(900).baseline()
