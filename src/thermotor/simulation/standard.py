"""The standard motor: one fixed motor in calm surroundings, which is stepped by the name of a condition."""

import math
from functools import cache, lru_cache

import numpy as np

from thermotor.domain.arrays import Doubles, Floats
from thermotor.simulation import network as nodes
from thermotor.simulation.chance import Chance
from thermotor.simulation.duty import RATED, STOPPED
from thermotor.simulation.heating import Heating
from thermotor.simulation.imager import Imager
from thermotor.simulation.network import Cooling, Network
from thermotor.simulation.scenario import FAULT_CONDITIONS, Scenario

STANDARD = Scenario()

#: The faults that `bundled:simulated` names have no size. Each settles at these rises in kelvin, which users' limits
#: rely on: housing, cowl, terminal box, drive-end shield, its bearing, coupling, winding spot.
FIXED_FAULT_RISES_KELVIN = {
    "bearing_hot": (29, 7, 23, 34, 52, 31, 0),
    "stator_short": (40, 9, 34, 29, 30, 18.5, 24),
    "fan_failure": (56, 35, 45, 47, 47, 30, 0),
    "locked_rotor": (80, 28, 64, 66, 66, 57, 0),
}


class SimulatedMotor:
    """The standard motor, and a camera on it."""

    def __init__(
        self, size: tuple[int, int] = (320, 240), *, condition: str = "stopped", seed: int = 0, kelvin: float = 10
    ) -> None:
        """Starts at the steady heat of `condition`. `size` is the picture's width and height."""
        self.ambient_celsius = STANDARD.surroundings.air_celsius
        self._imager, self._noise, self._pictures = _imager(size), Chance(seed, "noise"), 0
        self._rises: Doubles = np.zeros(nodes.NODES)
        self.run(condition, math.inf, kelvin=kelvin)

    def run(
        self, condition: str, seconds: float, *, time_constant_seconds: float = 600, load: float = 1, kelvin: float = 10
    ) -> None:
        """Let time pass.

        `time_constant_seconds` is the housing's, and the others keep their ratios to it. `load` scales the heat that
        the condition would settle at. `kelvin` is the size of a fault that has one.
        """
        heat, cooling = _heat_and_cooling(condition, kelvin)
        own_seconds = seconds * STANDARD.motor.time_constant_seconds / time_constant_seconds
        self._rises = _network().step(self._rises, heat * load, cooling, 0, own_seconds)

    def picture(self) -> Floats:
        """(height, width) in °C, with sensor noise."""
        self._pictures += 1
        return self._imager.picture(self._rises, self.ambient_celsius, 0, self._noise.share(self._pictures))


@cache
def _network() -> Network:
    return Network(STANDARD)


@cache
def _heating() -> Heating:
    return Heating(STANDARD, _network(), RATED)


@lru_cache(8)
def _imager(size: tuple[int, int]) -> Imager:
    return Imager(STANDARD, size)


@lru_cache(64)
def _heat_and_cooling(condition: str, kelvin: float) -> tuple[Doubles, Cooling]:
    if condition in FIXED_FAULT_RISES_KELVIN:
        return _network().conductances(Cooling()) @ _fixed_rises(condition), Cooling()
    faults = {name: kelvin for name in FAULT_CONDITIONS if name == condition}
    if not faults and condition not in {"stopped", "healthy"}:
        raise ValueError(f"the standard motor has no condition {condition!r}")
    heating = _heating()
    point = heating.loaded(STOPPED if condition == "stopped" else RATED, faults)
    return heating.heat(point, faults, 0), heating.cooling(point, faults)


def _fixed_rises(condition: str) -> Doubles:
    housing, *others = FIXED_FAULT_RISES_KELVIN[condition]
    rises = _network().steady_rises(*_heat_and_cooling("healthy", 0)) * (housing / STANDARD.motor.rated_rise_kelvin)
    rises[[nodes.COWL, nodes.BOX, nodes.DRIVE_SHIELD, nodes.DRIVE_BEARING, nodes.COUPLING, nodes.WINDING_SPOT]] = others
    return rises
