import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from thermotor.classifier.evaluation.estimators import DeepRuleBased, LeastSquaresSVM, SelfOrganisingFuzzy


@pytest.mark.parametrize("estimator", [LeastSquaresSVM(), SelfOrganisingFuzzy(), DeepRuleBased()])
def test_scikit_learn_accepts(estimator):
    statuses = [check["status"] for check in check_estimator(estimator, on_skip=None)]
    assert statuses.count("passed") > 50


def test_lssvm_meets_its_optimality_conditions():
    rng = np.random.default_rng(0)
    samples, labels = rng.normal(size=(30, 3)), np.arange(30) % 3
    svm = LeastSquaresSVM(regularisation=5).fit(samples, labels)
    errors = np.where(labels[:, None] == np.arange(3), 1, -1) - svm.decision_function(samples)
    assert svm.dual_coef_ == pytest.approx(5 * errors)
    assert svm.dual_coef_.sum(axis=0) == pytest.approx(0, abs=1e-9)


def test_sof_puts_a_prototype_at_the_mean_of_each_cloud():
    samples = np.array([[0.0], [1], [2.3], [10], [11], [12.3], [11.1], [50]])
    sof = SelfOrganisingFuzzy().fit(samples, [0, 0, 0, 0, 0, 0, 0, 1])
    assert sorted(sof.prototypes_[0].ravel()) == pytest.approx([1.1, 11.1])


def test_drb_merges_a_near_sample_and_keeps_a_far_one():
    angles = np.radians([0, 40, 10, 2, 180])
    samples = np.column_stack([np.cos(angles), np.sin(angles)])
    drb = DeepRuleBased().fit(7 * samples, [0, 0, 0, 0, 1])
    # 10° is denser than both prototypes and becomes one; 2° is neither extreme, and joins 0°.
    assert drb.prototypes_[0] == pytest.approx(np.array([(samples[0] + samples[3]) / 2, samples[1], samples[2]]))
