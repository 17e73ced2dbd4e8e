"""The lumped thermal network: C dT/dt = heat - G (T - air), solved exactly over each step.

Conductances are in units of the housing's to the air at rated speed, so heat is in kelvin of the housing's rise.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thermotor.domain.arrays import Doubles
from thermotor.simulation.scenario import Scenario

NODES = 17
(
    WINDING,
    FRAME_FAN_END,
    FRAME_DRIVE_END,
    DRIVE_SHIELD,
    DRIVE_BEARING,
    NON_DRIVE_SHIELD,
    NON_DRIVE_BEARING,
    COWL,
    BOX,
    COUPLING,
    DRIVEN_BEARING,
    DRIVEN_BODY,
    BASE,
    WALL,
    CLUTTER,
    TERMINAL_SPOT,
    WINDING_SPOT,
) = range(NODES)
#: The two halves of the housing.
FRAME = slice(FRAME_FAN_END, FRAME_DRIVE_END + 1)
#: 1 for a node in °C. A spot is instead a rise over the part that it is on.
IN_CELSIUS = (np.arange(NODES) < TERMINAL_SPOT).astype(np.float64)

#: Forced convection goes with about this power of the air's speed.
_AIR_EXPONENT = 0.7
#: Speed and blockage are rounded to this many steps, so that few networks need solving.
_SPEED_STEPS, _BLOCKAGE_STEPS = 50, 400


class Cooling(NamedTuple):
    """The fan's speed as a ratio of the rated one, and a blockage from 0 (clean) to 1 (no air, and smothered)."""

    speed: float = 1
    blockage: float = 0


