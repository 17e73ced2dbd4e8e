"""The three classifiers of the paper that scikit-learn lacks, in its style."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from thermotor.classifier.evaluation.metrics import Labels

Matrix = NDArray[np.float64]


class _ScoringClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Gives each class a score, and the highest wins."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        samples, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        self._learn(samples, labels)
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        scores = self._checked_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Any:
        winners = self._checked_scores(X).argmax(axis=1)
        return self.classes_[winners]

    def _checked_scores(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return self._scores(validate_data(self, X, dtype=np.float64, reset=False))

    @abstractmethod
    def _learn(self, samples: Matrix, labels: Labels) -> None: ...

    @abstractmethod
    def _scores(self, samples: Matrix) -> Matrix: ...


class LeastSquaresSVM(_ScoringClassifier):
    """Suykens and Vandewalle (1999), one class against the rest, with the kernel exp(-|x - z|² / width)."""

    def __init__(self, width: float = 0.5, regularisation: float = 10_000) -> None:
        self.width = width
        self.regularisation = regularisation

    def _learn(self, samples: Matrix, labels: Labels) -> None:
        count = len(samples)
        system = np.ones((count + 1, count + 1))
        system[0, 0] = 0
        system[1:, 1:] = rbf_kernel(samples, gamma=1 / self.width) + np.eye(count) / self.regularisation
        targets = np.zeros((count + 1, len(self.classes_)))
        targets[1:] = np.where(labels[:, None] == np.arange(len(self.classes_)), 1, -1)
        solution = np.linalg.solve(system, targets)
        self.intercept_, self.dual_coef_, self.support_vectors_ = solution[0], solution[1:], samples.copy()

    def _scores(self, samples: Matrix) -> Matrix:
        similarity = rbf_kernel(samples, self.support_vectors_, gamma=1 / self.width)
        return np.asarray(similarity @ self.dual_coef_ + self.intercept_)


class _PrototypeClassifier(_ScoringClassifier):
    """Finds prototypes in each class apart. The class of the nearest one wins."""

    def _learn(self, samples: Matrix, labels: Labels) -> None:
        samples = self._prepare(samples)
        self.prototypes_ = [self._prototypes(samples[labels == label]) for label in range(len(self.classes_))]

    def _scores(self, samples: Matrix) -> Matrix:
        samples = self._prepare(samples)
        return -np.column_stack([_squared_distances(samples, each).min(axis=1) for each in self.prototypes_])

    def _prepare(self, samples: Matrix) -> Matrix:
        return samples

    @abstractmethod
    def _prototypes(self, samples: Matrix) -> Matrix: ...


class SelfOrganisingFuzzy(_PrototypeClassifier):
    """The offline stage of Gu and Angelov's SOF (2018). A higher granularity gives more prototypes."""

    def __init__(self, granularity: int = 12) -> None:
        self.granularity = granularity

    def _prototypes(self, samples: Matrix) -> Matrix:
        distinct, multiplicity = np.unique(samples, axis=0, return_counts=True)
        if len(distinct) == 1:
            return distinct
        density = multiplicity / _squared_distances(distinct, samples).sum(axis=1).clip(np.finfo(float).tiny)
        centres, sizes = _clouds(samples, distinct[_peaks_along_chain(distinct, density)])
        spread = ((centres - samples.mean(axis=0)) ** 2).sum(axis=1) / samples.var(axis=0).sum()
        weights = sizes / (1 + spread)
        near = _squared_distances(centres, centres) < self._radius(samples)
        outweighed = (near & (weights > weights[:, None])).any(axis=1)
        return _clouds(samples, centres[~outweighed])[0]

    def _radius(self, samples: Matrix) -> float:
        distances = _squared_distances(samples, samples)[np.triu_indices(len(samples), 1)]
        for _ in range(self.granularity):
            distances = distances[distances <= max(distances.mean(), distances.min())]
        return float(distances.mean())


class DeepRuleBased(_PrototypeClassifier):
    """The rule base of Angelov and Gu's DRB (2018): their one-pass learner ALMMo-0, on unit vectors."""

    def _prepare(self, samples: Matrix) -> Matrix:
        return np.asarray(normalize(samples))

    def _prototypes(self, samples: Matrix) -> Matrix:
        prototypes, count = samples.copy(), 1
        supports, radii = np.ones(len(samples)), np.full(len(samples), 1 - np.cos(np.pi / 6))
        mean = samples[0].copy()
        for seen, sample in enumerate(samples[1:], start=2):
            mean += (sample - mean) / seen
            # Density falls with the distance from the mean, so distances can be compared in its place.
            own_distance = ((sample - mean) ** 2).sum()
            distances_from_mean = ((prototypes[:count] - mean) ** 2).sum(axis=1)
            gaps = ((prototypes[:count] - sample) ** 2).sum(axis=1)
            nearest = gaps.argmin()
            is_extreme = not distances_from_mean.min() <= own_distance <= distances_from_mean.max()
            if is_extreme or gaps[nearest] / 2 > radii[nearest]:
                prototypes[count] = sample
                count += 1
            else:
                supports[nearest] += 1
                prototypes[nearest] += (sample - prototypes[nearest]) / supports[nearest]
                radii[nearest] = radii[nearest] / 2 + (1 - prototypes[nearest] @ prototypes[nearest]) / 4
        return prototypes[:count]


def _squared_distances(rows: Matrix, columns: Matrix) -> Matrix:
    return np.asarray(euclidean_distances(rows, columns, squared=True))


def _peaks_along_chain(samples: Matrix, density: Matrix) -> Labels:
    """Walk from the densest sample to the nearest unvisited one, and keep the local maxima of density."""
    distances = _squared_distances(samples, samples)
    chain = [int(density.argmax())]
    for _ in range(len(samples) - 1):
        distances[:, chain[-1]] = np.inf
        chain.append(int(distances[chain[-1]].argmin()))
    along = np.pad(density[chain], 1, constant_values=-np.inf)
    return np.array(chain)[(along[1:-1] > along[:-2]) & (along[1:-1] >= along[2:])]


def _clouds(samples: Matrix, seeds: Matrix) -> tuple[Matrix, Labels]:
    """The mean and the size of the samples around each seed that has any."""
    nearest = _squared_distances(samples, seeds).argmin(axis=1)
    clouds, sizes = np.unique(nearest, return_counts=True)
    return np.array([samples[nearest == cloud].mean(axis=0) for cloud in clouds]), sizes
