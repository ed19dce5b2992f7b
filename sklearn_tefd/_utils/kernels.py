"""Kernel matrices, computed one cache-sized tile at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from sklearn_tefd._utils.threads import slices, thread_map
from sklearn_tefd._utils.typing import Array

Tiles: TypeAlias = Callable[[slice, slice], Array]
"""Returns the given rows and columns of a matrix that is never held whole."""

TILE_ROWS, TILE_COLUMNS = 128, 256


def exponent_tiles(A: Array, B: Array, gamma: float) -> Tiles:
    """Return tiles of ``-gamma |a - b|^2``."""
    # Two more columns let one product give the whole exponent. Centring keeps that
    # difference of large squares accurate.
    centre = B.mean(axis=0)
    A, B = A - centre, B - centre
    left = np.column_stack([2 * A, -np.einsum("ij,ij->i", A, A), -np.ones(len(A))])
    right = np.column_stack([B, np.ones(len(B)), np.einsum("ij,ij->i", B, B)])
    with np.errstate(over="ignore"):  # so far away that the kernel is 0 either way
        left *= gamma
    np.clip(left, -1e300, 1e300, out=left)
    if right[:, -1].max() * gamma > 1e8:  # rounding could make it large and positive
        return lambda rows, columns: np.minimum(left[rows] @ right[columns].T, 0)
    return lambda rows, columns: left[rows] @ right[columns].T


def _exponential(exponents: Tiles, rows: slice, columns: slice) -> Array:
    exponent = exponents(rows, columns)
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Kernel:
    """A kernel function and its settings."""

    function: str | Callable[[Array, Array], Array]
    gamma: float
    degree: int = 3
    coef0: float = 1.0

    def tiles(self, A: Array, B: Array) -> Tiles:
        """Return tiles of the kernel between the rows of A and the rows of B."""
        if self.function == "rbf":
            return partial(_exponential, exponent_tiles(A, B, self.gamma))
        if self.function == "precomputed":
            return lambda rows, columns: A[rows, columns]
        return lambda rows, columns: self._between(A[rows], B[columns])

    def _between(self, A: Array, B: Array) -> Array:
        if callable(self.function):
            values = np.array(self.function(A, B), dtype=np.float64)
            if values.shape != (len(A), len(B)):
                raise ValueError(
                    "A callable kernel takes two matrices, as in SVC, and must return "
                    f"shape {(len(A), len(B))} here; it returned {values.shape}."
                )
        else:
            values = A @ B.T
            if self.function != "linear":
                with np.errstate(over="ignore"):
                    values = (self.gamma * values + self.coef0) ** self.degree
        if not np.isfinite(values).all():
            raise ValueError("The kernel overflows or is undefined on these rows.")
        return values


def multiply(tiles: Tiles, n_rows: int, coefficients: Array) -> Array:
    """Return the tiled matrix times ``coefficients``."""
    product = np.zeros((n_rows, coefficients.shape[1]))

    def multiply_strip(rows: slice) -> None:
        width = TILE_ROWS * TILE_COLUMNS // (rows.stop - rows.start)
        for columns in slices(len(coefficients), width):
            product[rows] += tiles(rows, columns) @ coefficients[columns]

    thread_map(multiply_strip, slices(n_rows, TILE_ROWS))
    return product
