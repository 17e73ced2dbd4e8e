"""The room: its air, background, pipes, sun and visitors."""

import math

import cv2
import numpy as np

from thermotor.domain.arrays import Doubles, Floats
from thermotor.simulation.canvas import Canvas, Window, patches
from thermotor.simulation.chance import Chance
from thermotor.simulation.geometry import SCENE_HEIGHT, Box
from thermotor.simulation.scenario import DAY_SECONDS, HOUR_SECONDS, Surroundings

#: The background's layers. The first is in kelvin and constant, and one for each pipe follows the last.
FIXED, WALL, CLUTTER, FIRST_PIPE = range(4)

_PIPE_TIME_CONSTANT_SECONDS = 400
#: At most one visit starts and ends in each slot.
_VISIT_SLOT_SECONDS = 600


class Room:
    """The surroundings at any time."""

    def __init__(self, surroundings: Surroundings, seed: int) -> None:
        self._settings, self._seed = surroundings, seed
        self._weather, self._draught, self._days, self._clouds, self._visits, self._visitor = (
            Chance(seed, name) for name in ("weather", "draught", "days", "clouds", "visits", "visitor")
        )
        chances = (Chance(seed, f"pipe {number}") for number in range(len(surroundings.pipes_kelvin)))
        self._pipes = [(chance, (1.5 + 6 * chance.share(-1)) * HOUR_SECONDS) for chance in chances]
        self._sun_from_left = Chance(seed, "sun").share(0) < 0.5

    def air_celsius(self, seconds: float) -> float:
        settings, days = self._settings, seconds / DAY_SECONDS
        weather = 0.85 * self._weather.wander(days / 2.5) + 0.15 * self._draught.wander(days * 30)
        return (
            settings.air_celsius
            + settings.daily_swing_kelvin * math.cos(math.tau * (days - 15 / 24))
            + settings.seasonal_swing_kelvin * math.cos(math.tau * (settings.first_day + days - 200) / 365)
            + settings.weather_kelvin * weather
        )

    def pipe_rises_kelvin(self, seconds: float) -> list[float]:
        rises = []
        for kelvin, (chance, spell_seconds) in zip(self._settings.pipes_kelvin, self._pipes, strict=True):
            spell, since_seconds = divmod(seconds, spell_seconds)
            before, now = (float(chance.share(int(spell) - back) < 0.5) for back in (1, 0))
            rises.append(kelvin * (now + (before - now) * math.exp(-since_seconds / _PIPE_TIME_CONSTANT_SECONDS)))
        return rises

    def sun_kelvin(self, seconds: float, scene_x: Floats) -> Floats | None:
        """The sun's heat at each of these places across the scene, or None without sun."""
        settings = self._settings
        first_hour, last_hour = settings.sun_hours
        way = (seconds % DAY_SECONDS / HOUR_SECONDS - first_hour) / (last_hour - first_hour)
        if not settings.sun_kelvin or not 0 < way < 1:
            return None
        if self._days.share(int(seconds // DAY_SECONDS)) < settings.cloudy_share:
            return None
        clear = min(1, 1 + 0.6 * self._clouds.wander(seconds / 1500), 8 * way, 8 * (1 - way))
        width = settings.sun_width_ratio
        behind_edge = way * (1 + 2 * width) - (scene_x if self._sun_from_left else 1 - scene_x)
        # Surfaces warm quickly as the patch arrives, and cool slowly behind it.
        profile = np.interp(behind_edge / width, (0, 0.2, 0.5, 1, 1.3, 2), (0, 0.7, 0.95, 1, 0.35, 0))
        heat: Floats = (profile * (settings.sun_kelvin * clear)).astype(np.float32)
        return heat

    def draw_background(self, scene_to_pixels: Doubles, picture: Window) -> tuple[Canvas, Floats]:
        """The layers, and the share of the sun's heat that each pixel takes."""
        settings, rng = self._settings, np.random.default_rng([self._seed, 2])
        canvas = Canvas(FIRST_PIPE + len(self._pipes), picture, scene_to_pixels)
        sun_middle, sun_reach, sun_slant = rng.uniform((0.15, 0.15, -0.4), (0.6, 0.5, 0.4)).tolist()
        sunlit = np.clip((sun_reach - np.abs(canvas.y - sun_middle - sun_slant * (canvas.x - 0.5))) / 0.04, 0, 1)
        canvas.layers[WALL] = 1
        if kelvin := settings.clutter_kelvin:
            # Warm air gathers under the roof.
            canvas.layers[FIXED] = kelvin * (0.6 * patches(canvas, rng, 0.7) + 0.8 * (SCENE_HEIGHT / 2 - canvas.y))
            floor = Box(-1, 2, rng.uniform(0.55, 0.8), 2)
            canvas.paint(floor, {FIXED: -kelvin * rng.uniform(0, 0.8), WALL: 1})
            for _ in range(rng.integers(2, 7)):
                x, y, width, height, light = rng.uniform((-0.1, -0.1, 0.03, 0.03, 0), (1, 0.6, 0.3, 0.3, 1)).tolist()
                shares = {FIXED: kelvin * rng.uniform(-1, 1), WALL: 1 - light, CLUTTER: light}
                canvas.paint(Box(x, x + width, y, y + height), shares)
        rng = np.random.default_rng([self._seed, 3])
        for number in range(len(self._pipes)):
            place, width, upright = rng.uniform((0.02, 0.015, 0), (0.95, 0.05, 1)).tolist()
            pipe = Box(place, place + width, -1, 2) if upright < 0.5 else Box(-1, 2, place * 0.7, place * 0.7 + width)
            surface = (0.9 + 0.1 * patches(canvas, rng, 0.3)).astype(np.float32)
            canvas.paint(pipe, {FIRST_PIPE + number: surface, CLUTTER: 1})
        return canvas, sunlit

    def draw_visitor(self, field: Floats, seconds: float, air_celsius: float) -> None:
        """Paints a person over the picture, if one is there."""
        settings, slot = self._settings, int(seconds // _VISIT_SLOT_SECONDS)
        by_day = 6 <= seconds % DAY_SECONDS / HOUR_SECONDS < 18
        likelihood = settings.people_per_day * _VISIT_SLOT_SECONDS / DAY_SECONDS * (1.7 if by_day else 0.3)
        if self._visits.share(slot) >= likelihood:
            return
        lingers, length, start, side, place, build, clothes = (self._visitor.share(7 * slot + n) for n in range(7))
        visit_seconds = settings.longest_visit_seconds * (0.1 + 0.9 * length) if lingers < 0.5 else 3 + 7 * length
        visit_seconds = min(visit_seconds, settings.longest_visit_seconds, _VISIT_SLOT_SECONDS)
        here_seconds = seconds % _VISIT_SLOT_SECONDS - start * (_VISIT_SLOT_SECONDS - visit_seconds)
        if not 0 < here_seconds < visit_seconds:
            return
        walk_seconds, stand = min(2, visit_seconds / 2), 0.15 + 0.7 * place + 0.03 * math.sin(here_seconds / 5)
        times = (0, walk_seconds, visit_seconds - walk_seconds, visit_seconds)
        x = float(np.interp(here_seconds, times, (-0.2, stand, stand, 1.2)))
        x, half_width, top = x if side < 0.5 else 1 - x, 0.07 + 0.1 * build, 0.35 * (1 - build)
        height, width = field.shape
        for y, radii, celsius in (
            (top + 0.75, (half_width, 0.62), air_celsius + (34 - air_celsius) * (0.35 + 0.4 * clothes)),
            (top + 0.07, (0.45 * half_width, 0.75 * half_width), 34),
        ):
            mask = np.zeros_like(field)
            cv2.ellipse(mask, ((x * width, y * height), (2 * radii[0] * width, 2 * radii[1] * height), 0), [1], -1)
            field += cv2.GaussianBlur(mask, (0, 0), width / 130) * (np.float32(celsius) - field)
