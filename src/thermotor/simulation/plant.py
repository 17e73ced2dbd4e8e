"""A scenario, played through time."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from thermotor.domain.arrays import Floats
from thermotor.simulation.chance import Chance
from thermotor.simulation.duty import Schedule
from thermotor.simulation.geometry import Polygon, part_polygons
from thermotor.simulation.heating import FaultSizes, Heating
from thermotor.simulation.imager import Imager
from thermotor.simulation.network import IN_CELSIUS, Network
from thermotor.simulation.room import Room
from thermotor.simulation.scenario import HOUR_SECONDS, Fault, FaultCondition, Scenario

#: Load, air and faults are held for at most this long.
_LONGEST_STEP_SECONDS = 60
#: The steps that lead up to a warm start: long ones for the wall, and then short ones for the motor.
_RUN_IN_SECONDS = (2 * HOUR_SECONDS,) * 6 + (600,) * 15 + (180,) * 10


@dataclass(frozen=True, slots=True)
class Inputs:
    """What the plant's own instruments would say."""

    running: bool
    load_percent: float
    speed_percent: float
    ambient_celsius: float


class Simulation:
    """A plant and its camera at one time, in seconds since a midnight."""

    def __init__(
        self, scenario: Scenario, size: tuple[int, int] = (160, 120), start_seconds: float = 0, warm: bool = True
    ) -> None:
        """`size` is the picture's width and height. A warm plant has been at its duty; a cold one is as the air."""
        self.scenario = scenario
        self.seconds = float(start_seconds)
        self._schedule = Schedule(scenario.duty, scenario.seed)
        self._room = Room(scenario.surroundings, scenario.seed)
        self._network = Network(scenario)
        self._heating = Heating(scenario, self._network, self._schedule.usual)
        self._imager = Imager(scenario, size)
        self._noise, self._pictures = Chance(scenario.seed, "noise"), 0
        #: The temperature of each of `network`'s nodes.
        self.node_celsius = self._room.air_celsius(start_seconds) * IN_CELSIUS
        if warm:
            seconds = start_seconds - sum(_RUN_IN_SECONDS)
            self._step(seconds, math.inf)
            for step_seconds in _RUN_IN_SECONDS:
                self._step(seconds + step_seconds / 2, step_seconds)
                seconds += step_seconds

    @property
    def parts(self) -> dict[str, Polygon]:
        """Each part's outline, in shares of the picture before any knock or creep."""
        return part_polygons(self.scenario)

    @property
    def inputs(self) -> Inputs:
        load, speed = self._heating.loaded(self._schedule.at(self.seconds), self._fault_sizes(self.seconds))
        return Inputs(speed > 0, 100.0 * load, 100.0 * speed, self._room.air_celsius(self.seconds))

    def advance(self, seconds: float) -> None:
        if not 0 <= seconds < math.inf:
            raise ValueError(f"cannot advance by {seconds} seconds")
        steps = math.ceil(seconds / _LONGEST_STEP_SECONDS)
        for step in range(steps):
            self._step(self.seconds + (step + 0.5) * seconds / steps, seconds / steps)
        self.seconds += seconds

    def picture(self) -> Floats:
        """(height, width) in °C. Each call has new noise."""
        self._pictures += 1
        air_celsius = self._room.air_celsius(self.seconds)
        rises = self.node_celsius - air_celsius * IN_CELSIUS
        return self._imager.picture(rises, air_celsius, self.seconds, self._noise.share(self._pictures))

    def with_faults(self, faults: Iterable[Fault]) -> Self:
        """An independent copy that goes on from here with these faults in place of the scenario's."""
        other = copy.copy(self)
        other.scenario = replace(self.scenario, faults=tuple(faults))
        other.node_celsius = self.node_celsius.copy()
        return other

    def _fault_sizes(self, seconds: float) -> FaultSizes:
        sizes: dict[FaultCondition, float] = {}
        for fault in self.scenario.faults:
            if (kelvin := fault.kelvin_at(seconds)) > 0:
                sizes[fault.condition] = sizes.get(fault.condition, 0) + kelvin
        return sizes

    def _step(self, middle_seconds: float, seconds: float) -> None:
        faults = self._fault_sizes(middle_seconds)
        point = self._heating.loaded(self._schedule.at(middle_seconds), faults)
        heat, cooling = self._heating.heat(point, faults, middle_seconds), self._heating.cooling(point, faults)
        air_celsius = self._room.air_celsius(middle_seconds)
        self.node_celsius = self._network.step(self.node_celsius, heat, cooling, air_celsius, seconds)
