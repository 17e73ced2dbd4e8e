"""SURF at its plainest: boxes are summed pixel by pixel, with no integral image and no shared work."""

import itertools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# (left, top, right, bottom, weight) in the 9-pixel filter.
_DXX = [(0, 2, 3, 7, 1), (3, 2, 6, 7, -2), (6, 2, 9, 7, 1)]
_DYY = [(2, 0, 7, 3, 1), (2, 3, 7, 6, -2), (2, 6, 7, 9, 1)]
_DXY = [(1, 1, 4, 4, 1), (5, 1, 8, 4, -1), (1, 5, 4, 8, -1), (5, 5, 8, 8, 1)]


def determinants(image, size, step):
    windows = sliding_window_view(image, (size, size))[::step, ::step]

    def respond(boxes):
        total = 0
        for *corners, weight in boxes:
            left, top, right, bottom = (round(corner * size / 9) for corner in corners)
            total += weight * windows[..., top:bottom, left:right].mean(axis=(2, 3))
        return total

    responses = respond(_DXX) * respond(_DYY) - (0.9 * respond(_DXY)) ** 2
    plane, margin = np.zeros((image.shape[0] // step, image.shape[1] // step)), size // 2 // step
    plane[margin : margin + responses.shape[0], margin : margin + responses.shape[1]] = responses
    return plane


def points(image, threshold, octaves, layers):
    """Rows of x, y, size and response, strongest first."""
    found = []
    for octave in range(octaves):
        step = 2**octave
        sizes = [(9 + 6 * layer) * step for layer in range(layers + 2)]
        stack = np.array([determinants(image, size, step) for size in sizes])
        for layer, y, x in np.argwhere(stack > threshold):
            if not 1 <= layer <= layers:
                continue
            margin = sizes[layer + 1] // 2 // step + 1
            if not (margin <= y < stack.shape[1] - margin and margin <= x < stack.shape[2] - margin):
                continue
            cube = stack[layer - 1 : layer + 2, y - 1 : y + 2, x - 1 : x + 2]
            if (cube >= cube[1, 1, 1]).sum() > 1:
                continue
            dlayer, dy, dx = offset = _quadratic_peak(cube)
            if np.abs(offset).max() <= 1:
                size = sizes[layer]
                corner = (np.array([x + dx, y + dy]) - size // 2 // step) * step
                found.append([*(corner + (size - 1) / 2), size + 6 * step * dlayer, cube[1, 1, 1]])
    return np.array(sorted(found, key=lambda point: -point[3]))


def _quadratic_peak(cube):
    def at(offset):
        return cube[tuple(offset + 1)]

    def curvature(a, b):
        if (a == b).all():
            return at(a) + at(-a) - 2 * cube[1, 1, 1]
        return (at(a + b) - at(a - b) - at(b - a) + at(-a - b)) / 4

    axes = np.eye(3, dtype=int)
    gradient = [(at(a) - at(-a)) / 2 for a in axes]
    return -np.linalg.solve([[curvature(a, b) for b in axes] for a in axes], gradient)


def descriptor(image, x, y, size, angle):
    scale = max(size * 1.2 / 9, 1)

    def pixels(centre, length):
        inside = [at for at in range(length) if centre - scale / 2 < at <= centre + scale / 2]
        return inside or [0 if centre < length / 2 else length - 1]

    cells = np.empty((21, 21))
    for row, column in itertools.product(range(21), repeat=2):
        centre = complex(x, y) + complex(column - 10, row - 10) * scale * np.exp(1j * angle)
        covered = np.ix_(pixels(centre.imag, image.shape[0]), pixels(centre.real, image.shape[1]))
        cells[row, column] = image[covered].mean()

    sums = np.zeros((4, 4, 4, 2))
    for row, column in itertools.product(range(20), repeat=2):
        wavelet = cells[row : row + 2, column : column + 2]
        weight = math.exp(-((row - 9.5) ** 2 + (column - 9.5) ** 2) / (2 * 3.3**2))
        dx, dy = weight * np.diff(wavelet, axis=1).sum(), weight * np.diff(wavelet, axis=0).sum()
        sums[row // 5, column // 5, 0 if dy >= 0 else 1] += dx, abs(dx)
        sums[row // 5, column // 5, 2 if dx >= 0 else 3] += dy, abs(dy)
    return sums.ravel() / np.linalg.norm(sums)
