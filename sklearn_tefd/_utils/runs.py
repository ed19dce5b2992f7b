"""Where time breaks in a table, read from its index."""

from dataclasses import dataclass, replace
from datetime import datetime
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sklearn_tefd._utils.typing import Array, Data, State

_STEPS_PER_BREAK = 3  # a longer silence than this many usual steps is a break
_STEPS_PER_SKIP = 1.5
_FEWEST_TO_CALL_SHUFFLED = 10

# What lies before a row: nothing (0), a row or two that are absent, or a break.
SKIP, START = 1, 2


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

    @classmethod
    def of_row(cls, time: Any, run: Any) -> "Timeline":
        """Read one row's labels, as :meth:`of` would in an index."""
        runs = np.empty(1, dtype=object)
        runs[0] = 0 if run is None else run
        if isinstance(time, Real) and not isinstance(time, np.timedelta64):
            return cls(runs, np.array([float(time)]), False)
        if isinstance(time, datetime | np.datetime64) and not pd.isna(time):
            return cls(runs, np.array([pd.Timestamp(time).timestamp()]), True)
        if time is None:
            return cls(runs, np.array([np.nan]), False)
        return replace(cls.of(pd.Series(0, [time])), runs=runs)

    def usual_step(self) -> float:
        """Return the median step forwards within a run, or NaN if there is none."""
        steps = np.diff(self.times)[self.runs[1:] == self.runs[:-1]]
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.nan

    def breaks(self, usual_step: float) -> Array:
        """Return 0, SKIP or START for each row; the first is a START."""
        steps = np.diff(self.times)
        new_run = self.runs[1:] != self.runs[:-1]
        breaks = new_run | (steps < 0) | (steps > _STEPS_PER_BREAK * usual_step)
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
        kinds = np.where(breaks, START, SKIP * (steps > _STEPS_PER_SKIP * usual_step))
        return np.concatenate([[START], kinds])[: len(self.times)]


def learn_timing(X: Data) -> tuple[Array, float, bool]:
    """Return X's breaks, its usual step, and whether that step is in seconds."""
    timeline = Timeline.of(X)
    step = timeline.usual_step()
    return timeline.breaks(step), step, timeline.is_clock


def continue_timeline(
    timeline: Timeline, usual_step: float, is_clock: bool, state: State
) -> Array:
    """Return the breaks among new rows, which may follow those that ``state`` saw."""
    n_seen = int("last_run" in state)
    if n_seen:
        runs = np.empty(len(timeline.runs) + 1, dtype=object)
        runs[0], runs[1:] = state["last_run"], timeline.runs
        times = np.concatenate([[state["last_time"]], timeline.times])
        timeline = Timeline(runs, times, timeline.is_clock)
    if timeline.is_clock != is_clock or np.isnan(usual_step):
        # Training gave no step of this kind. The first one depends on no later row.
        steps = np.diff(timeline.times)
        steps = steps[(steps > 0) & (timeline.runs[1:] == timeline.runs[:-1])]
        if len(steps):
            state.setdefault("first_step", steps[0])
        usual_step = state.get("first_step", np.nan)
    breaks = timeline.breaks(usual_step)[n_seen:]
    state["last_run"], state["last_time"] = timeline.runs[-1], timeline.times[-1]
    return breaks


def run_starts(X: Data) -> Array:
    """Mark the rows that start an unbroken stretch, by X's own usual step."""
    return learn_timing(X)[0] == START


def stretches(starts: Array) -> list[slice]:
    """Return the rows from each start to the next."""
    edges = [*np.flatnonzero(starts).tolist(), len(starts)]
    return list(map(slice, edges[:-1], edges[1:]))


def rows_since(marks: Array, before: int) -> Array:
    """Count rows since the last mark; ``before`` is the count just before row 0."""
    rows = np.arange(len(marks))
    return rows - np.maximum.accumulate(np.where(marks, rows, -1 - before))
