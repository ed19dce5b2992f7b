"""The landmark (Nystrom) solver, whose memory does not grow with the rows.

With kernel K between rows and landmarks, L among the landmarks, and weights W, it
solves the normal equations ``(K' W K + L / C) A = K' W T``.
"""

import numpy as np
from scipy.linalg import blas

from sklearn_tefd._utils.kernels import TILE_COLUMNS, TILE_ROWS, Kernel
from sklearn_tefd._utils.threads import slices, thread_map
from sklearn_tefd._utils.typing import Array
from sklearn_tefd.classifiers._kelm_exact import solve_exact


def choose_landmarks(
    codes: Array, weights: Array, n_landmarks: int, rng: np.random.Generator
) -> Array:
    """Draw rows in proportion to their weights, with one of every class first."""
    order = np.argsort(rng.exponential(size=len(codes)) / weights)
    firsts = np.unique(codes[order], return_index=True)[1]
    order = np.concatenate([order[firsts], np.delete(order, firsts)])
    return np.sort(order[:n_landmarks])


def accumulate(
    normal_matrix: Array,
    normal_targets: Array,
    kernel: Kernel,
    X: Array,
    landmarks: Array,
    targets: Array,
    weights: Array,
) -> None:
    """Add rows to ``K' W T`` and to the upper triangle of ``K' W K``, in place."""
    tiles = kernel.tiles(X, landmarks)
    roots = np.sqrt(weights)[:, None]
    design = np.empty((len(X), len(landmarks)))

    def fill(rows: slice) -> Array:
        for columns in slices(len(landmarks), TILE_COLUMNS):
            np.multiply(tiles(rows, columns), roots[rows], out=design[rows, columns])
        return design[rows].T @ (roots[rows] * targets[rows])

    normal_targets += sum(thread_map(fill, slices(len(X), TILE_ROWS)))
    blas.dsyrk(1, design.T, beta=1, c=normal_matrix.T, lower=True, overwrite_c=True)


def solve_normal_equations(
    normal_matrix: Array,
    normal_targets: Array,
    kernel: Kernel,
    landmarks: Array,
    C: float,
) -> Array:
    """Return the coefficients of the landmarks."""
    penalty = kernel.tiles(landmarks, landmarks)

    def system(rows: slice, columns: slice) -> Array:
        return normal_matrix[rows, columns] + penalty(rows, columns) / C

    # The equations square the kernel's condition number, which is beyond float32.
    no_ridge = np.zeros(len(landmarks))
    return solve_exact(system, no_ridge, normal_targets, refine=False)
