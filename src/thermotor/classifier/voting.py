"""The learned parts that turn features into votes, and that say how familiar a shape is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thermotor.classifier.forest import Forest
from thermotor.domain.arrays import Floats
from thermotor.system.compiled import short_kernel
from thermotor.vision.features import STATISTICS_LENGTH, Features
from thermotor.vision.words import nearest_centre, word_histogram


@dataclass(frozen=True, slots=True, eq=False)
class Classifier:
    #: (words, 128) k-means centres of descriptors.
    vocabulary: Floats
    #: (axes, pattern length) linear discriminants. Trees split on one value at a time, and these give them
    #: the mixtures of cells that tell conditions apart whatever the noise and the camera's angle.
    axes: Floats
    forest: Forest
    #: Tells the faults that are no hotter than healthy (class 0) from a healthy motor at part heat (class 1).
    part_heat_forest: Forest
    #: (prototypes, outline length) k-means centres of the training outlines.
    prototypes: Floats

    @property
    def vector_length(self) -> int:
        return len(self.vocabulary) + STATISTICS_LENGTH + len(self.axes)

    def vector(self, features: Features) -> Floats:
        words = word_histogram(features.descriptors, self.vocabulary)
        return forest_input(words, features.statistics, features.pattern, self.axes)

    def strangeness(self, features: Features) -> float:
        """The root mean square difference between the outline and its nearest prototype."""
        return float((nearest_centre(features.outline, self.prototypes)[1] / len(features.outline)) ** 0.5)


@short_kernel
def forest_input(words: Floats, statistics: Floats, pattern: Floats, axes: Floats) -> Floats:
    """The vector that the trees see."""
    along_axes = np.empty(len(axes), np.float32)
    for index in range(len(axes)):
        total = np.float32(0)
        for at in range(len(pattern)):
            total += axes[index, at] * pattern[at]
        along_axes[index] = total
    return np.concatenate((words, statistics, along_axes))


def allowance(votes: Floats) -> float:
    """The share of a condition's strangeness limit that a frame may use, from its votes.

    The motor, even between two conditions, draws nearly all votes to those two. A plain shape scatters them.
    """
    scattered: float = 1 - sum(sorted(votes.tolist())[-2:])
    return 1.2 - 2.2 * scattered


@short_kernel
def calibrate(votes: Floats, sharpness: float) -> NDArray[np.float64]:
    """One frame's votes to probabilities. Random trees disagree even on plain cases."""
    # The floor leaves some chance to a condition that won no tree.
    powers: NDArray[np.float64] = ((votes.astype(np.float64) + 0.005) / votes.max()) ** sharpness
    powers /= powers.sum()
    return powers
