import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_blobs
from sklearn.utils.estimator_checks import check_estimator

from sklearn_tefd import MarginDiscriminantProjection


def test_estimator_checks():
    check_estimator(MarginDiscriminantProjection())


def test_worked_vector():
    X = [[0, 0], [1, 3], [2, -1], [4, 0], [5, 4], [7, 1], [1, 8], [3, 6], [0, 10]]
    model = MarginDiscriminantProjection(scaling=None).fit(X, np.repeat([0, 1, 2], 3))
    assert_allclose(model.eigenvalues_, [54.683328, 1.316672], atol=1e-6)
    assert_allclose(model.components_[0], [0.782579, 0.622551], atol=1e-6)
    assert_allclose(model.transform(X), X @ model.components_.T)


@pytest.mark.parametrize("shape", [(1300, 4), (12, 40)], ids=["tiled", "wide"])
def test_equals_a_direct_solve(shape):
    X, y = make_blobs(*shape, centers=2, cluster_std=5, random_state=0)
    distances, same = cdist(X, X), y[:, None] == y
    margin = 0
    for sign, costs in [(1, distances + 1e9 * same), (-1, 1e9 * ~same - distances)]:
        for i, j in {frozenset(edge) for edge in enumerate(costs.argmin(axis=1))}:
            margin += sign * np.outer(X[i] - X[j], X[i] - X[j])
    expected = np.linalg.eigvalsh(margin)[::-1]

    model = MarginDiscriminantProjection(scaling=None).fit(X, y)
    V = model.components_
    found = model.eigenvalues_
    assert_allclose(found[abs(found) > 1e-6], expected[abs(expected) > 1e-6])
    assert_allclose(V @ V.T, np.eye(len(V)), atol=1e-12)
    assert_allclose(V @ margin, model.eigenvalues_[:, None] * V, atol=1e-6)


def test_no_component_is_spent_on_constant_or_copied_columns():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X.assign(constant=14.62, copy=X["ash"])
    model = MarginDiscriminantProjection(15).set_output(transform="pandas")
    projected = model.fit_transform(X, y)
    assert projected.columns[-1] == "margindiscriminantprojection12"
    assert projected.std().min() > 0.1


def test_a_draw_of_rows_estimates_the_margins():
    X, y = make_blobs(3000, 3, cluster_std=[1, 2, 3], random_state=0)
    exact = MarginDiscriminantProjection(max_samples=None).fit(X, y)
    drawn = MarginDiscriminantProjection(max_samples=1000).fit(X, y)
    assert_allclose(drawn.eigenvalues_, exact.eigenvalues_, rtol=0.2)


def test_there_are_no_more_components_than_columns():
    rows = [[0, 0], [1, 3], [4, 1]]
    assert MarginDiscriminantProjection(3).fit_transform(rows, [0, 0, 1]).shape == (
        3,
        2,
    )


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="constant"):
        MarginDiscriminantProjection().fit(np.ones((2, 2)), [0, 1])
