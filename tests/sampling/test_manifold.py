import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from sklearn_tefd.sampling._manifold import (
    density_index,
    geodesic_distances,
    manifold_similarity,
)


@pytest.mark.parametrize(
    ("x", "k", "expected"),
    [
        ([0, 1, 3, 7, 15, 40], 3, [1, 4 / 3, 5 / 3, 5 / 3, 1 / 3, 0]),
        ([0, 1, 3, 7, 15, 40], 2, [1, 1.5, 2, 1, 0.5, 0]),
        ([0, 1, 2, 4], 1, [1, 1, 2, 0]),
    ],
)
def test_density_vectors(x, k, expected):
    distances = abs(np.subtract.outer(x, x))
    assert_allclose(density_index(distances, np.zeros(len(x)), k), expected)


def test_similarity_vector():
    path = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0)]
    S = manifold_similarity(geodesic_distances(cdist(path, path), 1), 3)
    assert_allclose(S[0, [1, 6]], [-0.054041, -0.864665], atol=1e-6)


@given(seed=st.integers(0, 999), k=st.integers(1, 8))
def test_geodesics_equal_dijkstra(seed, k):
    X = np.random.default_rng(seed).normal(size=(60, 2))
    expected = shortest_path(kneighbors_graph(X, k, mode="distance"), directed=False)
    assert_allclose(geodesic_distances(cdist(X, X), k), expected)
