from types import SimpleNamespace

import numpy as np
import pytest

from thermotor.classifier.evaluation import metrics, splits
from thermotor.classifier.evaluation.metrics import Verdicts

SAMPLES = [SimpleNamespace(condition=name) for name in "a" * 10 + "b" * 20]


def verdicts(truth, predicted, chances_of_second):
    scores = np.column_stack([1 - np.array(chances_of_second), chances_of_second])
    return Verdicts(np.arange(len(truth)), np.array(truth), np.array(predicted), scores)


def test_perfect_verdicts_fill_the_hexagon():
    assert set(metrics.polygon(verdicts([0, 1], [0, 1], [0.1, 0.9])).values()) == {1}


def test_the_polygon_by_hand():
    found = metrics.polygon(verdicts([0, 0, 1, 1], [0, 1, 1, 1], [0.1, 0.7, 0.6, 0.9]))
    spokes = np.array([[0.75, 0.5, 1, 0.75, 0.5, 2 / 3], [0.75, 1, 0.5, 0.75, 2 / 3, 0.8]])
    areas = np.sqrt(3) / 4 * (spokes * np.roll(spokes, -1, axis=1)).sum(axis=1) / 2.59807
    assert list(found.values()) == pytest.approx([areas.mean(), *spokes.mean(axis=0)], abs=1e-5)


def test_unknown_is_a_miss_that_claims_no_confidence():
    found = verdicts([0, 0, 1, 1], [0, 0, 0, 2], [0.05, 0.05, 0.35, 0.5])
    assert found.accuracy == 0.5
    assert metrics.precision_and_recall(found) == [(2 / 3, 1), (None, 0)]
    assert metrics.calibration_error(metrics.reliability(found)) == pytest.approx((2 * 0.05 + 0.65) / 3)


def test_blocks_are_consecutive_and_cover_each_picture_once():
    masks = splits.blocked_splits(SAMPLES)
    assert np.flatnonzero(masks[1]).tolist() == [2, 3, 14, 15, 16, 17]
    assert (np.sum(masks, axis=0) == 1).all()


def test_random_splits_are_stratified_and_differ():
    masks = splits.random_splits(SAMPLES, seed=0)
    assert {(mask[:10].sum(), mask[10:].sum()) for mask in masks} == {(4, 7)}
    assert len({mask.tobytes() for mask in masks}) == 10


def test_the_late_split_holds_out_each_recordings_end():
    assert np.flatnonzero(splits.late_split(SAMPLES)).tolist() == [7, 8, 9, *range(24, 30)]
