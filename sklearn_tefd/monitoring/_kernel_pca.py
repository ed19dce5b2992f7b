"""Monitoring by kernel principal components."""

import numpy as np
from scipy.special import softmax

from sklearn_tefd._utils.kernels import Kernel, exponent_tiles, multiply
from sklearn_tefd._utils.memory import check_memory
from sklearn_tefd._utils.thinning import spread
from sklearn_tefd._utils.threads import row_blocks
from sklearn_tefd._utils.typing import Array
from sklearn_tefd._utils.validation import check_max_samples, check_real
from sklearn_tefd.monitoring._static import (
    BaseSubspaceMonitor,
    Subspace,
    count_components,
)


class KernelPCAMonitor(BaseSubspaceMonitor):
    """Alarm on T2 and SPE in the feature space of a Gaussian kernel.

    Far from the training rows the kernel vanishes and T2 falls again, so watch SPE
    too. A sensor's contribution is its squared distance from the nearest normal rows.

    Read more in the :ref:`user guide <monitors>`.

    Parameters
    ----------
    n_components : int or float, default=0.9
        How many components to keep, or the share of the variance that they hold.
    gamma : float, default=None
        The kernel is ``exp(-gamma |z - z'|^2)`` on standardised sensors. ``None``
        means one over eight times their number.
    max_samples : int or None, default=1000
        The components come from at most this many rows, spread evenly. Time grows
        with its cube. ``None`` takes all rows, which always serve to set the limits.
    statistic : {"both", "t2", "spe"}, default="both"
        What to watch. Both share the one budget.
    false_alarm_rate : float, default=0.02
        Share of normal rows that may be alarmed.
    on_delay : int, default=1
        Rows in a row above the limit that start an alarm. Shorter spikes are ignored.
    off_delay : int, default=1
        Rows in a row below the limit that end it.
    max_fill : int, default=5
        For how many rows an often blank sensor keeps its last value.
    drift_half_life : float, default=None
        If given, baselines follow quiet rows with this half-life, in rows.
    max_drift : float, default=3.0
        How far they may move, in deviations of each sensor.

    Attributes
    ----------
    subspace_ : dict of arrays
        The ``rows`` that span it, their ``coef`` and the components' ``variances``.
    n_components_ : int
        Number of components kept.
    gamma_ : float
        The value of ``gamma`` that was used.
    statistic_names_ : list of str
        The statistics that are watched.
    limits_ : ndarray of shape (n_statistics,)
        The limit of each.
    mean_, deviation_ : ndarray of shape (n_features_in_,)
        Of each sensor in normal operation.
    ignored_sensors_ : list of str
        Sensors that were missing too often to learn from.
    n_features_in_ : int
        Number of features seen in ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, when X has string column names.

    Examples
    --------
    >>> from sklearn_tefd import KernelPCAMonitor
    >>> from sklearn_tefd.datasets import make_reactor_faults
    >>> normal = make_reactor_faults(faults=[0], n_runs=4, random_state=0).data
    >>> X = make_reactor_faults(faults=[2], random_state=1).data
    >>> monitor = KernelPCAMonitor().fit(normal)
    >>> monitor.predict(X)[[50, 150]].tolist()
    [1, -1]
    >>> monitor.contributions(X).iloc[100].idxmax()
    'coolant_temperature'
    """

    def __init__(
        self,
        n_components: float = 0.9,
        *,
        gamma: float | None = None,
        max_samples: int | None = 1000,
        statistic: str = "both",
        false_alarm_rate: float = 0.02,
        on_delay: int = 1,
        off_delay: int = 1,
        max_fill: int = 5,
        drift_half_life: float | None = None,
        max_drift: float = 3.0,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.max_samples = max_samples
        self.statistic = statistic
        self.false_alarm_rate = false_alarm_rate
        self.on_delay = on_delay
        self.off_delay = off_delay
        self.max_fill = max_fill
        self.drift_half_life = drift_half_life
        self.max_drift = max_drift

    def _fit_subspace(self, Z: Array, rows: Array) -> Subspace:
        self.gamma_ = 1 / (8 * Z.shape[1]) if self.gamma is None else self.gamma
        check_real(self.gamma_, "gamma")
        basis = Z[spread(rows, check_max_samples(self.max_samples, 2))]
        n = len(basis)
        check_memory(40 * n**2, f"Kernel PCA of {n:,} rows", "Lower max_samples.")

        gram = Kernel("rbf", self.gamma_).tiles(basis, basis)(slice(n), slice(n))
        means = gram.mean(axis=0)
        values, vectors = np.linalg.eigh(gram - means - means[:, None] + means.mean())
        values, vectors = values[::-1], vectors[:, ::-1]
        n_kept = count_components(values, values.sum(), self.n_components)
        coef = vectors[:, :n_kept] / np.sqrt(values[:n_kept])
        # A last column gives the mean kernel value in the same product.
        coef = np.column_stack([coef - coef.mean(axis=0), np.full(n, 1 / n)])
        return {
            "rows": basis,
            "coef": coef,
            "centre": means @ coef,
            "variances": values[:n_kept] / max(1, n - 1),
        }

    def _distances(self, subspace: Subspace, Z: Array) -> Array:
        tiles = Kernel("rbf", self.gamma_).tiles(Z, subspace["rows"])
        product, centre = multiply(tiles, len(Z), subspace["coef"]), subspace["centre"]
        squares = (product[:, :-1] - centre[:-1]) ** 2
        spe = 1 - 2 * product[:, -1] + centre[-1] - squares.sum(axis=1)
        return np.column_stack(
            [squares @ (1 / subspace["variances"]), np.maximum(spe, 0)]
        )

    def _blame(self, Z: Array) -> Array:
        normal = self.subspace_["rows"]
        closeness = exponent_tiles(Z, normal, 0.5)
        nearest = [
            softmax(closeness(rows, slice(None)), axis=1) @ normal
            for rows in row_blocks(len(Z), len(normal))
        ]
        return (Z - np.concatenate(nearest)) ** 2