class Network:
    """One machine's conductances and heat capacities. It holds no temperatures, so simulations can share it."""

    def __init__(self, scenario: Scenario) -> None:
        motor = scenario.motor
        self._cowl_exponent = scenario.fault_shapes.cowl_blockage_exponent
        self._links = np.zeros((NODES, NODES))
        self._still, self._forced = np.zeros((2, NODES))
        self._connect(scenario)

        driven_seconds = scenario.driven.time_constant_seconds if scenario.driven else 600
        wall_seconds = scenario.surroundings.wall_time_constant_seconds
        bearing_seconds = motor.bearing_time_constant_seconds
        own_seconds = {
            DRIVE_SHIELD: bearing_seconds / 2,
            NON_DRIVE_SHIELD: bearing_seconds / 2,
            DRIVE_BEARING: bearing_seconds / 2,
            NON_DRIVE_BEARING: bearing_seconds / 2,
            COWL: motor.cowl_time_constant_seconds * motor.cowl_share / motor.cowl_share_without_air,
            BOX: motor.time_constant_seconds / 4,
            COUPLING: bearing_seconds,
            DRIVEN_BEARING: bearing_seconds,
            DRIVEN_BODY: driven_seconds,
            BASE: motor.time_constant_seconds,
            WALL: wall_seconds,
            CLUTTER: wall_seconds / 6,
            TERMINAL_SPOT: bearing_seconds * 0.7,
            WINDING_SPOT: motor.time_constant_seconds / 4,
        }
        conductances = self.conductances(Cooling())
        self._capacities = np.zeros(NODES)
        for node, seconds in own_seconds.items():
            self._capacities[node] = seconds * conductances[node, node]
        # The housing's mean delay is the heat that the motor stores over the heat that flows through it.
        rises = np.linalg.solve(conductances, np.eye(NODES)[WINDING])
        stored = np.array([0.45, 0.275, 0.275]) * motor.time_constant_seconds * 0.9
        self._capacities[: FRAME.stop] = stored / rises[: FRAME.stop]
        self._modes = lru_cache(256)(self._find_modes)
        self._propagator = lru_cache(256)(self._find_propagator)

    def _connect(self, scenario: Scenario) -> None:
        motor = scenario.motor
        fan = motor.fan_cooling_share

        def link(one: int, other: int, conductance: float) -> None:
            self._links[[one, other], [one, other]] += conductance
            self._links[[one, other], [other, one]] -= conductance

        def cool(node: int, conductance: float, fan_share: float) -> None:
            self._still[node], self._forced[node] = conductance * (1 - fan_share), conductance * fan_share

        def attach(node: int, host: int, share: float, to_air: float, fan_share: float) -> float:
            cool(node, to_air, fan_share)
            conductance = to_air * share / (1 - share)
            link(node, host, conductance)
            return conductance

        for half, bias in ((FRAME_FAN_END, motor.fan_end_bias), (FRAME_DRIVE_END, -motor.fan_end_bias)):
            self._still[half], self._forced[half] = (1 - fan) / 2, fan * (1 + bias) / 2
            link(WINDING, half, 0.6 / (motor.winding_ratio - 1))
        link(FRAME_FAN_END, FRAME_DRIVE_END, 0.5)
        for shield, bearing, half, share, fan_share in (
            (DRIVE_SHIELD, DRIVE_BEARING, FRAME_DRIVE_END, motor.drive_end_share, 0.5 * fan),
            (NON_DRIVE_SHIELD, NON_DRIVE_BEARING, FRAME_FAN_END, motor.non_drive_end_share, fan),
        ):
            to_shield = attach(shield, half, share, 0.05, fan_share) + 0.05
            spread = motor.bearing_spread_share
            link(bearing, shield, to_shield * spread / (1 - spread))
            link(bearing, WINDING, 0.004)  # along the shaft, from the rotor
        attach(BOX, FRAME_DRIVE_END, motor.terminal_box_share, 0.04, 0.4 * fan)
        to_cowl = attach(COWL, FRAME_FAN_END, motor.cowl_share_without_air, 0.012, 0)
        self._forced[COWL] = to_cowl * (1 / motor.cowl_share - 1 / motor.cowl_share_without_air)
        attach(BASE, FRAME_DRIVE_END, 0.15, 0.15, 0)
        attach(COUPLING, DRIVE_BEARING, 0.45 if scenario.driven else 0.72, 0.012, 0.6)
        attach(DRIVEN_BEARING, DRIVEN_BODY, 0.4, 0.06, 0.2)
        if scenario.driven:
            link(COUPLING, DRIVEN_BEARING, 0.006)
            link(BASE, DRIVEN_BODY, 0.01)
        cool(DRIVEN_BODY, 1, 0.6)
        self._still[WALL:] = 1

    def _to_air(self, cooling: Cooling) -> Doubles:
        open_share = 1 - cooling.blockage
        forced = self._forced * cooling.speed**_AIR_EXPONENT
        still = self._still.copy()
        forced[:COWL] *= open_share
        forced[BOX] *= open_share
        forced[COWL] *= open_share ** (2 * self._cowl_exponent)
        # Dirt that thick insulates too, which lets a blockage be of any size.
        still[: BOX + 1] *= 1 - 0.9 * cooling.blockage**8
        to_air: Doubles = still + forced
        return to_air

    def conductances(self, cooling: Cooling) -> Doubles:
        """G, (nodes, nodes)."""
        return self._links + np.diag(self._to_air(cooling))

    def steady_rises(self, heat: Doubles, cooling: Cooling) -> Doubles:
        return np.linalg.solve(self.conductances(cooling), heat).astype(np.float64)

    def step(self, celsius: Doubles, heat: Doubles, cooling: Cooling, air_celsius: float, seconds: float) -> Doubles:
        """The nodes' temperatures after `seconds`, which may be infinite."""
        steps = round(cooling.speed * _SPEED_STEPS), round(cooling.blockage * _BLOCKAGE_STEPS)
        after: Doubles = self._propagator(steps, seconds) @ np.concatenate((celsius, heat, (air_celsius,)))
        return after

    def _find_modes(self, steps: tuple[int, int]) -> tuple[Doubles, Doubles, Doubles]:
        """Each mode's decay rate a second, and the maps from modes to nodes and back."""
        conductances = self.conductances(Cooling(steps[0] / _SPEED_STEPS, steps[1] / _BLOCKAGE_STEPS))
        root = np.sqrt(self._capacities)
        rates, vectors = np.linalg.eigh(conductances / np.outer(root, root))
        return rates, vectors / root[:, None], vectors.T * root

    def _find_propagator(self, steps: tuple[int, int], seconds: float) -> Doubles:
        rates, to_nodes, to_modes = self._modes(steps)
        kept = to_nodes * np.exp(-rates * seconds) @ to_modes
        gained = to_nodes * (-np.expm1(-rates * seconds) / rates) @ to_nodes.T
        propagator: Doubles = np.column_stack((kept, gained, IN_CELSIUS - kept @ IN_CELSIUS))
        return propagator
