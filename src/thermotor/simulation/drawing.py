"""The machine, drawn from the side: where each node of the thermal network shows."""

import math

import numpy as np

from thermotor.domain.arrays import Doubles, Floats
from thermotor.simulation import network as nodes
from thermotor.simulation.canvas import Canvas, Window, bell, patches, window_of
from thermotor.simulation.geometry import Box, machine_to_scene, part_boxes
from thermotor.simulation.scenario import Driven, Layout, Scenario, Spot

_FEET = 0.085
_BASE = 0.09


def draw_machine(scenario: Scenario, scene_to_pixels: Doubles, picture: Window, blur_pixels: float) -> Canvas:
    """A layer for each node, over the window that the machine fills."""
    layout, boxes = scenario.layout, part_boxes(scenario)
    radius = layout.diameter_ratio / 2
    end = boxes["driven"].end if scenario.driven else 1 + layout.coupling_length_ratio
    reach = 0.7 * scenario.driven.size_ratio if scenario.driven else 0
    top = min(boxes["terminal_box"].top, -1.2 * radius, -reach)
    bounds = Box(0, end, top, max(radius + _FEET + _BASE, reach))
    to_pixels = scene_to_pixels @ machine_to_scene(layout)
    canvas = Canvas(nodes.NODES, window_of(bounds, to_pixels, picture, 1 + 3 * blur_pixels), to_pixels)
    rng = np.random.default_rng([scenario.seed, 1])
    uneven = 1 - layout.patchiness_ratio * (1 + patches(canvas, rng, 0.5)) / 2

    _draw_mounting(canvas, layout, boxes["housing"], end)
    shaft = Box(0.98, 1 + layout.coupling_length_ratio, -0.036, 0.036)
    near_bearing = bell(canvas.x - 1, 0.04)
    canvas.paint(shaft, {nodes.DRIVE_BEARING: 0.8 * near_bearing, nodes.COUPLING: 0.8 * (1 - near_bearing)})
    canvas.paint(boxes["coupling"], {nodes.COUPLING: uneven}, 0.25)
    if scenario.driven:
        _draw_driven(canvas, scenario.driven, boxes["driven"], uneven)
    _draw_ends(canvas, layout, boxes, uneven)
    _draw_housing(canvas, scenario, boxes["housing"], uneven)
    if layout.nameplate:
        # Bare metal mostly reflects the room. The plate keeps clear of the winding's spot.
        start = boxes["housing"].start + rng.uniform(0.02, 0.25)
        top = (0.35 if scenario.fault_shapes.winding.across_ratio < 0.5 else -0.65) * radius
        plate = Box(start, start + 0.12, top, top + 0.3 * radius)
        canvas.paint(plate, {nodes.FRAME_FAN_END: rng.uniform(0.25, 0.6), nodes.WALL: 0.4})
    box = boxes["terminal_box"]
    terminal = _blob(canvas, box, scenario.fault_shapes.terminal)
    canvas.paint(box, {nodes.BOX: uneven, nodes.TERMINAL_SPOT: terminal}, 0.2)
    canvas.blur(blur_pixels)
    return canvas


def _draw_mounting(canvas: Canvas, layout: Layout, housing: Box, end: float) -> None:
    radius = housing.bottom
    if layout.vertical:
        stool_end = 1.05 + layout.coupling_length_ratio
        for top in (-0.85 * radius, 0.65 * radius):
            canvas.paint(Box(0.97, stool_end, top, top + 0.2 * radius), {nodes.BASE: 0.7, nodes.DRIVE_SHIELD: 0.3})
        return
    floor = radius + _FEET
    under_motor = 0.35 + 0.65 * bell(canvas.x - (housing.start + housing.end) / 2, 0.3)
    canvas.paint(Box(0.1, end, floor, floor + _BASE), {nodes.BASE: under_motor})
    for start, half in ((housing.start + 0.045, nodes.FRAME_FAN_END), (housing.end - 0.165, nodes.FRAME_DRIVE_END)):
        canvas.paint(Box(start, start + 0.12, radius - 0.02, floor), {half: 0.6, nodes.BASE: 0.4})


