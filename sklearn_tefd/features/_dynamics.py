"""Linear dynamics of normal operation, and how far each sensor departs from them.

A window is a standardised row, the rows before it, and a 1. The inverse of the
windows' second moments gives two regressions for every sensor at once: its
*forecast* from the past, and its *balance* from the past and the other sensors now.
"""

from typing import NamedTuple

import numpy as np

from sklearn_tefd._utils.gaussian import gap_patterns, precision_of
from sklearn_tefd._utils.runs import rows_since
from sklearn_tefd._utils.typing import Array, State


def make_windows(Z: Array, breaks: Array, n_lags: int, state: State) -> Array:
    """Return each row's window, with NaN for whatever lies before a break or a skip."""
    n_rows, width = Z.shape
    rows = np.vstack([state.get("past", np.zeros((n_lags, width))), Z])
    age = rows_since(breaks > 0, state.get("age", 0))
    windows = np.ones((n_rows, (n_lags + 1) * width + 1))
    for lag in range(n_lags + 1):
        columns = windows[:, lag * width : (lag + 1) * width]
        columns[:] = rows[n_lags - lag : len(rows) - lag]
        if age.min() < lag:
            columns[age < lag] = np.nan
    state["past"], state["age"] = rows[n_rows:].copy(), int(age[-1])
    return windows


class Dynamics(NamedTuple):
    """The precision of whole windows and of their past, and the regressions."""

    precision: Array
    past_precision: Array
    coef: Array
    """Maps a window to the errors of the forecasts, and then of the balances."""
    variance: Array
    """Of each of those errors, on the rows that were fitted."""
    optimism: Array
    """How many times larger they are expected to be on new rows."""

    @classmethod
    def fit(cls, gram: Array, n_windows: int, width: int, ridge: float) -> "Dynamics":
        """Solve for the regressions of the first ``width`` columns."""
        precision = precision_of(gram / n_windows, ridge)
        now = precision[:width]
        forecast_covariance = np.linalg.inv(now[:, :width])
        forecast = np.linalg.solve(now[:, :width], now)
        past = precision[width:, width:] - now[:, width:].T @ forecast[:, width:]
        variance = np.concatenate([forecast_covariance.diagonal(), now.diagonal()])
        # Without this, models fitted on more and on fewer rows could be told apart.
        n_inputs = np.repeat([len(gram) - width, len(gram) - 1], width)
        optimism = 1 / np.maximum(1 - n_inputs / n_windows, 0.4)
        coef = np.vstack([forecast, now]).T.copy()
        return cls(precision, past, coef, variance, optimism)

    def offset_map(self) -> Array:
        """Return the map from balance residuals to each sensor's lasting offset.

        An offset disturbs every forecast that uses the sensor. Matching that whole
        pattern gives the sensor itself a larger score than any that it disturbs.
        """
        width = len(self.variance) // 2
        n_rows = (len(self.coef) - 1) // max(1, width)
        response = self.coef[:-1, :width].reshape(n_rows, width, width).sum(axis=0)
        size = np.einsum(
            "ij,ij->i", response @ self.precision[:width, :width], response
        )
        return (
            np.sqrt(self.variance[width:, None] / np.maximum(size, 1e-12)) * response.T
        )

    def residuals(self, windows: Array) -> Array:
        """Return the errors in units of their deviation; NaN for a missing sensor."""
        residuals = windows @ self.coef / np.sqrt(self.variance)
        for rows, gaps in gap_patterns(np.isnan(windows)):
            residuals[rows] = self._residuals_without(windows[rows], gaps)
        return residuals / self.optimism

    def _residuals_without(self, windows: Array, gaps: Array) -> Array:
        """Return the residuals of regressions that leave out the columns ``gaps``."""
        width = len(self.variance) // 2
        past_gaps = gaps[gaps >= width]
        windows[:, gaps] = 0
        errors, variance = windows @ self.coef, self.variance.copy()

        # The forecast infers the missing past, and its error grows by that doubt.
        past = self.past_precision[past_gaps - width]
        lost = self.coef[past_gaps, :width]
        through = np.linalg.solve(past[:, past_gaps - width], lost)
        errors[:, :width] -= windows[:, width:] @ past.T @ through
        variance[:width] += (lost * through).sum(axis=0)

        # The balance comes from the precision of the remaining columns.
        whole = self.precision[gaps]
        through = np.linalg.solve(whole[:, gaps], whole[:, :width])
        errors[:, width:] -= windows @ whole.T @ through
        variance[width:] -= (whole[:, :width] * through).sum(axis=0)

        absent = gaps[gaps < width]
        variance[absent] = variance[absent + width] = np.nan
        return errors / np.sqrt(np.maximum(variance, 1e-12))
