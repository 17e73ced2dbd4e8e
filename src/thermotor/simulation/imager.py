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
_FAINTEST_KELVIN = 1e-4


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
        self._shape, self._machine, self._background = (height, width), machine.cropped(), background.cropped()

    def celsius(self, air_celsius: float, node_rises: list[float], pipe_rises: list[float]) -> Floats:
        """(height, width), from rises in kelvin over the air."""
        field = np.full(self._shape, air_celsius, np.float32)
        background = [1, node_rises[nodes.WALL], node_rises[nodes.CLUTTER], *pipe_rises]
        for crops, rises in ((self._background, background), (self._machine, node_rises)):
            for number, window, layer in crops:
                if abs(rises[number]) > _FAINTEST_KELVIN:
                    part = field[window]
                    cv2.scaleAdd(layer, rises[number], part, part)
        return field


class Imager:
    """A scenario's camera. A picture depends only on the arguments, so simulations can share it."""

    def __init__(self, scenario: Scenario, size: tuple[int, int]) -> None:
        self._scenario, self._size = scenario, size
        self._drawing_size = min(size[0], _LARGEST_DRAWING_PIXELS), min(size[1], _LARGEST_DRAWING_PIXELS)
        self._room = Room(scenario.surroundings, scenario.seed)
        self._drift = Chance(scenario.seed, "drift")
        self._knocks = sorted(scenario.camera.knocks, key=lambda knock: knock.at_seconds)
        self._view = lru_cache(4)(self._find_view)

    def picture(self, node_rises: Doubles, air_celsius: float, seconds: float, noise_share: float) -> Floats:
        """(height, width) in °C. `noise_share`, from 0 to 1, chooses the noise."""
        camera, days = self._scenario.camera, seconds / DAY_SECONDS
        right, down = (round(ratio * days / _CREEP_STEP_RATIO) for ratio in camera.creep_ratio_per_day)
        view = self._view(sum(knock.at_seconds <= seconds for knock in self._knocks), right, down)
        offset = camera.drift_kelvin * self._drift.wander(seconds / (2.5 * HOUR_SECONDS))
        offset += camera.shutter_kelvin * (seconds / camera.shutter_seconds % 1)
        field = view.celsius(air_celsius + offset, node_rises.tolist(), self._room.pipe_rises_kelvin(seconds))
        if (sun := self._room.sun_kelvin(seconds, view.scene_x)) is not None:
            field += view.sunlit * sun
        self._room.draw_visitor(field, seconds, air_celsius)
        if self._drawing_size != self._size:
            field = np.asarray(cv2.resize(field, self._size), np.float32)
        first = int(noise_share * field.size)
        noise = _noise(field.size)[first : first + field.size].reshape(field.shape)
        cv2.scaleAdd(noise, camera.noise_kelvin, field, field)
        return field

    def _find_view(self, knocks: int, creep_right: int, creep_down: int) -> View:
        creep = Knock(0, (creep_right * _CREEP_STEP_RATIO, creep_down * _CREEP_STEP_RATIO))
        return View(self._scenario, self._drawing_size, (*self._knocks[:knocks], creep))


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
