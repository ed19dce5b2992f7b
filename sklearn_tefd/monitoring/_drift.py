"""Following slow normal drift by shifting the baseline of what a model watches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sklearn_tefd._utils.typing import Array, State

_BLOCK_ROWS = 20


@dataclass
class DriftFollower:
    """Moves an offset towards the mean of each block of rows that proved quiet.

    A block counts only if it and the next one raised no alarm, so the first rows of
    a fault are not learned either. No signal's offset exceeds ``max_drift``
    deviations, so a fault that grows too slowly to outrun the offset still shows.
    """

    half_life: float
    max_drift: float
    state: State

    def pieces(self, starts: Array) -> Iterator[tuple[slice, Array | None]]:
        """Yield rows and the offset that they share; ``learn`` must follow each."""
        first, state = 0, self.state
        while first < len(starts):
            if starts[first]:
                state.update(drift=None, n_in_block=0, was_alarmed=False)
            last = min(len(starts), first + _BLOCK_ROWS - state["n_in_block"])
            if len(restarts := np.flatnonzero(starts[first + 1 : last])):
                last = first + 1 + int(restarts[0])
            yield (
                slice(first, last),
                None if state["drift"] is None else state["drift"][0],
            )
            first = last

    def learn(self, signals: Array, alarmed: bool) -> None:
        """Take in a piece's signals, in deviations, with the offset subtracted."""
        state = self.state
        if state["drift"] is None:
            state["drift"] = np.zeros((4, signals.shape[1]))
        offset, waiting, total, count = state["drift"]
        total += np.nansum(signals, axis=0)
        count += np.isfinite(signals).sum(axis=0)
        state["was_alarmed"] |= alarmed
        state["n_in_block"] += len(signals)
        if state["n_in_block"] < _BLOCK_ROWS:
            return
        if state["was_alarmed"]:
            waiting[:] = 0
        else:
            offset += (1 - 0.5 ** (_BLOCK_ROWS / self.half_life)) * waiting
            # Shrunk as a whole, which keeps the relations between the signals.
            offset /= max(1, np.abs(offset).max() / self.max_drift)
            waiting[:] = total / np.maximum(count, 1)
        total[:] = count[:] = 0
        state.update(n_in_block=0, was_alarmed=False)
