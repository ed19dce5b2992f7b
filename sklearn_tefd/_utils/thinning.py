"""Fewer rows, spread evenly over time."""

import numpy as np

from sklearn_tefd._utils.typing import Array


def spread(rows: Array, limit: float) -> Array:
    """Return at most ``limit`` of the rows, and at least one, evenly spaced."""
    n_kept = min(len(rows), max(1, int(limit)))
    return rows[(2 * np.arange(n_kept) + 1) * len(rows) // max(1, 2 * n_kept)]


def thin(codes: Array, limits: Array) -> Array:
    """Return sorted positions: up to ``limits[code]`` rows of each class."""
    kept = [spread(np.flatnonzero(codes == code), n) for code, n in enumerate(limits)]
    return np.sort(np.concatenate(kept))
