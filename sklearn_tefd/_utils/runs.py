"""Where time breaks in a table, read from its index."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sklearn_tefd._utils.typing import Array, Data

_STEPS_PER_BREAK = 3  # a longer silence than this many usual steps is a break
_FEWEST_TO_CALL_SHUFFLED = 10


class ShuffledRowsError(ValueError):
    """Rows are not in time order."""


@dataclass(frozen=True)
class Timeline:
    """Each row's run and time. Times are seconds, or the numbers of the index."""

    runs: Array
    times: Array
    is_clock: bool

    @classmethod
    def of(cls, X: Data) -> "Timeline":
        """Read X's index; rows without one are a single unbroken run."""
        if not isinstance(X, pd.DataFrame | pd.Series):
            n_rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
            return cls(np.zeros(n_rows), np.full(n_rows, np.nan), False)
        index, runs = X.index, np.zeros(len(X))
        if isinstance(index, pd.MultiIndex):
            runs = index.droplevel(-1).to_flat_index().to_numpy()
            index = index.get_level_values(-1)
        if isinstance(index, pd.PeriodIndex):
            index = index.to_timestamp()
        if isinstance(index, pd.DatetimeIndex):
            index = index - pd.Timestamp(0, tz=index.tz)
        if isinstance(index, pd.TimedeltaIndex):
            return cls(runs, index.total_seconds().to_numpy(), True)
        if pd.api.types.is_numeric_dtype(index):
            return cls(runs, index.to_numpy(np.float64, na_value=np.nan), False)
        return cls(runs, np.full(len(X), np.nan), False)

    def usual_step(self) -> float:
        """Return the median step forwards within a run, or NaN if there is none."""
        steps = np.diff(self.times)[self.runs[1:] == self.runs[:-1]]
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.nan

    def starts(self, usual_step: float) -> Array:
        """Mark the first row and every row that follows a break."""
        steps = np.diff(self.times)
        new_run = self.runs[1:] != self.runs[:-1]
        breaks = is_break(new_run, steps, usual_step)
        if len(steps) >= _FEWEST_TO_CALL_SHUFFLED:
            if (new_run | (steps < 0)).mean() > 1 / 3:
                raise ShuffledRowsError(
                    "The rows look shuffled or reversed: their index keeps stepping "
                    "backwards or changing run. Restore time order with "
                    "X.sort_index(), and split with BlockedKFold or shuffle=False."
                )
            if breaks.mean() > 1 / 2:
                raise ShuffledRowsError(
                    "The rows look shuffled or thinned: most steps of their index are "
                    f"far longer than the usual {usual_step:g}. Give consecutive rows, "
                    "sampled as often as the training rows."
                )
        return np.concatenate([[True], breaks])[: len(self.times)]


def is_break(new_run: Any, step: Any, usual_step: float) -> Any:
    """Tell, for one step or an array of them, whether history restarts."""
    return new_run | (step < 0) | (step > _STEPS_PER_BREAK * usual_step)


def run_starts(X: Data) -> Array:
    """Mark the rows that start an unbroken stretch, by X's own usual step."""
    timeline = Timeline.of(X)
    return timeline.starts(timeline.usual_step())


def stretches(starts: Array) -> list[slice]:
    """Return the rows from each start to the next."""
    edges = [*np.flatnonzero(starts).tolist(), len(starts)]
    return list(map(slice, edges[:-1], edges[1:]))