def _draw_ends(canvas: Canvas, layout: Layout, boxes: dict[str, Box], uneven: Floats) -> None:
    housing, radius = boxes["housing"], layout.diameter_ratio / 2
    on_axis = bell(canvas.y, layout.bearing_width_ratio * layout.diameter_ratio)
    drive_end = on_axis * bell(canvas.x - (1 - 0.35 * layout.drive_end_ratio), 0.6 * layout.drive_end_ratio)
    shares = {nodes.DRIVE_BEARING: drive_end, nodes.DRIVE_SHIELD: (1 - drive_end) * uneven}
    canvas.paint(Box(housing.end - 0.1, 1, -0.8 * radius, 0.8 * radius), shares, 0.3)

    # The cowl hides most of the bearing behind it, and takes up some of its heat.
    cowl = boxes["fan_cowl"]
    towards_housing = np.clip(canvas.x / cowl.end, 0, 1)
    behind = 0.25 * on_axis * towards_housing**3
    shares = {nodes.COWL: (0.65 + 0.35 * towards_housing) * (1 - behind) * uneven, nodes.NON_DRIVE_BEARING: behind}
    canvas.paint(Box(0, cowl.end + 0.2, -1.03 * radius, 1.03 * radius), shares, 0.6)
    shares = {nodes.NON_DRIVE_BEARING: on_axis, nodes.NON_DRIVE_SHIELD: (1 - on_axis) * uneven}
    canvas.paint(Box(cowl.end, housing.start + 0.1, -radius, radius), shares)


def _draw_housing(canvas: Canvas, scenario: Scenario, housing: Box, uneven: Floats) -> None:
    layout = scenario.layout
    along = np.clip((canvas.x - housing.start) / (housing.end - housing.start), 0, 1)
    pitch = layout.diameter_ratio / layout.fins
    # Fins finer than the pixels average out.
    contrast = math.exp(-2 * (canvas.pixel / pitch) ** 2)
    fins = 1 - layout.fin_depth_ratio / 2 * (1 - contrast * np.cos(canvas.y * (math.tau / pitch)))
    surface = fins * uneven * (1 - layout.end_fall_ratio * (2 * along - 1) ** 2)
    fan_end, drive_end = 0.35 * bell(along, 0.1), 0.35 * bell(1 - along, 0.1)
    frame = surface * (1 - fan_end - drive_end)
    shares = {
        nodes.FRAME_FAN_END: frame * (1 - along),
        nodes.FRAME_DRIVE_END: frame * along,
        nodes.NON_DRIVE_SHIELD: surface * fan_end,
        nodes.DRIVE_SHIELD: surface * drive_end,
        nodes.WINDING_SPOT: fins * _blob(canvas, housing, scenario.fault_shapes.winding),
    }
    canvas.paint(housing, shares, 0.08)


def _draw_driven(canvas: Canvas, driven: Driven, box: Box, uneven: Floats) -> None:
    size, start = driven.size_ratio, box.start
    bearing = bell(canvas.x - start, 0.3 * size)
    shares = {nodes.DRIVEN_BEARING: bearing, nodes.DRIVEN_BODY: (1 - bearing) * uneven}
    canvas.paint(Box(start, start + 0.6 * size, -0.17 * size, 0.17 * size), shares, 0.3)
    body = {nodes.DRIVEN_BODY: uneven}
    match driven.kind:
        case "gearbox":
            canvas.paint(box._replace(start=start + 0.18 * size), body, 0.2)
        case "fan":
            canvas.paint(Box(start + 0.4 * size, box.end, -0.7 * size, 0.7 * size), body, 0.15)
        case "cold_pump" | "hot_pump":
            canvas.paint(Box(start + 0.52 * size, start + 0.72 * size, -0.7 * size, 0), body)
            canvas.paint(Box(start + 0.6 * size, box.end, -0.15 * size, 0.15 * size), body)
            canvas.paint(box._replace(start=start + 0.4 * size, end=start + 0.84 * size), body, 0.9)


def _blob(canvas: Canvas, part: Box, spot: Spot) -> Floats:
    length, width = part.end - part.start, part.bottom - part.top
    along = bell(canvas.x - (part.start + spot.along_ratio * length), spot.length_ratio * length)
    return along * bell(canvas.y - (part.top + spot.across_ratio * width), spot.width_ratio * width)
