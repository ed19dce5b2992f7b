import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import check_estimator

from sklearn_tefd import ENNClassifier
from sklearn_tefd.classifiers._enn_learning import _run_epoch, extension_distances

X, y = load_wine(return_X_y=True)


@pytest.mark.parametrize("init", ["range", "moments"])
def test_estimator_checks(init):
    check_estimator(ENNClassifier(init=init))


def test_worked_vector():
    rows, codes = np.array([[0.0, 0], [4, 2], [3, 1], [11, 5]]), np.array([0, 0, 1, 1])
    model = ENNClassifier(max_iter=2, shuffle=False).fit(rows, codes)
    # No epoch improves on the start, which is therefore kept.
    assert_allclose(model.lower_bounds_, [[0, 0], [3, 1]])
    assert_allclose(model.upper_bounds_, [[4, 2], [11, 5]])
    centers, widths = model.centers_, model.half_widths_
    distances = extension_distances(rows, centers, widths)
    assert_allclose(distances, [[2, 3.25], [2, 1.25], [0.5, 2], [8.5, 2]])
    rates, order, movable = np.full(4, 0.1), np.arange(4), np.ones(2, dtype=bool)
    for expected in [[2.12, 1.11, 6.87, 2.89], [2.2388, 1.2189, 6.7413, 2.7811]]:
        _run_epoch(rows, codes, rates, order, centers, 1 / widths, movable)
        assert_allclose(centers.ravel(), expected)


def test_the_best_epoch_is_kept():
    model = ENNClassifier().fit(X[:, :2], y)
    assert model.error_curve_.min() < model.error_curve_[0]
    assert 1 - model.score(X[:, :2], y) == pytest.approx(model.error_curve_.min())


@pytest.mark.parametrize("init", ["range", "moments"])
def test_a_new_class_leaves_the_others_alone(init):
    model = ENNClassifier(init=init).fit(X[y > 0], y[y > 0])
    lower, upper = model.lower_bounds_, model.upper_bounds_
    model.partial_fit(X[y == 0], y[y == 0])
    assert_array_equal(model.lower_bounds_[1:], lower)
    assert_array_equal(model.upper_bounds_[1:], upper)
    assert model.score(X[y == 0], y[y == 0]) > 0.9


def test_batches_reach_the_same_widths_as_one_fit():
    model = ENNClassifier()
    for rows in np.array_split(np.arange(len(X)), 60):
        model.partial_fit(X[rows], y[rows], classes=[0, 1, 2, 3])
    assert_allclose(model.half_widths_[:3], ENNClassifier().fit(X, y).half_widths_)
    assert not model.predict_proba(X)[:, 3].any()


def test_constant_sensors_and_a_class_of_one_row():
    rows = [[0, 1, 14.62], [1, 1, 14.62], [5, 2, 14.62], [6, 4, 14.62], [9, 9, 14.62]]
    model = ENNClassifier().fit(rows, list("aabbc"))
    assert model.predict(np.add(rows, [0, 0, 100])).tolist() == list("aabbc")
