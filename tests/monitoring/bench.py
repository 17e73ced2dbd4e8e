"""The drawn motor in °C, through the real analysis and monitor."""

import numpy as np

from tests.monitoring.plant import analyser_for
from thermotor import Model
from thermotor.domain.observation import Plant
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.monitoring.commissioning import Commissioning
from thermotor.simulation.drawn import SimulatedMotor


def with_spot(kelvin, x=150, y=140, sigma_pixels=6):
    """The motor is 190 pixels long, so by default the spot's half-width is a thirteenth of that."""
    rows, columns = np.mgrid[:240, :320]
    spot = (kelvin * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma_pixels**2))).astype(np.float32)
    return lambda field: field + spot


class Bench:
    def __init__(self, model="bundled:simulated", condition="healthy", **motor):
        self.analyser = analyser_for({"type": "simulated"}, Model.load(model), **motor)
        self.monitor = self.analyser.new_monitor(0)
        self.motor = SimulatedMotor(condition=condition)
        self.now, self.events, self.unit = 0.0, [], Unit.CELSIUS

    def watch(self, seconds, condition="healthy", *, edit=None, load=1, interval_seconds=2):
        for _ in range(round(seconds / interval_seconds)):
            self.now += interval_seconds
            self.motor.run(condition, interval_seconds, load=load)
            field = self.motor.picture()
            yield self.analyser.analyse(Frame(edit(field) if edit else field, self.unit))

    def go(self, *arguments, plant=None, **options):
        for observation in self.watch(*arguments, **options):
            self.events += self.monitor.observe(observation, self.now, plant or Plant())
        return self

    def learn(self, *arguments, **options):
        learner = Commissioning()
        for observation in self.watch(*arguments, interval_seconds=10, **options):
            learner.observe(observation, self.now)
        return learner

    def commission(self):
        self.monitor.adopt(self.learn(920).baseline())
        return self

    def told(self):
        return [(event.alarm, str(event.kind), str(event.finding.condition)) for event in self.events]
