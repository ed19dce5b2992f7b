"""Neighbourhoods, and the geodesics and densities that come from them."""

import numpy as np

from sklearn_tefd._utils.jit import kernel
from sklearn_tefd._utils.typing import Array

_TIE = 1 + 1e-9  # equal distances differ by rounding once the columns are scaled


def neighborhoods(distances: Array, n_neighbors: int) -> Array:
    """Mark, in each row, the other points no farther than its k-th neighbour.

    Points at an infinite distance are never neighbours.
    """
    k = min(n_neighbors, len(distances) - 1)
    # Position 0 is the point itself.
    reach = np.partition(distances, k, axis=1)[:, [k]]
    near = (distances <= reach * _TIE) & (distances < np.inf)
    np.fill_diagonal(near, False)
    return near


@kernel
def _shorten_paths(paths: Array, tails: Array, heads: Array, lengths: Array) -> int:
    """Relax each edge for all destinations at once, and count the improvements."""
    n_shortened = 0
    for edge in range(len(tails)):
        here, there, length = paths[tails[edge]], paths[heads[edge]], lengths[edge]
        for k in range(len(paths)):
            detour = length + there[k]
            n_shortened += detour < here[k]
            here[k] = min(here[k], detour)
    return n_shortened


def geodesic_distances(distances: Array, n_neighbors: int) -> Array:
    """Return the shortest paths through the neighbour graph; no path is infinite."""
    near = neighborhoods(distances, n_neighbors)
    tails, heads = np.nonzero(near | near.T)
    edges = [tails, heads, distances[tails, heads]]
    paths = np.full(distances.shape, np.inf)
    np.fill_diagonal(paths, 0)
    # Bellman-Ford in vectors beats scipy's Dijkstra at these sizes, and frees the GIL.
    while _shorten_paths(paths, *(np.ascontiguousarray(part) for part in edges)):
        edges = [part[::-1] for part in edges]
    return paths


def manifold_similarity(geodesics: Array | float, sigma: float) -> Array:
    """Return a Gaussian of the distance, less 1: 0 is alike and -1 is unrelated."""
    with np.errstate(over="ignore"):  # too far to square is unrelated
        return np.expm1(-0.5 * np.square(geodesics / sigma))


def density_index(distances: Array, clusters: Array, n_neighbors: int) -> Array:
    """Return each point's reverse neighbours per neighbour, inside its own cluster."""
    inside = np.where(clusters[:, None] == clusters, distances, np.inf)
    near = neighborhoods(inside, n_neighbors)
    n_near = near.sum(axis=1)
    return np.where(n_near > 0, near.sum(axis=0) / np.maximum(n_near, 1), 1.0)
