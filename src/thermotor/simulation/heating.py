"""The heat that goes into each node, from healthy losses and from faults of a size in kelvin."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from thermotor.domain.arrays import Doubles
from thermotor.simulation import network as nodes
from thermotor.simulation.chance import Chance
from thermotor.simulation.duty import RATED, OperatingPoint
from thermotor.simulation.network import Cooling, Network
from thermotor.simulation.scenario import HOUR_SECONDS, FaultCondition, Scenario

#: The size in kelvin of each fault that is present.
FaultSizes = Mapping[FaultCondition, float]

#: A fault's heat goes with speed to a power, times a share that follows the load's square and a rest that does not.
_SPEED_POWER_AND_LOAD_SHARE: dict[FaultCondition, tuple[float, float]] = {
    "bearing_drive_end": (1, 0.2),
    "bearing_non_drive_end": (1, 0.1),
    "misalignment": (1, 0.35),
    "terminal_hot": (0, 1),
    "winding_hot_spot": (0, 0.6),
    "unbalance": (0, 0.5),
}
_BLOCKAGES = np.linspace(0, 1, 41)


class Heating:
    """One machine's sources of heat."""

    def __init__(self, scenario: Scenario, network: Network, usual: OperatingPoint) -> None:
        self._scenario, self._network, self._usual = scenario, network, usual
        self._supply, self._drive_grease, self._non_drive_grease, self._process, self._batch = (
            Chance(scenario.seed, name) for name in ("supply", "drive grease", "non-drive grease", "process", "batch")
        )
        motor = scenario.motor
        response = np.linalg.inv(network.conductances(Cooling()))
        #: The heat that warms each node by one kelvin at rated speed.
        self._per_kelvin: list[float] = (1 / response.diagonal()).tolist()
        to_housing = response[nodes.FRAME].mean(axis=0)
        friction_kelvin = sum(
            to_housing[node] * self._per_kelvin[node] * kelvin
            for node, kelvin in (
                (nodes.DRIVE_BEARING, motor.drive_end_friction_kelvin),
                (nodes.NON_DRIVE_BEARING, motor.non_drive_end_friction_kelvin),
            )
        )
        self._rated_loss = float((motor.rated_rise_kelvin - friction_kelvin) / to_housing[nodes.WINDING])

    def loaded(self, point: OperatingPoint, faults: FaultSizes) -> OperatingPoint:
        """The operating point, with the load that an overload takes."""
        if not point.speed or "overload" not in faults:
            return point
        return OperatingPoint(math.sqrt(1 + faults["overload"] / self._copper_rise_kelvin), point.speed)

    def cooling(self, point: OperatingPoint, faults: FaultSizes) -> Cooling:
        if "cooling_blocked" not in faults:
            return Cooling(point.speed)
        return Cooling(point.speed, float(np.interp(faults["cooling_blocked"], self._blocked_kelvin, _BLOCKAGES)))

    def heat(self, point: OperatingPoint, faults: FaultSizes, seconds: float) -> Doubles:
        heat = self._healthy_heat(point, seconds / HOUR_SECONDS)
        if driven := self._scenario.driven:
            periods = seconds / driven.wander_seconds
            wander = 0.75 * self._process.wander(periods) + 0.25 * self._batch.wander(5 * periods)
            kelvin = driven.rise_kelvin * (1 - driven.load_share * (1 - point.load)) + driven.wander_kelvin * wander
            # With no flow the body keeps 0.4 of its conductance to the room.
            share = 0.4 + 0.6 * point.speed if point.speed else 0.4 * driven.standby_share
            heat[nodes.DRIVEN_BODY] = kelvin * share
            heat[nodes.DRIVEN_BEARING] = driven.friction_kelvin * point.speed * self._per_kelvin[nodes.DRIVEN_BEARING]
        if point.speed:
            for condition, kelvin in faults.items():
                if condition in _SPEED_POWER_AND_LOAD_SHARE:
                    heat += self._fault_heat[condition] * (kelvin * _strength(condition, point))
        return heat

    def _healthy_heat(self, point: OperatingPoint, hours: float | None) -> Doubles:
        """The motor's own losses. With no time, they do not wander."""
        heat = np.zeros(nodes.NODES)
        if not point.speed:
            return heat
        motor, (load, speed) = self._scenario.motor, point
        supply = drive = non_drive = 1.0
        if hours is not None:
            supply += motor.loss_wander_ratio * self._supply.wander(hours / 3)
            drive += motor.friction_wander_ratio * self._drive_grease.wander(hours / 7)
            non_drive += motor.friction_wander_ratio * self._non_drive_grease.wander(hours / 9)
        iron = motor.iron_loss_share
        heat[nodes.WINDING] = self._rated_loss * supply * ((1 - iron) * load**2 + iron * speed**1.5)
        for node, kelvin in (
            (nodes.DRIVE_BEARING, motor.drive_end_friction_kelvin * drive * speed),
            (nodes.NON_DRIVE_BEARING, motor.non_drive_end_friction_kelvin * non_drive * speed),
            (nodes.COUPLING, motor.coupling_friction_kelvin * load * speed),
            (nodes.TERMINAL_SPOT, motor.terminal_kelvin * load**2),
        ):
            heat[node] = kelvin * self._per_kelvin[node]
        return heat

    @cached_property
    def _copper_rise_kelvin(self) -> float:
        """The part of the housing's rise at rated load that goes with the load's square."""
        heat = self._healthy_heat(RATED, None) - self._healthy_heat(OperatingPoint(0, 1), None)
        return float(self._network.steady_rises(heat, Cooling(self._usual.speed))[nodes.FRAME].mean())

    @cached_property
    def _blocked_kelvin(self) -> Doubles:
        """The size of each of `_BLOCKAGES`."""
        heat = self._healthy_heat(self._usual, None)
        rises = [self._network.steady_rises(heat, Cooling(self._usual.speed, blockage)) for blockage in _BLOCKAGES]
        return np.array([_hottest_surface(each - rises[0]) for each in rises])

    @cached_property
    def _fault_heat(self) -> dict[FaultCondition, Doubles]:
        """Each fault's heat for one kelvin, at a strength of 1."""
        shapes, unit = self._scenario.fault_shapes, np.diag(self._per_kelvin)
        cooling = Cooling(self._usual.speed)
        whole = unit[nodes.WINDING] / self._network.steady_rises(unit[nodes.WINDING], cooling)[nodes.FRAME].mean()
        misaligned = unit[[nodes.DRIVE_BEARING, nodes.COUPLING, nodes.DRIVEN_BEARING]]
        box, housing = shapes.terminal_spread_share, shapes.winding_spread_share
        patterns: dict[FaultCondition, Doubles] = {
            "bearing_drive_end": unit[nodes.DRIVE_BEARING],
            "bearing_non_drive_end": unit[nodes.NON_DRIVE_BEARING],
            "misalignment": np.array(shapes.misalignment_ratios) @ misaligned,
            "terminal_hot": (1 - box) * unit[nodes.TERMINAL_SPOT] + box * unit[nodes.BOX],
            "winding_hot_spot": (1 - housing) * unit[nodes.WINDING_SPOT] + housing * whole,
            "unbalance": whole,
        }
        return {
            name: heat / _hottest_surface(self._network.steady_rises(heat * _strength(name, self._usual), cooling))
            for name, heat in patterns.items()
        }


def _strength(condition: FaultCondition, point: OperatingPoint) -> float:
    power, load_share = _SPEED_POWER_AND_LOAD_SHARE[condition]
    return math.pow(point.speed, power) * (1 - load_share + load_share * point.load**2)


def _hottest_surface(rises: Doubles) -> float:
    """The winding is out of sight, and a spot adds to the part that it is on."""
    terminal = rises[nodes.BOX] + rises[nodes.TERMINAL_SPOT]
    hot_spot = rises[nodes.FRAME].mean() + rises[nodes.WINDING_SPOT]
    return float(max(rises[nodes.WINDING + 1 : nodes.WALL].max(), terminal, hot_spot))
