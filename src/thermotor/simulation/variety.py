"""Random plants. The ranges are meant to be wide and plausible: none is measured."""

import math
from dataclasses import replace
from random import Random

from thermotor.simulation.geometry import SCENE_HEIGHT
from thermotor.simulation.scenario import (
    DUTY_KINDS,
    HOUR_SECONDS,
    Camera,
    Driven,
    Duty,
    FaultShapes,
    Layout,
    Motor,
    Scenario,
    Spot,
    Surroundings,
)


def random_scenario(seed: int) -> Scenario:
    """A healthy plant with sun, people, pipes and a drifting camera, which is never knocked."""
    rng = Random(seed)
    motor, driven, layout = _motor(rng), _driven(rng), _layout(rng)
    duty, surroundings, camera = _duty(rng), _surroundings(rng), _camera(rng)
    return Scenario(seed, motor, driven, layout, duty, surroundings, camera, _fault_shapes(rng, layout))


def _log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _motor(rng: Random) -> Motor:
    cowl_share = rng.uniform(0.04, 0.28)
    return Motor(
        rated_rise_kelvin=rng.uniform(20, 60),
        time_constant_seconds=60 * _log_uniform(rng, 15, 70),
        winding_ratio=rng.uniform(1.4, 2.1),
        iron_loss_share=rng.uniform(0.18, 0.42),
        fan_cooling_share=rng.uniform(0.45, 0.8),
        fan_end_bias=rng.uniform(0, 0.6),
        drive_end_share=rng.uniform(0.55, 0.9),
        non_drive_end_share=rng.uniform(0.35, 0.8),
        terminal_box_share=rng.uniform(0.35, 0.85),
        cowl_share=cowl_share,
        cowl_share_without_air=rng.uniform(cowl_share + 0.12, 0.75),
        drive_end_friction_kelvin=rng.uniform(1, 10),
        non_drive_end_friction_kelvin=rng.uniform(0.5, 6),
        coupling_friction_kelvin=rng.uniform(0, 4),
        terminal_kelvin=rng.uniform(0, 1.5),
        bearing_time_constant_seconds=60 * rng.uniform(3, 14),
        cowl_time_constant_seconds=60 * rng.uniform(3, 15),
        bearing_spread_share=rng.uniform(0.25, 0.7),
        friction_wander_ratio=rng.uniform(0.03, 0.25),
        loss_wander_ratio=rng.uniform(0.005, 0.04),
    )


def _driven(rng: Random) -> Driven:
    driven = rng.choice(
        [
            Driven("cold_pump", rng.uniform(-12, 3), rng.uniform(1, 4)),
            Driven("hot_pump", rng.uniform(15, 65), rng.uniform(3, 12), standby_share=rng.choice([0, rng.random()])),
            Driven("fan", rng.uniform(0, 15), rng.uniform(1, 5), load_share=0.3),
            Driven("gearbox", rng.uniform(18, 50), rng.uniform(1, 5), load_share=rng.uniform(0.3, 0.7)),
        ]
    )
    return replace(
        driven,
        wander_seconds=HOUR_SECONDS * _log_uniform(rng, 1.5, 16),
        friction_kelvin=rng.uniform(3, 16),
        time_constant_seconds=60 * (rng.uniform(25, 70) if driven.kind == "gearbox" else rng.uniform(4, 25)),
        size_ratio=rng.uniform(0.45, 0.8),
    )


def _layout(rng: Random) -> Layout:
    vertical, mirrored = rng.random() < 0.25, rng.random() < 0.5
    diameter, coupling, box_height = rng.uniform(0.42, 0.66), rng.uniform(0.16, 0.3), rng.uniform(0.11, 0.2)
    # The motor, the coupling and the driven machine's bearing are in view. The rest may be cut off.
    along, across = (SCENE_HEIGHT, 1.0) if vertical else (1.0, SCENE_HEIGHT)
    margin, beyond_middle = 0.03, 0.5 + coupling + 0.15
    length = rng.uniform(0.25, min(0.67, (along - 2 * margin) / (0.5 + beyond_middle)))
    along_ratio = rng.uniform(margin + 0.5 * length, along - margin - beyond_middle * length) / along
    reach = margin + (diameter / 2 + box_height + 0.03) * length
    across_ratio = rng.uniform(min(reach, across / 2), max(across - reach, across / 2)) / across
    x, y = (across_ratio, along_ratio) if vertical else (along_ratio, across_ratio)
    return Layout(
        centre_ratio=(1 - x if mirrored else x, y),
        length_ratio=length,
        mirrored=mirrored,
        vertical=vertical,
        tilt_degrees=rng.uniform(-5, 5),
        diameter_ratio=diameter,
        cowl_ratio=rng.uniform(0.14, 0.27),
        non_drive_end_ratio=rng.uniform(0.05, 0.12),
        drive_end_ratio=rng.uniform(0.07, 0.17),
        bearing_width_ratio=_log_uniform(rng, 0.12, 0.5),
        coupling_length_ratio=coupling,
        coupling_diameter_ratio=rng.uniform(0.13, 0.3),
        box_on_side=rng.random() < 0.4,
        box_place_ratio=rng.uniform(0.05, 0.95),
        box_length_ratio=rng.uniform(0.16, 0.3),
        box_height_ratio=box_height,
        fins=rng.randint(6, 16),
        fin_depth_ratio=rng.uniform(0.02, 0.2),
        end_fall_ratio=rng.uniform(0, 0.18),
        patchiness_ratio=rng.uniform(0.02, 0.16),
        nameplate=rng.random() < 0.4,
    )


