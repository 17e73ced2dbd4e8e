"""Soft-edged shapes, painted onto one layer for each source of heat."""

from collections.abc import Mapping

import cv2
import numpy as np

from thermotor.domain.arrays import Doubles, Floats
from thermotor.simulation.geometry import Box

Window = tuple[slice, slice]
_BLUR_REACH = 3
_FAINTEST = 2e-4


class Canvas:
    """Layers over a window of the picture. A layer holds the share of its source's rise that each pixel shows."""

    def __init__(self, layers: int, window: Window, to_pixels: Doubles) -> None:
        self.window = window
        rows, columns = (np.arange(each.start, each.stop, dtype=np.float32) + 0.5 for each in window)
        from_pixels = np.linalg.inv(to_pixels)
        self._to_pixels = to_pixels
        #: Each pixel's place in the drawing's own axes, and its size there.
        self.x, self.y = (a * columns + (b * rows + c)[:, None] for a, b, c in from_pixels[:2].astype(np.float32))
        self.pixel = float(np.linalg.norm(from_pixels[:2, :2], axis=1).mean())
        self.layers = np.zeros((layers, *self.x.shape), np.float32)
        self.cover = np.zeros_like(self.x)

    def paint(self, box: Box, shares: Mapping[int, Floats | float], rounding: float = 0) -> None:
        """Paint over what is there. `rounding` is the corners' radius, as a share of the largest that fits."""
        inside = window_of(box, self._to_pixels, self.window, 1)
        rows, columns = (slice(a.start - b.start, a.stop - b.start) for a, b in zip(inside, self.window, strict=True))
        near = rows, columns
        half_length, half_width = (box.end - box.start) / 2, (box.bottom - box.top) / 2
        radius = rounding * min(half_length, half_width)
        along = np.abs(self.x[near] - (box.start + half_length)) - (half_length - radius)
        across = np.abs(self.y[near] - (box.top + half_width)) - (half_width - radius)
        outside = np.maximum(along, across)
        if radius:
            outside = np.sqrt(np.maximum(along, 0) ** 2 + np.maximum(across, 0) ** 2) + np.minimum(outside, 0) - radius
        mask = np.minimum(np.maximum(0.5 - outside / self.pixel, 0), 1)
        self.layers[:, *near] *= 1 - mask
        self.cover[near] += mask * (1 - self.cover[near])
        for layer, share in shares.items():
            self.layers[layer, *near] += mask * (share[near] if isinstance(share, np.ndarray) else share)

    def blur(self, sigma_pixels: float) -> None:
        if sigma_pixels and self.cover.size:
            side = 2 * int(_BLUR_REACH * sigma_pixels + 0.5) + 1
            for layer in (*self.layers, self.cover):
                cv2.GaussianBlur(layer, (side, side), sigma_pixels, layer)

    def cropped(self) -> list[tuple[int, Window, Floats]]:
        """Each layer that shows, cut down to where it does: its number, its window in the picture, and its values."""
        crops = []
        top, left = self.window[0].start, self.window[1].start
        for number, layer in enumerate(self.layers):
            shows = np.abs(layer) > _FAINTEST
            if shows.any():
                x, y, width, height = cv2.boundingRect(shows.view(np.uint8))
                window = slice(top + y, top + y + height), slice(left + x, left + x + width)
                crops.append((number, window, layer[y : y + height, x : x + width].copy()))
        return crops


def window_of(box: Box, to_pixels: Doubles, within: Window, margin_pixels: float) -> Window:
    """The rows and columns that hold a box."""
    xs, ys, _ = (to_pixels @ box.corners()).tolist()

    def span(places: list[float], limits: slice) -> slice:
        first = min(max(int(min(places) - margin_pixels), limits.start), limits.stop)
        return slice(first, max(min(int(max(places) + margin_pixels + 1), limits.stop), first))

    return span(ys, within[0]), span(xs, within[1])


def bell(distance: Floats, deviation: float) -> Floats:
    # The limit keeps the tails out of the denormal numbers, on which arithmetic is very slow.
    height: Floats = np.exp(-np.minimum((distance / deviation) ** 2 / 2, 20))
    return height


def patches(canvas: Canvas, rng: np.random.Generator, wavelength: float) -> Floats:
    """A smooth random pattern within ±1, fixed to the drawing."""
    pattern: Floats = np.zeros_like(canvas.x)
    for along, across, phase in rng.normal(0, (5 / wavelength, 5 / wavelength, 9), (4, 3)).tolist():
        pattern += np.sin(along * canvas.x + across * canvas.y + phase)
    pattern /= 4
    return pattern
