import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import affinity_propagation
from sklearn.datasets import make_blobs

from sklearn_tefd.sampling._affinity import pass_messages, propagate_affinity


def test_worked_vector():
    S = np.array([[-6.0, -1, -9], [-1, -6, -4], [-9, -4, -6]])
    R, A, totals = np.zeros((3, 3)), np.zeros((3, 3)), np.zeros(3)
    pass_messages(S, R, A, totals, 0.5)
    assert_allclose(R, [[-2.5, 2.5, -4], [1.5, -2.5, -1.5], [-2.5, 1, -1]])
    diagonal = A.diagonal().copy()
    pass_messages(S, R, A, totals, 0.5)  # completes the first iteration's A
    np.fill_diagonal(A, diagonal)
    assert_allclose(A, [[0.75, -0.75, -0.5], [-1.25, 1.75, -0.5], [-0.5, 0, 0]])
    assert propagate_affinity(S, 0.5, 200, 15).exemplars.tolist() == [1]


@pytest.mark.parametrize("n_rows", [30, 100, 300, 1100])
def test_same_exemplars_as_scikit_learn(n_rows):
    X, _ = make_blobs(n_rows, 5, centers=6, random_state=0)
    S = -cdist(X, X, "sqeuclidean")
    np.fill_diagonal(S, np.median(S))
    expected, _, n_iter = affinity_propagation(
        S, preference=S[0, 0], damping=0.8, return_n_iter=True, random_state=0
    )
    found = propagate_affinity(S, 0.8, 200, 15)
    assert_array_equal(found.exemplars, expected)
    assert found.n_iter == n_iter


@pytest.mark.parametrize("n_rows", [2, 7, 70])
def test_responsibilities_with_tied_forbidden_and_positive_offers(n_rows):
    rng = np.random.default_rng(0)
    S = rng.choice([-np.inf, -3, -1.5, 0, 2, 1e-300], (n_rows, n_rows))
    S[::2] += rng.normal(size=n_rows)
    np.fill_diagonal(S, -2)
    R = np.zeros_like(S)
    pass_messages(S, R, np.zeros_like(S), np.zeros(n_rows), 0.5)
    rivals = [np.delete(S, k, axis=1).max(axis=1) for k in range(n_rows)]
    assert_array_equal(R, 0.5 * (S - np.transpose(rivals)))
