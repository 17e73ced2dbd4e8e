"""Statistics of named parts of the picture, and masks that hide a camera's overlays."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from thermotor.config.regions import WHOLE_FRAME, RegionSettings, Shape
from thermotor.domain.arrays import Bytes, Heat
from thermotor.domain.observation import RegionReading
from thermotor.domain.radiometry import correct_emissivity
from thermotor.domain.units import Scale
from thermotor.system.compiled import short_kernel

Indices = NDArray[np.intp]

_LANES = 512


class Layout:
    """Regions and masks, laid over pictures of one size."""

    def __init__(self, shape: tuple[int, ...], regions: Mapping[str, RegionSettings], masks: Iterable[Shape]) -> None:
        self.shape = shape
        self._settings = regions
        hidden = _paint(shape, masks)
        if hidden.all():  # nothing is left to measure, and a flat picture says so
            hidden[0, 0] = 0
        self._hidden = np.flatnonzero(hidden)
        _, nearest = cv2.distanceTransformWithLabels(hidden, cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)
        self._visible = np.flatnonzero(hidden == 0) if len(self._hidden) else None
        self._stand_ins = np.flatnonzero(hidden == 0)[nearest.take(self._hidden).astype(np.intp) - 1]
        self._pixels: dict[str, Indices] = {}
        for name, region in regions.items():
            inside = _paint(shape, [region])
            visible = np.flatnonzero(inside > hidden)
            self._pixels[name] = visible if len(visible) else np.flatnonzero(inside)

    def unmask(self, heat: Heat) -> Heat:
        """Give each masked pixel the value of the nearest one that is not."""
        if not len(self._hidden):
            return heat
        clean = heat.copy()
        clean.put(self._hidden, heat.take(self._stand_ins))
        return clean

    def measure(self, heat: Heat, scale: Scale) -> dict[str, RegionReading]:
        readings = {WHOLE_FRAME: self._read(heat, self._visible, scale)}
        for name, pixels in self._pixels.items():
            readings[name] = self._read(heat, pixels, scale, self._settings[name] if scale.is_celsius else None)
        return readings

    def _read(
        self, heat: Heat, pixels: Indices | None, scale: Scale, region: RegionSettings | None = None
    ) -> RegionReading:
        values = heat.ravel() if pixels is None else heat.take(pixels)
        if region and region.emissivity < 1:
            apparent_celsius = values * np.float32(scale.gain) + np.float32(scale.offset)
            values = correct_emissivity(apparent_celsius, region.emissivity, region.reflected_celsius)
            scale = Scale("celsius")
        low, mean, high, hottest = _statistics(values)
        row, column = divmod(hottest if pixels is None else int(pixels[hottest]), self.shape[1])
        return RegionReading(
            max=scale.of(high),
            mean=scale.of(mean),
            min=scale.of(low),
            hottest=((column + 0.5) / self.shape[1], (row + 0.5) / self.shape[0]),
        )


@short_kernel
def _statistics(values: Heat) -> tuple[float, float, float, int]:
    """Min, mean, max and where the max is. Each of many lanes keeps its own, which the compiler vectorises."""
    lows, highs = np.full(_LANES, values[0], values.dtype), np.full(_LANES, values[0], values.dtype)
    totals = np.zeros(_LANES, np.float32)
    for start in range(0, len(values), _LANES):
        block = values[start : start + _LANES]
        for lane in range(len(block)):
            lows[lane], highs[lane] = min(lows[lane], block[lane]), max(highs[lane], block[lane])
            totals[lane] += np.float32(block[lane])
    hottest = int(highs.argmax())
    high = highs[hottest]
    while hottest < len(values) and values[hottest] != high:
        hottest += _LANES
    mean = totals.astype(np.float64).sum() / len(values)
    return float(lows.min()), float(mean), float(high), hottest if hottest < len(values) else 0


def _paint(shape: tuple[int, ...], outlines: Iterable[Shape]) -> Bytes:
    """1 at each pixel whose centre is inside an outline. An outline too small for that gets one pixel."""
    canvas = np.zeros(shape, np.uint8)
    rows, columns = np.arange(shape[0])[:, None] + 0.5, np.arange(shape[1]) + 0.5
    for outline in outlines:
        corners = np.array(outline.corners) * shape[::-1]
        inside = np.zeros(shape, bool)
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if y0 != y1:  # a point is inside when a ray to its right crosses an odd number of edges
                inside ^= ((y0 <= rows) != (y1 <= rows)) & (columns < x0 + (rows - y0) * (x1 - x0) / (y1 - y0))
        if not inside.any():
            column, row = np.minimum(corners.mean(axis=0).astype(int), np.array(shape[::-1]) - 1)
            inside[row, column] = True
        canvas |= inside
    return canvas
