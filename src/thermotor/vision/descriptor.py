"""SURF's orientation and its 128-value descriptor, from Haar wavelet responses around a point.

Bay, Ess, Tuytelaars and Van Gool, "Speeded-Up Robust Features (SURF)", CVIU 110(3), 2008, section 4.
"""

import math

import numpy as np

from thermotor.domain.arrays import Floats, Ints
from thermotor.system.compiled import kernel
from thermotor.vision.hessian import ANGLE, SIZE, X, Y

DESCRIPTOR_LENGTH = 128

# The 9-pixel filter stands for a Gaussian of 1.2 pixels; that width is the point's scale.
_SCALE_PER_SIZE = 1.2 / 9
# The window has 20x20 wavelets, one scale apart. Each spans 2x2 cells, so there are 21x21 cells.
_SAMPLES = 20
_CELLS = _SAMPLES + 1
# Rows are padded to this length and laid end to end, so that each pass is one long vectorised loop.
_PITCH = 24
_BAND = 5 * _PITCH

_taper = np.exp(-((np.arange(_PITCH) - (_SAMPLES - 1) / 2) ** 2) / (2 * 3.3**2))
_WEIGHTS = np.outer(_taper[:_SAMPLES], _taper).astype(np.float32).ravel()

_ORIENTATION_SECTORS = 72


@kernel
def describe(integral: Ints, points: Floats) -> Floats:
    """(points, 128): a descriptor of unit length for each point, or zeros where its window is flat."""
    descriptors = np.empty((len(points), DESCRIPTOR_LENGTH), np.float32)
    cells = np.zeros((_CELLS + 1) * _PITCH, np.float32)
    for index in range(len(points)):
        point = points[index]
        scale = max(point[SIZE] * _SCALE_PER_SIZE, 1.0)
        if point[ANGLE] == 0:
            _sample_upright(integral, point[X], point[Y], scale, cells)
        else:
            _sample_turned(integral, point[X], point[Y], scale, point[ANGLE], cells)
        _sum_wavelets(cells, descriptors[index])
    return descriptors


@kernel
def orient(integral: Ints, points: Floats) -> None:
    """Set each point's angle to the direction of its strongest 60° fan of wavelet responses."""
    for point in points:
        scale = point[SIZE] * _SCALE_PER_SIZE
        sectors = np.zeros(_ORIENTATION_SECTORS, np.complex128)
        for j in range(-6, 7):
            for i in range(-6, 7):
                if i * i + j * j > 36:
                    continue
                x, y, side = point[X] + i * scale, point[Y] + j * scale, 2 * scale
                rising = _box_mean(integral, x + scale, y + scale, side)
                rising -= _box_mean(integral, x - scale, y - scale, side)
                falling = _box_mean(integral, x + scale, y - scale, side)
                falling -= _box_mean(integral, x - scale, y + scale, side)
                dx, dy = rising + falling, rising - falling
                sector = math.floor(math.atan2(dy, dx) / math.tau * _ORIENTATION_SECTORS)
                sectors[sector % _ORIENTATION_SECTORS] += complex(dx, dy) * math.exp(-(i * i + j * j) / 8)
        strongest = 0j
        for first in range(_ORIENTATION_SECTORS):
            fan = 0j
            for sector in range(first, first + _ORIENTATION_SECTORS // 6):
                fan += sectors[sector % _ORIENTATION_SECTORS]
            if abs(fan) > abs(strongest):
                strongest = fan
        point[ANGLE] = math.atan2(strongest.imag, strongest.real)


@kernel
def _span(centre: float, side: float, length: int) -> tuple[int, int]:
    """The pixels that a cell covers along one axis. Outside the image, that is the nearest edge pixel."""
    start = min(max(math.floor(centre - side / 2 + 1), 0), length - 1)
    return start, min(max(math.floor(centre + side / 2 + 1), start + 1), length)


@kernel
def _box_mean(integral: Ints, x: float, y: float, side: float) -> float:
    left, right = _span(x, side, integral.shape[1] - 1)
    top, bottom = _span(y, side, integral.shape[0] - 1)
    total = integral[bottom, right] - integral[bottom, left] - integral[top, right] + integral[top, left]
    return float(np.int32(total) / ((right - left) * (bottom - top)))


@kernel
def _sample_turned(integral: Ints, x: float, y: float, scale: float, angle: float, cells: Floats) -> None:
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    for row in range(_CELLS):
        for column in range(_CELLS):
            u, v = column - _SAMPLES / 2, row - _SAMPLES / 2
            cell_x, cell_y = x + u * cos - v * sin, y + u * sin + v * cos
            cells[row * _PITCH + column] = _box_mean(integral, cell_x, cell_y, scale)


@kernel
def _sample_upright(integral: Ints, x: float, y: float, scale: float, cells: Floats) -> None:
    """As `_sample_turned` at angle 0, where all rows share their columns."""
    spans = np.empty((3, _CELLS), np.uint32)
    lefts, rights, widths = spans[0], spans[1], spans[2]
    for column in range(_CELLS):
        left, right = _span(x + (column - _SAMPLES / 2) * scale, scale, integral.shape[1] - 1)
        lefts[column], rights[column], widths[column] = left, right, right - left
    for row in range(_CELLS):
        top, bottom = _span(y + (row - _SAMPLES / 2) * scale, scale, integral.shape[0] - 1)
        above, below, means = integral[top], integral[bottom], cells[row * _PITCH :]
        for column in range(_CELLS):
            left, right = lefts[column], rights[column]
            total = np.int32(below[right] - below[left] - above[right] + above[left])
            means[column] = np.float32(total) / np.float32(np.int32(widths[column] * (bottom - top)))


@kernel
def _sum_wavelets(cells: Floats, descriptor: Floats) -> None:
    """For each of 4x4 squares: sums of dx and |dx| by the sign of dy, then of dy and |dy| by that of dx."""
    terms = np.empty((_BAND, 8), np.float32)
    zero = np.float32(0)
    flat = terms.reshape(-1)
    for band in range(4):
        upper, lower = cells[band * _BAND :], cells[band * _BAND + _PITCH :]
        weights = _WEIGHTS[band * _BAND :]
        for at in range(_BAND):
            rising, falling = lower[at + 1] - upper[at], upper[at + 1] - lower[at]
            dx, dy = (rising + falling) * weights[at], (rising - falling) * weights[at]
            dx_down, dy_right = dx if dy >= 0 else zero, dy if dx >= 0 else zero
            flat[8 * at], flat[8 * at + 1] = dx_down, abs(dx_down)
            flat[8 * at + 2], flat[8 * at + 3] = dx - dx_down, abs(dx - dx_down)
            flat[8 * at + 4], flat[8 * at + 5] = dy_right, abs(dy_right)
            flat[8 * at + 6], flat[8 * at + 7] = dy - dy_right, abs(dy - dy_right)
        for at in range(8 * _SAMPLES):
            for row in range(1, 5):
                flat[at] += flat[at + 8 * _PITCH * row]
        sums = descriptor[32 * band :]
        for square in range(4):
            for term in range(8):
                total = zero
                for column in range(5):
                    total += flat[8 * (5 * square + column) + term]
                sums[8 * square + term] = total
    energy = zero
    for value in descriptor:
        energy += value * value
    if energy > 0:
        descriptor *= np.float32(1) / np.sqrt(energy)
