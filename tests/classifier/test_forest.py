import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesClassifier

from thermotor.classifier.forest import Forest
from thermotor.classifier.voting import calibrate

RNG = np.random.default_rng(0)
VECTORS, LABELS = RNG.normal(size=(200, 6)).astype(np.float32), RNG.integers(4, size=200)


def assert_walks_alike(fitted, vectors):
    forest = Forest.from_scikit_learn(fitted)
    forest.check(vectors.shape[1])
    assert_allclose([forest.probabilities(each) for each in vectors], fitted.predict_proba(vectors), atol=1e-6)


@pytest.mark.parametrize("max_depth", [None, 3], ids=["pure leaves", "mixed leaves"])
def test_the_walk_gives_scikit_learns_probabilities(max_depth):
    fitted = ExtraTreesClassifier(25, max_depth=max_depth, random_state=0).fit(VECTORS[:100], LABELS[:100])
    assert_walks_alike(fitted, VECTORS)


def test_values_on_and_beside_thresholds_go_the_same_way():
    # With one feature, a value on a split's threshold is sure to reach that split.
    fitted = ExtraTreesClassifier(5, random_state=0).fit(VECTORS[:, :1], LABELS)
    thresholds = np.concatenate([tree.tree_.threshold for tree in fitted.estimators_]).astype(np.float32)
    values = np.concatenate([thresholds, np.nextafter(thresholds, -np.inf), np.nextafter(thresholds, np.inf)])
    assert_walks_alike(fitted, values[:, None])


def test_trees_without_splits_give_the_class_shares():
    assert_walks_alike(ExtraTreesClassifier(3).fit(np.zeros_like(VECTORS), LABELS), VECTORS[:3])


def test_calibration_sharpens_votes_and_rules_nothing_out():
    probabilities = calibrate(np.array([0.75, 0.25, 0]), 2)
    assert_allclose(probabilities, [0.9, 0.1, 0], atol=0.005)
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities[2] > 0
