"""Training rows in a form that does not depend on their order or their copies."""

import numpy as np

from sklearn_tefd._utils.threads import row_blocks
from sklearn_tefd._utils.typing import Array


def distinct_rows(X: Array, codes: Array) -> tuple[Array, Array]:
    """Find the distinct (class, row) pairs, sorted by class and then by value.

    Returns the first row that holds each pair, and each row's place among them.
    """
    # Big-endian bytes compare by their leading digits, so rounding rarely reorders.
    keys = np.empty((len(X), X.shape[1] + 1), dtype=">f8")
    keys[:, 0] = codes
    np.add(X, 0.0, out=keys[:, 1:])  # turns -0.0 into 0.0
    order = np.argsort(keys.view(f"V{keys.strides[0]}").ravel(), kind="stable")

    bits = keys.view(np.uint64)
    is_new = np.ones(len(X), dtype=bool)
    for rows in row_blocks(len(X) - 1, X.shape[1]):
        run = bits[order[rows.start : rows.stop + 1]]
        is_new[1:][rows] = (run[1:] != run[:-1]).any(axis=1)
    places = np.empty(len(X), dtype=np.intp)
    places[order] = np.cumsum(is_new) - 1
    return order[is_new], places


def merge_copies(X: Array, codes: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Sort the rows and add up the weights of copies.

    Random draws that follow are then the same for a weight as for a repeated row.
    """
    first, places = distinct_rows(X, codes)
    return X[first], codes[first], np.bincount(places, weights)


def drop_weightless(X: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Leave out the rows of zero weight, without a copy if there are none."""
    kept = slice(None) if weights.all() else weights > 0
    return X[kept], y[kept], weights[kept]
