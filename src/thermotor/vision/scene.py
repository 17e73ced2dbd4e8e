"""From a heat field of any size to a small, clean one, with its background and its motor measured."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from thermotor.domain.arrays import Floats, Heat
from thermotor.domain.observation import Pose
from thermotor.system.compiled import short_kernel
from thermotor.vision.heat_map import cut_heat_map, locate_motor
from thermotor.vision.shrinking import clean_and_scale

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
    heat_map: Floats

    def clips_at(self, ceiling: float) -> bool:
        return self.background + self.peak >= ceiling - 1

    def scaled(self, factor: float) -> "Scene":
        rise, quantiles, heat_map = (each * np.float32(factor) for each in (self.rise, self.quantiles, self.heat_map))
        return Scene(rise, self.background * factor, self.peak * factor, quantiles, self.pose, heat_map)


def measure_scene(heat: Heat) -> Scene:
    rise = _shrink(heat)
    ordered = _every_other(rise)
    ordered.sort()  # numpy's sort is vectorised, and numba's is not
    background, peak, quantiles = _take_background_off(rise, ordered)
    pose = locate_motor(rise, peak)
    return Scene(rise, background, peak, quantiles, pose, cut_heat_map(rise, pose))


@short_kernel
def _every_other(field: Floats) -> Floats:
    return field[::2, ::2].flatten()


@short_kernel
def _take_background_off(field: Floats, ordered: Floats) -> tuple[float, float, Floats]:
    """In place. Returns the background, and the peak and the quantiles above it."""
    background = _mean_between(ordered, _BACKGROUND_SHARE)
    values = field.reshape(-1)
    for at in range(len(values)):
        values[at] -= np.float32(background)
    quantiles = ordered[(_QUANTILES * len(ordered)).astype(np.intp)] - np.float32(background)
    return background, _mean_between(ordered, _PEAK_SHARE) - background, quantiles


@short_kernel
def _mean_between(ordered: Floats, shares: tuple[float, float]) -> float:
    return float(ordered[int(shares[0] * len(ordered)) : int(shares[1] * len(ordered))].astype(np.float64).mean())


def _shrink(heat: Heat) -> Floats:
    field: cv2.typing.MatLike = heat
    while field.shape[0] >= 4 * HEIGHT and field.shape[1] >= 4 * WIDTH:  # halving is quicker than a median
        rows, columns = field.shape[0] // 2, field.shape[1] // 2
        field = cv2.resize(field[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    return clean_and_scale(cast(Floats, np.ascontiguousarray(field)), HEIGHT, WIDTH)
