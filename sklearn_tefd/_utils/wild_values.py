"""Bad readings among the normal rows, which would blind a model to their sensor."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from sklearn_tefd._utils.typing import Array

_TAIL = 0.02  # the share of a sensor's values, at each end, that may be wild
_FEWEST_ROWS = 100  # with fewer, the tails cannot be told from the rest


def find_wild_values(values: Array) -> Array:
    """Mark one sensor's values that are far out of its range, or lone huge spikes.

    For Gaussian noise both limits are beyond 12 deviations.
    """
    present = ~np.isnan(values)
    if np.count_nonzero(present) < _FEWEST_ROWS:
        return np.zeros_like(present)
    filled = pd.Series(values, dtype=np.float64).ffill().bfill().to_numpy()
    low, high = np.quantile(filled, [_TAIL, 1 - _TAIL])
    margin = 2.5 * (high - low) or np.inf  # a switch has no range to be far out of
    wild = (filled < low - margin) | (filled > high + margin)

    usual_jump = np.quantile(np.abs(np.diff(filled)), 1 - 2 * _TAIL) or np.inf
    spike = np.abs(filled - median_filter(filled, 7, mode="mirror"))
    return present & (wild | (spike > 5 * usual_jump))
