"""The standard simulated motor, following a script in real time."""

from bisect import bisect_right
from functools import partial
from itertools import accumulate

from thermotor.cameras.base import Frames, Pace, Tick
from thermotor.config.cameras import LARGEST_FAULT_KELVIN, SimulatedCamera
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.simulation.scenario import DAY_SECONDS
from thermotor.simulation.standard import SimulatedMotor


def play_simulation(settings: SimulatedCamera, pace: Pace) -> Frames:
    first = settings.script[0].condition if settings.start_warm else "stopped"
    motor = SimulatedMotor(settings.size, condition=first, seed=settings.seed, kelvin=settings.script[0].kelvin)
    ends_seconds = list(accumulate(step.seconds for step in settings.script))
    for number, tick in enumerate(pace.ticks(settings.fps)):
        script_seconds = number / settings.fps % ends_seconds[-1]
        index = bisect_right(ends_seconds, script_seconds)
        step = settings.script[index]
        days = (script_seconds - ends_seconds[index] + step.seconds) / DAY_SECONDS
        kelvin = min(step.kelvin + step.kelvin_per_day * days, LARGEST_FAULT_KELVIN)
        motor.run(step.condition, 1 / settings.fps, time_constant_seconds=settings.time_constant_seconds, kelvin=kelvin)
        if tick is not Tick.UNWANTED:
            yield partial(Frame, motor.picture(), Unit.CELSIUS) if tick is Tick.ON_TIME else None
