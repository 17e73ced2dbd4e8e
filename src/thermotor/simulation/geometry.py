"""Where the parts are, and how the camera sees them.

The scene is the unknocked picture, 1 wide and 0.75 high whatever its pixels. The machine's own axes are in motor
lengths: along the shaft from the cowl's tip, and across it, towards the feet.
"""

import math
from typing import NamedTuple

import numpy as np

from thermotor.domain.arrays import Doubles
from thermotor.simulation.scenario import Knock, Layout, Scenario

SCENE_HEIGHT = 0.75
SCENE_TO_SHARES = np.diag([1, 1 / SCENE_HEIGHT, 1])

Polygon = tuple[tuple[float, float], ...]


class Box(NamedTuple):
    """A rectangle in the machine's axes."""

    start: float
    end: float
    top: float
    bottom: float

    def corners(self) -> Doubles:
        """(3, 4), homogeneous."""
        start, end, top, bottom = self
        return np.array([[start, end, end, start], [top, top, bottom, bottom], [1, 1, 1, 1]], np.float64)


def part_boxes(scenario: Scenario) -> dict[str, Box]:
    layout = scenario.layout
    radius = layout.diameter_ratio / 2
    start, end = layout.cowl_ratio + layout.non_drive_end_ratio, 1 - layout.drive_end_ratio
    box_start = start + layout.box_place_ratio * (end - start - layout.box_length_ratio)
    box_top = -0.65 * layout.box_height_ratio if layout.box_on_side else -radius - layout.box_height_ratio
    box_bottom = -box_top if layout.box_on_side else -radius
    length, coupling_radius = layout.coupling_length_ratio, layout.coupling_diameter_ratio / 2
    boxes = {
        "housing": Box(start, end, -radius, radius),
        "drive_end_bearing": Box(end, 1, -0.7 * radius, 0.7 * radius),
        "non_drive_end_bearing": Box(layout.cowl_ratio, start, -0.8 * radius, 0.8 * radius),
        "fan_cowl": Box(0, layout.cowl_ratio, -radius, radius),
        "terminal_box": Box(box_start, box_start + layout.box_length_ratio, box_top, box_bottom),
        "coupling": Box(1 + 0.2 * length, 1 + 0.85 * length, -coupling_radius, coupling_radius),
    }
    if scenario.driven:
        size = scenario.driven.size_ratio
        boxes["driven"] = Box(1 + length, 1 + length + size, -size / 2, size / 2)
    return boxes


def part_polygons(scenario: Scenario) -> dict[str, Polygon]:
    """In shares of the unknocked picture, and within it."""
    to_shares = SCENE_TO_SHARES @ machine_to_scene(scenario.layout)
    corners = {name: (to_shares @ box.corners())[:2].clip(0, 1) for name, box in part_boxes(scenario).items()}
    return {name: tuple((x, y) for x, y in each.T.tolist()) for name, each in corners.items()}


def machine_to_scene(layout: Layout) -> Doubles:
    x, y = layout.centre_ratio
    turn = _turn(layout.tilt_degrees + (90 if layout.vertical else 0), layout.length_ratio)
    mirror = np.diag([-1.0 if layout.mirrored else 1.0, 1, 1])
    return _shift(x, y * SCENE_HEIGHT) @ mirror @ turn @ _shift(-0.5, 0)


def knocked(knock: Knock) -> Doubles:
    """From the scene before a knock to the scene after it."""
    right, down = knock.shift_ratio
    to_middle = _shift(-0.5, -SCENE_HEIGHT / 2)
    return _shift(0.5 + right, (0.5 + down) * SCENE_HEIGHT) @ _turn(knock.degrees, knock.zoom) @ to_middle


def _shift(x: float, y: float) -> Doubles:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def _turn(degrees: float, scale: float) -> Doubles:
    cos, sin = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], np.float64)