def _duty(rng: Random) -> Duty:
    load_percent = rng.uniform(55, 90)
    return Duty(
        kind=rng.choice(DUTY_KINDS),
        load_percent=load_percent,
        swing_percent=rng.uniform(10, min(35, 105 - load_percent)),
        ripple_percent=rng.uniform(0.5, 4),
        period_seconds=HOUR_SECONDS * _log_uniform(rng, 0.5, 5),
        running_share=rng.uniform(0.4, 0.78),
        shift_hours=(rng.uniform(5, 8), rng.uniform(15, 23)),
        weekends_off=rng.random() < 0.4,
        lowest_speed_percent=rng.uniform(35, 70),
    )


def _surroundings(rng: Random) -> Surroundings:
    first_hour = rng.uniform(7, 14)
    return Surroundings(
        air_celsius=rng.uniform(12, 28),
        daily_swing_kelvin=rng.uniform(1, 6),
        seasonal_swing_kelvin=rng.uniform(2, 10),
        weather_kelvin=rng.uniform(0.5, 4),
        first_day=rng.uniform(0, 365),
        wall_time_constant_seconds=HOUR_SECONDS * _log_uniform(rng, 1, 8),
        clutter_kelvin=rng.uniform(0.3, 3),
        sun_kelvin=rng.uniform(2, 10),
        sun_hours=(first_hour, first_hour + rng.uniform(2, 5)),
        sun_width_ratio=rng.uniform(0.12, 0.45),
        cloudy_share=rng.uniform(0.1, 0.6),
        pipes_kelvin=tuple(
            rng.uniform(-10, -3) if rng.random() < 0.2 else rng.uniform(8, 55) for _ in range(rng.randint(1, 2))
        ),
        people_per_day=_log_uniform(rng, 3, 30),
        longest_visit_seconds=rng.uniform(60, 300),
    )


def _camera(rng: Random) -> Camera:
    return Camera(
        noise_kelvin=_log_uniform(rng, 0.04, 0.2),
        fixed_pattern_kelvin=rng.uniform(0.02, 0.2),
        drift_kelvin=rng.uniform(0.2, 2),
        shutter_kelvin=rng.uniform(-0.6, 0.6),
        shutter_seconds=rng.uniform(90, 600),
        blur_ratio=rng.uniform(0.002, 0.006),
        creep_ratio_per_day=(rng.uniform(-1e-4, 1e-4), rng.uniform(-2e-4, 1e-4)),
    )


def _fault_shapes(rng: Random, layout: Layout) -> FaultShapes:
    def spot(smallest: float, largest: float) -> Spot:
        size, stretch = _log_uniform(rng, smallest, largest), _log_uniform(rng, 0.75, 1.33)
        return Spot(rng.uniform(0.2, 0.8), rng.uniform(0.2, 0.8), size * stretch, size / stretch)

    winding = spot(0.08, 0.3)
    if layout.box_on_side:
        # Beside the box, and not hidden behind it.
        off_axis = rng.uniform(0.65 * layout.box_height_ratio / layout.diameter_ratio + 0.06, 0.42)
        winding = replace(winding, across_ratio=0.5 + rng.choice((-1, 1)) * off_axis)
    return FaultShapes(
        terminal=spot(0.16, 0.5),
        terminal_spread_share=rng.uniform(0.08, 0.45),
        winding=winding,
        winding_spread_share=rng.uniform(0.05, 0.4),
        misalignment_ratios=(rng.uniform(0.3, 1), rng.uniform(0.5, 1.2), rng.uniform(0.3, 1)),
        cowl_blockage_exponent=_log_uniform(rng, 0.4, 2),
    )
