import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_blobs, make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from sklearn_tefd import ENNClassifier, MultiBoostClassifier
from sklearn_tefd.classifiers._multiboost_committee import (
    boost_weights,
    committee_sizes,
    member_vote,
)

X, y = make_blobs(420, 4, centers=21, random_state=0)
STUMP = DecisionTreeClassifier(max_depth=1)


def test_estimator_checks():
    check_estimator(MultiBoostClassifier())


@pytest.mark.parametrize(
    "resets", [[1], [2, 4], [4, 7, 10], [6, 12, 18, 24, 30]], ids=str
)
def test_reset_schedule(resets):
    starts = 1 + np.cumsum([0, *committee_sizes(resets[-1])])
    assert set(starts) == {1, *resets, resets[-1] + 1}


def test_worked_vector():
    weights = np.array([2.052495, 0.617863, 0.093917, 1.235725])
    boosted = boost_weights(weights, np.arange(4) == 1, weights[1] / 4, 1)
    assert_allclose(boosted, [1.213727, 2, 0.055537, 0.730736], atol=1e-6)
    assert member_vote(weights[1] / 4, 1) == pytest.approx(1.699997, abs=1e-5)


def test_the_first_committee_is_adaboost():
    X, y = make_classification(300, n_classes=3, n_informative=5, random_state=0)
    ours = MultiBoostClassifier(STUMP, 30).fit(X, y)
    peer = AdaBoostClassifier(STUMP, n_estimators=5, random_state=0).fit(X, y)
    assert_allclose(ours.estimator_errors_[:5], peer.estimator_errors_)
    assert_allclose(ours.estimator_weights_[:5], peer.estimator_weights_)


@pytest.mark.parametrize("member", [None, SVC(), KNeighborsClassifier()], ids=str)
def test_any_member_and_any_n_jobs(member):
    one, two = (MultiBoostClassifier(member, 9, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    assert one.score(X, y) > 0.9
    stages = list(one.staged_predict(X))
    assert_array_equal(stages[0], one.estimators_[0].predict(X))
    assert_array_equal(stages[-1], one.predict(X))


def test_members_that_never_pass_leave_one():
    with pytest.warns(ConvergenceWarning, match="SAMME"):
        model = MultiBoostClassifier(STUMP, 9, algorithm="M1").fit(X, y)
    assert_array_equal(model.predict(X), model.estimators_[0].predict(X))
    assert len(MultiBoostClassifier(STUMP, 9).fit(X, y).estimators_) == 9


def test_flawless_members_vote_and_missing_values_reach_them():
    model = MultiBoostClassifier(STUMP, 4).fit([[0], [1], [np.nan]], [0, 0, 1])
    assert_allclose(model.estimator_weights_, [np.log(1e10)] * 4)


def test_the_ensemble_beats_one_network():
    X, y = load_digits(return_X_y=True)
    single, ensemble = (
        model.fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for model in (ENNClassifier(), MultiBoostClassifier())
    )
    assert ensemble > single


def test_a_members_class_weight_follows_the_labels():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.tile([1, 2], 100)
    member = DecisionTreeClassifier(max_depth=1, class_weight={1: 100})
    model = MultiBoostClassifier(member, 1, max_retries=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        assert np.mean(model.fit(X, y).predict(X) == 1) > 0.9


def test_a_precomputed_kernel_is_refused():
    with pytest.raises(ValueError, match="precomputed"):
        MultiBoostClassifier(SVC(kernel="precomputed")).fit(np.eye(4), [0, 0, 1, 1])
