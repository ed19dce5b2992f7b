"""Following slow normal drift by shifting each sensor's baseline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sklearn_tefd._utils.typing import Array, State

_BLOCK_ROWS = 20


@dataclass
class DriftFollower:
    """Moves an offset towards the mean of each block of rows that proved quiet.

    A block counts only if it and the next one raised no alarm, so the first rows of
    a fault are not learned either. No sensor's offset exceeds ``max_drift``
    deviations, so a fault that grows too slowly to outrun the offset still shows.
    """

    mean: Array
    deviation: Array
    half_life: float
    max_drift: float
    state: State

    def pieces(self, starts: Array) -> Iterator[slice]:
        """Yield rows that share one offset; ``learn`` must follow each piece."""
        first = 0
        while first < len(starts):
            if starts[first]:
                self.state.update(
                    drift=np.zeros((4, len(self.mean))), n_in_block=0, was_alarmed=False
                )
            last = min(len(starts), first + _BLOCK_ROWS - self.state["n_in_block"])
            if len(restarts := np.flatnonzero(starts[first + 1 : last])):
                last = first + 1 + int(restarts[0])
            yield slice(first, last)
            first = last

    @property
    def offset(self) -> Array:
        """What to subtract from the current rows."""
        return self.state["drift"][0]

    def learn(self, X: Array, alarmed: bool) -> None:
        """Take in a piece, with the offset already subtracted."""
        state = self.state
        offset, waiting, total, count = state["drift"]
        total += np.nansum(X - self.mean, axis=0)
        count += np.isfinite(X).sum(axis=0)
        state["was_alarmed"] |= alarmed
        state["n_in_block"] += len(X)
        if state["n_in_block"] < _BLOCK_ROWS:
            return
        if state["was_alarmed"]:
            waiting[:] = 0
        else:
            offset += (1 - 0.5 ** (_BLOCK_ROWS / self.half_life)) * waiting
            waiting[:] = np.where(self.deviation, total / np.maximum(count, 1), 0)
            # Shrunk as a whole, which keeps the relations between the sensors.
            varying = self.deviation > 0
            size = np.abs(offset[varying] / self.deviation[varying]).max(initial=0)
            offset /= max(1, size / self.max_drift)
        total[:] = count[:] = 0
        state.update(n_in_block=0, was_alarmed=False)
