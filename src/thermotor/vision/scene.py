"""From a heat field of any size to a small, clean one, with its background and its motor measured."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from thermotor.compiled import Floats
from thermotor.observation import Pose
from thermotor.vision.portrait import cut_portrait, locate_motor

# All analysis runs at this size. It halves the noise of a 320x240 picture, and keeps the cooling fins.
WIDTH, HEIGHT = 160, 120

# The background holds at least a third of the view, and the motor at least 3 % of it.
_BACKGROUND_SHARE = (0.25, 0.35)
_PEAK_SHARE = (0.95, 0.985)
_QUANTILES = np.array([0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.96, 0.98, 0.99, 0.997])
QUANTILE_COUNT = len(_QUANTILES)


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """All values are in the frame's unit."""

    #: (HEIGHT, WIDTH), less the background.
    rise: Floats
    background: float
    #: The rise of the motor's hottest large area.
    peak: float
    #: Rises that fixed shares of the view stay below.
    quantiles: Floats
    pose: Pose
    #: The rise over a grid that is tied to the pose.
    portrait: Floats

    def scaled(self, factor: float) -> "Scene":
        rise, quantiles, portrait = (each * np.float32(factor) for each in (self.rise, self.quantiles, self.portrait))
        return Scene(rise, self.background * factor, self.peak * factor, quantiles, self.pose, portrait)


def measure_scene(heat: Floats) -> Scene:
    field = _shrink(heat)
    ordered = np.sort(field[::2, ::2], axis=None)
    background = _mean_between(ordered, _BACKGROUND_SHARE)
    quantiles = ordered[(_QUANTILES * len(ordered)).astype(np.intp)]
    peak = _mean_between(ordered, _PEAK_SHARE) - background
    rise = field - np.float32(background)
    pose = locate_motor(rise, peak)
    return Scene(rise, background, peak, quantiles - np.float32(background), pose, cut_portrait(rise, pose))


def _mean_between(ordered: Floats, shares: tuple[float, float]) -> float:
    run = ordered[int(shares[0] * len(ordered)) : int(shares[1] * len(ordered))]
    return float(np.add.reduce(run)) / len(run)


def _shrink(heat: Floats) -> Floats:
    """Scale to the working size. One median removes dead pixels before scaling smears them, and one their clusters."""
    field: cv2.typing.MatLike = heat
    # OpenCV's area filter is fast only when it halves.
    while field.shape[0] >= 4 * HEIGHT and field.shape[1] >= 4 * WIDTH:
        rows, columns = field.shape[0] // 2, field.shape[1] // 2
        field = cv2.resize(field[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    field = cv2.medianBlur(field, 3)
    if field.shape != (2 * HEIGHT, 2 * WIDTH):
        field = cv2.resize(field, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_LINEAR)
    field = cv2.resize(field, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return cast(Floats, cv2.medianBlur(field, 3))
