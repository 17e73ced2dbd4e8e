"""The degradations that `evaluate --degraded` applies to held-out pictures.

Training draws random mixtures of most of these kinds. The ones in `UNSEEN` it never meets.
"""

from collections.abc import Callable

import cv2
import numpy as np

from thermotor.classifier.training import degradation as d
from thermotor.imaging.frame import Picture

Degrade = Callable[[Picture, np.random.Generator], Picture]

_BLACK_AND_WHITE = np.array([[0, 0, 0], [255, 255, 255]], np.uint8)
_SHIFT = 25 / 320, -25 / 240


def _resized(picture: Picture, width: int, height: int, interpolation: int = cv2.INTER_LINEAR) -> Picture:
    return cv2.resize(picture, (width, height), interpolation=interpolation)


def _pal_video(picture: Picture, rng: np.random.Generator) -> Picture:
    smeared = d.smear_colour(d.drop_field(_resized(picture, 720, 576)), 12, delay_pixels=2)
    return d.add_noise(smeared, 3, rng)


def _dead_lines(picture: Picture, rng: np.random.Generator) -> Picture:
    damaged = picture.copy()
    damaged[rng.integers(picture.shape[0])] = damaged[:, rng.integers(picture.shape[1])] = 255
    return damaged


def _dead_clusters(picture: Picture, rng: np.random.Generator) -> Picture:
    damaged = picture.copy()
    for y, x in rng.integers(picture.shape[:2], size=(20, 2)):
        damaged[y : y + 2, x : x + 2] = 255
    return damaged


def _column_stripes(picture: Picture, rng: np.random.Generator) -> Picture:
    return np.rint(picture + rng.normal(0, 2, (1, picture.shape[1], 1))).clip(0, 255).astype(np.uint8)


def _line_jitter(picture: Picture, rng: np.random.Generator) -> Picture:
    return np.array([np.roll(line, rng.integers(-2, 3), axis=0) for line in picture])


def _tilted(picture: Picture, _: np.random.Generator) -> Picture:
    height, width = picture.shape[:2]
    matrix = np.array([[1, 0.03, 0], [0.02, 1, 0], [0.08 / width, 0, 1]])
    return cv2.warpPerspective(picture, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _sharpened(picture: Picture, _: np.random.Generator) -> Picture:
    return cv2.addWeighted(picture, 1.8, d.blur(picture, 1.5), -0.8, 0)


def _everything(picture: Picture, rng: np.random.Generator) -> Picture:
    moved = d.nudge(picture, shift_ratio=(-0.04, 0.03), degrees=3, zoom=1.05)
    return d.compress(_pal_video(d.kill_pixels(moved, 0.001, _BLACK_AND_WHITE, rng), rng), 80)


#: These suit fields of counts and temperatures too.
GEOMETRIC: dict[str, Degrade] = {
    "none": lambda p, _: p,
    "scaled to 160x120": lambda p, _: _resized(p, 160, 120, cv2.INTER_AREA),
    "scaled to 384x288, nearest": lambda p, _: _resized(p, 384, 288, cv2.INTER_NEAREST),
    "scaled to 1280x720, cubic": lambda p, _: _resized(p, 1280, 720, cv2.INTER_CUBIC),
    "blur 1.2 px": lambda p, _: d.blur(p, 1.2),
    "blur 2 px": lambda p, _: d.blur(p, 2),
    "shift 25 px": lambda p, _: d.nudge(p, shift_ratio=_SHIFT),
    "turn 5°, zoom 10 % in": lambda p, _: d.nudge(p, degrees=5, zoom=1.1),
    "turn -5°, zoom 10 % out": lambda p, _: d.nudge(p, degrees=-5, zoom=0.9),
}
IN_COLOUR: dict[str, Degrade] = {
    "shift 25 px, black border": lambda p, _: d.nudge(p, shift_ratio=_SHIFT[::-1], border=cv2.BORDER_CONSTANT),
    "JPEG 80": lambda p, _: d.compress(p, 80),
    "JPEG 50": lambda p, _: d.compress(p, 50),
    "noise 2": lambda p, rng: d.add_noise(p, 2, rng, grey=True),
    "colour noise 5": lambda p, rng: d.add_noise(p, 5, rng),
    "dead pixels 0.5 %": lambda p, rng: d.kill_pixels(p, 0.005, _BLACK_AND_WHITE, rng),
    "PAL video": _pal_video,
    "brightness +3": lambda p, _: d.mistune(p, offset=3),
    "brightness -3": lambda p, _: d.mistune(p, offset=-3),
    "nudge, dead pixels, PAL and JPEG": _everything,
}
UNSEEN: dict[str, Degrade] = {
    "dead row and column": _dead_lines,
    "dead 2x2 clusters": _dead_clusters,
    "column stripes": _column_stripes,
    "line jitter": _line_jitter,
    "motion blur 7 px": lambda p, _: cv2.blur(p, (7, 1)),
    "perspective": _tilted,
    "sharpened": _sharpened,
    "RGB565": lambda p, _: cv2.cvtColor(cv2.cvtColor(p, cv2.COLOR_BGR2BGR565), cv2.COLOR_BGR5652BGR),
}
