"""What a dynamic model makes of some rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sklearn_tefd._utils.typing import Array

_ABNORMAL = 3.0  # about where the departure of normal rows ends


def eighth_powers(values: Array) -> Array:
    """Return what is averaged so that one large value stands out among many."""
    powers = np.square(values, dtype=np.float64)
    powers *= powers
    powers *= powers
    return powers


@dataclass
class Reading:
    """Memories and levels, in deviations of normal operation."""

    memories: Array
    """Of shape (rows, 4 x half-lives, sensors)."""
    levels: Array
    cleared: Array
    """The rows at which the memories started afresh."""
    signals: tuple[Array, Array]
    """The standardised sensors and the scaled residuals."""

    @cached_property
    def _power_by_half_life(self) -> Array:
        n_rows, width = self.levels.shape
        return eighth_powers(self.memories).reshape(n_rows, -1, 4 * width).mean(axis=2)

    def departure(self) -> Array:
        """Return one column: the eighth-power mean of all memories and levels."""
        powers = self._power_by_half_life
        total = 4 * powers.sum(axis=1) + eighth_powers(self.levels).mean(axis=1)
        return (total[:, None] / (4 * powers.shape[1] + 1)) ** (1 / 8)

    def features(self) -> Array:
        """Return the columns of ``DynamicFeatures``."""
        # These saturate, so that a mild stretch of a fault resembles a severe one.
        overall = np.tanh(np.sqrt(self._power_by_half_life) / _ABNORMAL**4)
        parts = [self.memories.reshape(len(self.levels), -1), self.levels, overall]
        features = np.concatenate(parts, axis=1, dtype=np.float32)
        own = features[:, : -overall.shape[1]]
        np.arcsinh(own / 2, out=own)
        return features
