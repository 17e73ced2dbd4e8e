"""Random plants with every disturbance switched off."""

from dataclasses import replace

import cv2
import numpy as np

from thermotor.simulation.scenario import Camera, Duty, Surroundings
from thermotor.simulation.variety import random_scenario

AIR_CELSIUS = Surroundings().air_celsius


def calm(seed, **changes):
    scenario = random_scenario(seed)
    motor = replace(scenario.motor, friction_wander_ratio=0, loss_wander_ratio=0)
    driven = replace(scenario.driven, wander_kelvin=0)
    quiet = {"duty": Duty(load_percent=75), "surroundings": Surroundings(), "camera": Camera(noise_kelvin=0)}
    return replace(scenario, motor=motor, driven=driven, **quiet | changes)


def inside(polygon, picture):
    mask = np.zeros(picture.shape, np.uint8)
    corners = (np.array(polygon) * picture.shape[::-1] - 0.5) * 16
    return cv2.fillPoly(mask, [corners.round().astype(np.int32)], 1, shift=4).astype(bool)


def follow(simulation, read, steps, seconds=60):
    values = []
    for _ in range(steps):
        simulation.advance(seconds)
        values.append(read(simulation))
    return np.array(values)
