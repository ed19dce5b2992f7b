"""Must-link and cannot-link pairs."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sklearn_tefd._utils.typing import Array, Data
from sklearn_tefd.sampling._affinity import nearest_exemplars


def check_pairs(pairs: Data, name: str, n_rows: int) -> Array:
    """Return pairs of row positions as an array of shape (n_pairs, 2)."""
    if pairs is None or not len(pairs):
        return np.empty((0, 2), dtype=np.intp)
    pairs = np.asarray(pairs)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
        raise ValueError(f"{name} must be a list of pairs of whole row positions.")
    if pairs.min() < 0 or pairs.max() >= n_rows:
        raise ValueError(f"{name} must hold row positions from 0 to {n_rows - 1}.")
    return pairs


def link_groups(
    must_link: Array, cannot_link: Array, codes: Array, places: Array
) -> Array:
    """Return, for each distinct row, the first that must-links join it to.

    The pairs and ``codes`` refer to all rows; ``places`` maps those to distinct rows.
    """
    across = codes[must_link[:, 0]] != codes[must_link[:, 1]]
    if across.any():
        raise ValueError(
            f"must_link joins rows {must_link[across][0].tolist()}, which belong to "
            "different classes."
        )
    n = places.max() + 1
    graph = coo_array((np.ones(len(must_link)), tuple(places[must_link].T)), (n, n))
    _, components = connected_components(graph, directed=False)
    groups = np.unique(components, return_index=True)[1][components]
    joined = np.equal(*groups[places[cannot_link]].T)
    if joined.any():
        raise ValueError(
            f"cannot_link parts rows {cannot_link[joined][0].tolist()}, which are "
            "identical or are joined by must_link."
        )
    return groups


def constrain(S: Array, groups: Array, cannot_link: Array) -> None:
    """Apply the four rules to the similarities, in place."""
    labels, sizes = np.unique(groups, return_counts=True)
    for label in labels[sizes > 1]:
        # With s(k, j) = 0, a point is as similar to j as it is to k.
        linked = np.flatnonzero(groups == label)
        closest = S[linked].max(axis=0)
        closest[linked] = 0
        S[linked], S[:, linked] = closest, closest[:, None]
    for one, other in np.unique(groups[cannot_link], axis=0):
        ones, others = groups == one, groups == other
        S[np.ix_(ones, others)] = S[np.ix_(others, ones)] = -np.inf


def assign_clusters(S: Array, exemplars: Array, groups: Array) -> Array:
    """Give each row its most similar exemplar that breaks no constraint.

    The similarities alone do not stop two rows that cannot link from choosing the same
    third row. A group that every cluster refuses becomes a cluster of its own.
    """
    exemplars = exemplars[np.unique(groups[exemplars], return_index=True)[1]]
    _, leaders, places = np.unique(groups, return_index=True, return_inverse=True)
    leaders[places[exemplars]] = exemplars
    clusters = nearest_exemplars(S, exemplars)[leaders[places]]

    forbidden = np.isneginf(S)
    waiting = forbidden.any(axis=1) & ~np.isin(groups, groups[exemplars])
    clusters[waiting] = -1
    for row in np.unique(leaders[places[waiting]]):
        allowed = np.setdiff1d(exemplars, clusters[forbidden[row]])
        if not len(allowed):
            allowed, exemplars = np.array([row]), np.append(exemplars, row)
        clusters[groups == groups[row]] = allowed[S[row, allowed].argmax()]
    return clusters


def pairs_within(pairs: Array, rows: Array) -> Array:
    """Keep the pairs with both ends in ``rows``, which increase, as positions in it."""
    return np.searchsorted(rows, pairs[np.isin(pairs, rows).all(axis=1)])
