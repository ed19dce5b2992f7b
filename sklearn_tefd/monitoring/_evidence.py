"""What a watcher finds in some rows, before and after the limits are applied."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from sklearn_tefd._utils.typing import Array, State

CERTAIN = 10.0  # the score of a constant sensor that moved, or of a jump


class Clues(NamedTuple):
    """What the diagnoser names a fault by."""

    features: Array
    shares: Array
    """The classifier's probability of each class."""
    cleared: Array
    """The rows at which the memories started afresh."""


class Evidence(NamedTuple):
    """What a model measures on some rows."""

    statistics: Array
    """Not negative, of shape (rows, statistics)."""
    blame: Callable[[], Array]
    """Returns each sensor's part in it, in any unit, of shape (rows, sensors)."""
    signals: tuple[Array, ...]
    """Columns of normal mean 0 and deviation 1, less the offset that follows drift."""
    clues: Clues | None = None


Gauge: TypeAlias = Callable[[Array, Array, State, Array | None], Evidence]
"""Measures rows, given their breaks, the state before them and an offset for drift."""


@dataclass
class Verdict:
    """Evidence held against the limits. A score above 1 is an alarm."""

    evidence: Evidence
    scores: Array
    missing: Array
    """The watched sensors that gave no value."""
    has_data: Array
    """The rows in which at least half of them have one, their own or a held one."""
    certain: Array
    """The sensors that are abnormal whatever the model says."""

    @cached_property
    def contributions(self) -> Array:
        """Each row's score, shared out among the sensors."""
        blame = self.evidence.blame() * ~self.missing
        shares = blame / np.maximum(blame.sum(axis=1, keepdims=True), 1e-300)
        shares += CERTAIN * self.certain
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        return shares * self.scores[:, None]
