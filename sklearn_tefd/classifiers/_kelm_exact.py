"""Solve ``(K + diag(ridge)) A = T`` from one triangle of a tiled matrix K."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import get_lapack_funcs, lapack

from sklearn_tefd._utils.kernels import TILE_COLUMNS, TILE_ROWS, Tiles
from sklearn_tefd._utils.threads import slices, thread_map
from sklearn_tefd._utils.typing import Array

_REFINE_FROM = 1500  # with fewer rows, refining costs more than float32 saves
_TOLERANCE = 1e-10
_MAX_REFINEMENTS = 8
_N_PARTIAL_SUMS = 8  # fixed, so that rounding does not depend on the thread count


def solve_exact(
    tiles: Tiles, ridge: Array, targets: Array, refine: bool = True
) -> Array:
    """Return A to float64 accuracy, by way of a float32 factor where that pays."""
    if refine and len(ridge) >= _REFINE_FROM:
        solution = _solve_by_refinement(tiles, ridge, targets)
        if solution is not None:
            return solution
    factor = _cholesky(tiles, ridge, np.float64)
    if factor is not None:
        return lapack.dpotrs(factor, targets, lower=True)[0]
    return _solve_indefinite(tiles, ridge, targets)


def _solve_by_refinement(tiles: Tiles, ridge: Array, targets: Array) -> Array | None:
    """Correct a float32 solve against float64 tiles; ``None`` if that stalls."""
    factor = _cholesky(tiles, ridge, np.float32)
    if factor is None:
        return None

    def correction(residual: Array) -> Array:
        return lapack.spotrs(factor, residual.astype(np.float32), lower=True)[0]

    solution = correction(targets).astype(np.float64, order="C")
    last_error = scale = np.abs(targets).max()
    for step in range(_MAX_REFINEMENTS):
        residual = targets - ridge[:, None] * solution - _multiply(tiles, solution)
        error = np.abs(residual).max()
        contraction = error / last_error
        if not contraction < (0.2 if step else np.inf):
            return None
        solution += correction(residual)
        if error * contraction <= _TOLERANCE * scale:
            return solution
        last_error = error
    return None


def _cholesky(tiles: Tiles, ridge: Array, dtype: type) -> Array | None:
    matrix = _lower_triangle(tiles, ridge, dtype)
    potrf = get_lapack_funcs("potrf", dtype=dtype)
    factor, failed = potrf(matrix, lower=True, clean=False, overwrite_a=True)
    return None if failed else factor


def _solve_indefinite(tiles: Tiles, ridge: Array, targets: Array) -> Array:
    """Solve for a user's kernel that is not positive definite."""
    *_, solution, singular = lapack.dsysv(
        _lower_triangle(tiles, ridge, np.float64),
        targets,
        lwork=64 * len(ridge),
        lower=True,
        overwrite_a=True,
    )
    if singular or not np.isfinite(solution).all():
        raise ValueError("The kernel matrix plus I/C is singular. Try another C.")
    return solution


def _strip(rows: slice, n: int) -> Iterator[slice]:
    """Yield the columns of the tiles from the diagonal rightwards."""
    yield rows
    for start in range(rows.stop, n, TILE_COLUMNS):
        yield slice(start, min(start + TILE_COLUMNS, n))


def _lower_triangle(tiles: Tiles, ridge: Array, dtype: type) -> Array:
    """Return the system in LAPACK's order, with the other triangle left unset."""
    n = len(ridge)
    matrix: Array = np.empty((n, n), dtype)

    def fill(rows: slice) -> None:
        with np.errstate(over="ignore"):  # too large for float32: float64 takes over
            for columns in _strip(rows, n):
                matrix[rows, columns] = tiles(rows, columns)

    thread_map(fill, slices(n, TILE_ROWS))
    diagonal = matrix.reshape(-1)[:: n + 1]
    # A ridge below rounding would leave duplicate rows exactly singular.
    rounding = np.finfo(np.float64).eps * np.abs(diagonal).sum(dtype=np.float64)
    with np.errstate(over="ignore"):
        diagonal += np.maximum(ridge, rounding)
    return matrix.T


def _multiply(tiles: Tiles, vectors: Array) -> Array:
    """Return K times ``vectors``, using each tile for both triangles."""
    n = len(vectors)

    def partial_sum(first_strip: int) -> Array:
        total = np.zeros_like(vectors)
        for rows in slices(n, TILE_ROWS)[first_strip::_N_PARTIAL_SUMS]:
            for columns in _strip(rows, n):
                tile = tiles(rows, columns)
                total[rows] += tile @ vectors[columns]
                if columns != rows:
                    total[columns] += tile.T @ vectors[rows]
        return total

    return np.sum(thread_map(partial_sum, range(_N_PARTIAL_SUMS)), axis=0)
