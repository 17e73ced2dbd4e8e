"""From the network's temperatures to the camera's picture."""

from functools import lru_cache

import cv2
import numpy as np

from thermotor.domain.arrays import Doubles, Floats
from thermotor.simulation import network as nodes
from thermotor.simulation import room as layers
from thermotor.simulation.canvas import patches
from thermotor.simulation.chance import Chance
from thermotor.simulation.drawing import draw_machine
from thermotor.simulation.geometry import SCENE_TO_SHARES, knocked
from thermotor.simulation.room import Room
from thermotor.simulation.scenario import DAY_SECONDS, HOUR_SECONDS, Knock, Scenario

#: Creep moves the view in steps of this share of the picture, since each step means drawing the scene again.
_CREEP_STEP_RATIO = 0.0005
#: A larger picture is enlarged from a drawing of this side, which bounds the layers' memory.
_LARGEST_DRAWING_PIXELS = 640


class View:
    """The scene's layers, as seen from one position of the camera."""

    def __init__(self, scenario: Scenario, size: tuple[int, int], moves: tuple[Knock, ...]) -> None:
        width, height = size
        to_pixels = np.diag([width, height, 1.0]) @ SCENE_TO_SHARES
        for move in reversed(moves):
            to_pixels = to_pixels @ knocked(move)
        picture, blur_pixels = (slice(0, height), slice(0, width)), scenario.camera.blur_ratio * width
        machine = draw_machine(scenario, to_pixels, picture, blur_pixels)
        background, self.sunlit = Room(scenario.surroundings, scenario.seed).draw_background(to_pixels, picture)
        background.blur(blur_pixels)
        background.layers[:, *machine.window] *= 1 - machine.cover
        rng = np.random.default_rng([scenario.seed, 4])
        # Metal that the fan cools takes less of the sun's heat than the wall does.
        self.sunlit[machine.window] *= 1 - machine.cover * (rng.uniform(0.1, 0.4) + 0.1 * patches(machine, rng, 0.6))
        if kelvin := scenario.camera.fixed_pattern_kelvin:
            background.layers[layers.FIXED] += kelvin * _fixed_pattern(size, rng)
        self.scene_x: Floats = background.x[height // 2].copy()
        self._shape, self._window, self._window_shape = (height, width), machine.window, machine.cover.shape
        self._background = background.layers.reshape(len(background.layers), -1)
        self._shown = np.flatnonzero(machine.layers.any(axis=(1, 2)))
        self._machine = machine.layers[self._shown].reshape(len(self._shown), machine.cover.size)

    def rises(self, node_rises: Doubles, pipe_rises: list[float]) -> Floats:
        """(height, width), in kelvin over the air."""
        weights = np.array([1, node_rises[nodes.WALL], node_rises[nodes.CLUTTER], *pipe_rises], np.float32)
        field: Floats = (weights @ self._background).reshape(self._shape)
        field[self._window] += (node_rises[self._shown].astype(np.float32) @ self._machine).reshape(self._window_shape)
        return field


class Imager:
    """A scenario's camera. A picture depends only on the arguments, so simulations can share it."""

    def __init__(self, scenario: Scenario, size: tuple[int, int], noise_seed: int) -> None:
        self._scenario, self._size = scenario, size
        self._drawing_size = min(size[0], _LARGEST_DRAWING_PIXELS), min(size[1], _LARGEST_DRAWING_PIXELS)
        self._room = Room(scenario.surroundings, scenario.seed)
        self._drift, self._noise = Chance(scenario.seed, "drift"), Chance(noise_seed, "noise")
        self._knocks = sorted(scenario.camera.knocks, key=lambda knock: knock.at_seconds)
        self._view = lru_cache(4)(self._find_view)

    def picture(self, celsius: Doubles, air_celsius: float, seconds: float, number: int) -> Floats:
        """(height, width) in °C. `number` chooses the noise."""
        camera, days = self._scenario.camera, seconds / DAY_SECONDS
        right, down = (round(ratio * days / _CREEP_STEP_RATIO) for ratio in camera.creep_ratio_per_day)
        view = self._view(sum(knock.at_seconds <= seconds for knock in self._knocks), right, down)
        # Rounding keeps the rises of a cold motor out of the denormal numbers.
        node_rises = (celsius - air_celsius * nodes.IN_CELSIUS + 1024) - 1024
        field = view.rises(node_rises, self._room.pipe_rises_kelvin(seconds))
        if (sun := self._room.sun_kelvin(seconds, view.scene_x)) is not None:
            field += view.sunlit * sun
        offset = camera.drift_kelvin * self._drift.wander(seconds / (2.5 * HOUR_SECONDS))
        offset += camera.shutter_kelvin * (seconds / camera.shutter_seconds % 1)
        field += np.float32(air_celsius + offset)
        self._room.draw_visitor(field, seconds, air_celsius)
        if self._drawing_size != self._size:
            field = np.asarray(cv2.resize(field, self._size), np.float32)
        first = int(self._noise.share(number) * field.size)
        noise = _noise(field.size)[first : first + field.size].reshape(field.shape)
        cv2.scaleAdd(noise, camera.noise_kelvin, field, field)
        return field

    def _find_view(self, knocks: int, creep_right: int, creep_down: int) -> View:
        creep = Knock(0, (creep_right * _CREEP_STEP_RATIO, creep_down * _CREEP_STEP_RATIO))
        return _shared_view(self._scenario, self._drawing_size, (*self._knocks[:knocks], creep))


#: All simulated cameras of one size show the same motor, and draw it once.
_shared_view = lru_cache(4)(View)


@lru_cache(8)
def _noise(pixels: int) -> Floats:
    """Twice a frame's worth, of which each frame takes a random window."""
    return np.random.default_rng(0).standard_normal(2 * pixels, np.float32)


def _fixed_pattern(size: tuple[int, int], rng: np.random.Generator) -> Floats:
    """Each pixel's and each column's own error, and corners that read off."""
    width, height = size
    x, y = (np.linspace(-1, 1, side, dtype=np.float32) for side in size)
    pattern: Floats = rng.standard_normal((height, width), np.float32) * np.float32(0.8)
    pattern += 0.6 * rng.standard_normal(width, np.float32) + rng.uniform(-3, 3) * (x**2 + y[:, None] ** 2)
    return pattern
