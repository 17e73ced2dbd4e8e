"""A drawn motor. Its parts warm and cool exponentially, and each fault heats them in its own way.

The numbers are plausible, not measured: this is for demonstrations and tests.
"""

import math
from functools import cache

import cv2
import numpy as np

from thermotor.domain.arrays import Floats

NOISE_KELVIN = 0.08

#: Steady rise over ambient in kelvin: frame, fan cowl, drive end, shaft, bearing spot, winding spot.
RISES_KELVIN = {
    "stopped": (0, 0, 0, 0, 0, 0),
    "healthy": (25, 6, 20, 16, 0, 0),
    "bearing_hot": (29, 7, 30, 34, 22, 0),
    "stator_short": (40, 9, 29, 20, 0, 24),
    "fan_failure": (56, 36, 47, 33, 0, 0),
    "locked_rotor": (80, 30, 66, 62, 0, 0),
}

_DRAWING_SIZE = (640, 480)


class SimulatedMotor:
    def __init__(self, size: tuple[int, int] = (320, 240), *, condition: str = "stopped", seed: int = 0) -> None:
        """Starts at the steady heat of `condition`. `size` is the picture's width and height."""
        self.ambient_celsius = 23.0
        self._size = size
        self._rises = np.array(RISES_KELVIN[condition], np.float32)
        self._rng = np.random.default_rng(seed)

    def run(self, condition: str, seconds: float, *, time_constant_seconds: float = 600, load: float = 1) -> None:
        """Let time pass. `load` scales the heat that the condition would settle at."""
        target = np.array(RISES_KELVIN[condition], np.float32) * np.float32(load)
        self._rises = target + (self._rises - target) * np.float32(math.exp(-seconds / time_constant_seconds))

    def picture(self) -> Floats:
        """(height, width) in °C, with sensor noise."""
        parts, noise = _parts(self._size), _noise(self._size)
        pixels = parts.shape[1]
        field: Floats = self._rises @ parts
        field += noise[self._rng.integers(pixels) :][:pixels]
        field += np.float32(self.ambient_celsius)
        return field.reshape(self._size[::-1])


@cache
def _noise(size: tuple[int, int]) -> Floats:
    """Twice a frame's worth, of which each frame takes a random window."""
    return np.random.default_rng(0).standard_normal(2 * size[0] * size[1], np.float32) * np.float32(NOISE_KELVIN)


@cache
def _parts(size: tuple[int, int]) -> Floats:
    """(parts, pixels): how much of each part's rise shows at each pixel."""
    width, height = _DRAWING_SIZE
    frame, cowl, drive_end, shaft = np.zeros((4, height, width), np.float32)
    y, x = np.mgrid[:height, :width].astype(np.float32)

    frame[150:330, 210:400] = 1
    frame[112:150, 270:350] = 0.8  # terminal box
    frame[330:358, 225:265] = frame[330:358, 345:385] = 0.7  # feet
    frame[150:330] *= 0.93 + 0.07 * np.cos(y[150:330] * math.tau / 20)  # cooling fins
    frame *= 1 - 0.12 * ((x - 310) / 100) ** 2
    frame[358:] = 0.12 * np.exp(-(((x[358:] - 305) / 130) ** 2) - (y[358:] - 358) / 50)  # warmed bench

    cv2.ellipse(cowl, (210, 240), (85, 92), 0, 90, 270, [1], cv2.FILLED)
    cowl *= (x < 210) * (0.6 + 0.4 * (x - 125) / 85)
    drive_end[170:310, 400:440] = 1
    drive_end[135:345, 440:456] = 0.85  # flange
    shaft[228:252, 456:540] = 1 - (x[228:252, 456:540] - 456) / 250

    def spot(centre_x: float, centre_y: float, radius: float) -> Floats:
        glow: Floats = np.exp(-((x - centre_x) ** 2 + (y - centre_y) ** 2) / (2 * radius**2))
        return glow * (frame + drive_end > 0.5)

    parts = (frame, cowl, drive_end, shaft, spot(435, 240, 30), spot(290, 205, 38))
    scaled = [cv2.resize(cv2.GaussianBlur(part, (0, 0), 2), size, interpolation=cv2.INTER_AREA) for part in parts]
    return np.array(scaled, np.float32).reshape(len(parts), -1)
