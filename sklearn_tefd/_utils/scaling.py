"""Column means and deviations, with one rule for what counts as constant."""

import numpy as np

from sklearn_tefd._utils.threads import row_blocks
from sklearn_tefd._utils.typing import Array

# Squares and products of larger values overflow.
_LARGEST_VALUE = 1e150


def check_magnitude(X: Array) -> None:
    """Refuse values whose squares cannot be represented."""
    largest = max(np.fmax.reduce(X, axis=None), -np.fmin.reduce(X, axis=None))
    if float(largest) > _LARGEST_VALUE:
        raise ValueError(
            f"X holds a value of size {largest:.3g}, above the limit of "
            f"{_LARGEST_VALUE:g}. If it marks a bad reading, remove it."
        )


def column_moments(X: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return each column's mean and deviation, which is exactly 0 if it is constant."""
    check_magnitude(X)
    shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    blocks = row_blocks(*X.shape)
    # Measured from one of its own rows, a constant column is exactly zero.
    origin = X[shares.argmax()].astype(np.float64)
    mean = origin + sum(shares[rows] @ (X[rows] - origin) for rows in blocks)
    deviation = np.sqrt(sum(shares[rows] @ (X[rows] - mean) ** 2 for rows in blocks))
    deviation[deviation <= 4 * np.finfo(np.float64).eps * np.abs(mean)] = 0
    return mean, deviation


def standard_scale(X: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the mean and the factor of a z-score; the factor of a constant is 0.

    A column that never varied says nothing about the classes and has no unit to
    measure a change in, so ``(X - mean) * factor`` leaves it out.
    """
    mean, deviation = column_moments(X, weights)
    return mean, np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 0)
