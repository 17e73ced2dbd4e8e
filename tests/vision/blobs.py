"""Seeded grey pictures with plenty of interest points."""

from pathlib import Path

import numpy as np

#: OpenCV's points in one of these pictures. After changing them, run benchmarks/record_peer_points.py.
PEER_POINTS = Path(__file__).with_name("peer_points.json")


def scattered_blobs(seed, width=320, height=240, *, zoom=1, degrees=0):
    """Bright and dark ellipses. Zooming and turning about the centre draw them anew, with no resampling."""
    rng = np.random.RandomState(seed)  # unlike the newer generators, its stream never changes
    rows, columns = np.indices((round(height * zoom), round(width * zoom)))
    places = (columns - columns.mean() + 1j * (rows - rows.mean())) / (zoom * np.exp(1j * np.radians(degrees)))
    field = np.zeros(places.shape)
    for _ in range(width * height // 500):
        centre = complex(rng.uniform(-width, width), rng.uniform(-height, height)) / 2
        offsets = (places - centre) * np.exp(1j * rng.uniform(0, np.pi))
        sigma = rng.uniform(2.5, 6)
        shape = np.exp(-(offsets.real**2 + (offsets.imag / rng.uniform(1, 1.5)) ** 2) / (2 * sigma**2))
        field += rng.choice([-1, 1]) * rng.uniform(0.3, 0.9) * shape
    return np.rint(128 + 127 * np.tanh(field)).astype(np.uint8)
