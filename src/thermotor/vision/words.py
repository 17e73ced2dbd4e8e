"""The bag of visual words: each descriptor counts for the nearest of a vocabulary of k-means centres."""

import numpy as np

from thermotor.domain.arrays import Floats
from thermotor.system.compiled import short_kernel


@short_kernel
def nearest_centre(vector: Floats, centres: Floats) -> tuple[int, float]:
    """The index of the row of `centres` that is nearest to `vector`, and the squared distance to it."""
    nearest, least = 0, np.float32(np.inf)
    for index in range(len(centres)):
        centre, distance = centres[index], np.float32(0)
        for at in range(len(vector)):
            gap = vector[at] - centre[at]
            distance += gap * gap
        if distance < least:
            nearest, least = index, distance
    return nearest, float(least)


@short_kernel
def word_histogram(descriptors: Floats, vocabulary: Floats) -> Floats:
    """Each word's share of the descriptors; all zero when there are none."""
    histogram = np.zeros(len(vocabulary), np.float32)
    for index in range(len(descriptors)):
        histogram[nearest_centre(descriptors[index], vocabulary)[0]] += 1 / len(descriptors)
    return histogram
