"""A normal-behaviour model: what some readings should be, given some predictors, and how sure that is.

It is Bayesian linear regression in its recursive form, with one covariance for all readings. It never forgets, so
what it knows well it hardly changes, and what it has not seen it learns quickly.
"""

import math
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from thermotor.baseline.arrays import StoredDoubles, StoredFloats, check_shape
from thermotor.domain.arrays import Doubles, Floats
from thermotor.system.compiled import short_kernel

# The error that no model removes, and how long it takes to change. Frames closer together share their weight.
NOISE_KELVIN = 0.7
_NOISE_SECONDS = 1200
# Until it is measured, the scatter is taken to be this, with the weight of this much watching.
_FIRST_SCATTER_KELVIN = 1.0
_FIRST_SCATTER_SECONDS = 1800
_WANDER_SECONDS = 2 * 3600
# Until it is measured, the wander is taken to be none, with the weight of this much watching.
_FIRST_WANDER_SECONDS = 2 * 86400
_DRIFT_SECONDS = 12 * 3600
# A drift past this, plus a quarter of the scatter, may be a fault that creeps.
_HARMLESS_DRIFT_KELVIN = 0.15


@dataclass(slots=True, eq=False)
class NormalModel:
    """The last predictor stands for the unknown past after a gap, and is learned anew each time."""

    #: (predictors, readings)
    coefficients: StoredFloats
    #: (predictors, predictors)
    covariance: StoredDoubles
    #: (2, readings): squared errors times seconds, of the running motor and of the idle one. Then those seconds.
    squares: StoredFloats
    seconds: StoredDoubles
    #: (readings,) the running motor's recent mean error.
    drift: StoredFloats
    #: (2, readings): its error averaged over a few hours, and the squares of that times seconds. Then those seconds.
    slow: StoredFloats
    slow_seconds: float = 0.0

    def __post_init__(self) -> None:
        predictors, readings = self.coefficients.shape
        check_shape((predictors, predictors), self.covariance)
        check_shape((2, readings), self.squares, self.slow)
        check_shape((2,), self.seconds)
        check_shape((readings,), self.drift)

    @classmethod
    def from_prior(cls, coefficients: Floats, deviations: Doubles) -> Self:
        """`deviations` says how far each predictor's coefficients may be from those given."""
        readings = coefficients.shape[1]
        squares, drift = np.zeros((2, readings), np.float32), np.zeros(readings, np.float32)
        return cls(coefficients, np.diag(deviations**2), squares, np.zeros(2), drift, squares.copy())

    def with_predictors(self, deviations: Doubles) -> "NormalModel":
        """A copy with more predictors, of which nothing is known, in front."""
        count = len(deviations)
        covariance = np.pad(self.covariance, (count, 0))
        covariance[:count, :count] = np.diag(deviations**2)
        coefficients = np.pad(self.coefficients, ((count, 0), (0, 0)))
        return replace(deepcopy(self), coefficients=coefficients, covariance=covariance)

    def expect(self, predictors: Doubles) -> tuple[Floats, float]:
        """The readings, and their standard error, which grows with the distance from all that was seen."""
        return _expect(self.coefficients, predictors), self.expect_error(predictors)

    def expect_error(self, predictors: Doubles) -> float:
        return math.sqrt(max(float(predictors @ self.covariance @ predictors), 0))

    def scatter(self, idleness: float) -> Floats:
        """Each reading's standard deviation. `idleness` runs from 0, for a running motor, to 1."""
        weights = np.array([1 - idleness, idleness]) / (self.seconds + _FIRST_SCATTER_SECONDS)
        first = _FIRST_SCATTER_KELVIN**2 * _FIRST_SCATTER_SECONDS * weights.sum()
        scatter: Floats = np.sqrt(weights.astype(np.float32) @ self.squares + np.float32(first))
        return scatter

    def learn_mean(self, predictors: Doubles, errors: Floats, seconds: float) -> None:
        variance = NOISE_KELVIN**2 * max(_NOISE_SECONDS / seconds, 1)
        _update(self.coefficients, self.covariance, predictors, errors, variance)

    def learn_scatter(self, squares: Floats, seconds: float, idleness: float) -> None:
        """`squares` are the mean squared errors over that time."""
        for index, share in enumerate((1 - idleness, idleness)):
            if share:
                self.squares[index] += np.float32(share * seconds) * squares
                self.seconds[index] += share * seconds

    def wander(self, reading: int) -> float:
        """The standard deviation of a reading's error over hours. Real bearings have far more than a model's own."""
        return math.sqrt(self.slow[1, reading] / (self.slow_seconds + _FIRST_WANDER_SECONDS))

    def learn_wander(self, errors: Floats, running_seconds: float) -> None:
        self.slow[0] += np.float32(-math.expm1(-running_seconds / _WANDER_SECONDS)) * (errors - self.slow[0])
        self.slow[1] += np.float32(running_seconds) * self.slow[0] ** 2
        self.slow_seconds += running_seconds

    def follow_drift(self, errors: Floats, running_seconds: float) -> None:
        self.drift += np.float32(-math.expm1(-running_seconds / _DRIFT_SECONDS)) * (errors - self.drift)

    def creep(self) -> Floats:
        """The drift of those readings that have drifted upwards by more than chance, and 0 for the others."""
        is_creeping = self.drift > np.float32(_HARMLESS_DRIFT_KELVIN) + self.scatter(0) / 4
        return np.where(is_creeping, self.drift, np.float32(0))

    def forget_past(self, deviation: float) -> None:
        self.coefficients[-1] = self.covariance[-1] = self.covariance[:, -1] = 0
        self.covariance[-1, -1] = deviation**2

    def loosen(self, deviations: Doubles) -> None:
        """Let new data outweigh the old."""
        self.covariance += np.diag(deviations**2)
        self.drift[:] = 0


@short_kernel
def _expect(coefficients: Floats, predictors: Doubles) -> Floats:
    expected = np.zeros(coefficients.shape[1], np.float32)
    for index in np.flatnonzero(predictors):
        row, value = coefficients[index], np.float32(predictors[index])
        for at in range(len(expected)):
            expected[at] += value * row[at]
    return expected


@short_kernel
def _update(coefficients: Floats, covariance: Doubles, predictors: Doubles, errors: Floats, variance: float) -> None:
    """One step of the Kalman filter for constant coefficients."""
    spread = (covariance * predictors).sum(axis=1)
    total = (spread * predictors).sum() + variance
    for index in range(len(spread)):
        row, gain = coefficients[index], np.float32(spread[index] / total)
        for at in range(len(errors)):
            row[at] += gain * errors[at]
        for other in range(len(spread)):
            covariance[index, other] -= spread[index] * spread[other] / total
