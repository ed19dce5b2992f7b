"""Warnings of tags that the model needs and does not get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sklearn_tefd._utils.words import list_some, quote
from sklearn_tefd.cli._messages import complain
from sklearn_tefd.metrics._missing import describe_missing
from sklearn_tefd.monitoring import FaultDiagnoser

_LONG_GAP = 30  # rows


def warn_of_missing(rates: pd.Series) -> None:
    """Name the tags that have no value in much of the data."""
    if text := describe_missing(rates):
        complain("warning", text)


class GapWatch:
    """Names a tag once in each long gap of a feed, which may never end."""

    def __init__(self, model: FaultDiagnoser) -> None:
        watched = ~np.isin(model.feature_names_in_, model.ignored_sensors_)
        self.tags = model.feature_names_in_[watched]
        self.hold_limits = model.hold_limits_[watched]
        self.gaps, self.n_missing = np.zeros((2, len(self.tags)), dtype=int)
        self.seen = np.zeros(len(self.tags), dtype=bool)  # in this run
        self.n_rows, self.run = 0, None

    def see(self, values: Mapping[str, float], run: Any) -> None:
        """Take the next row."""
        blank = np.isnan([values[tag] for tag in self.tags])
        self.seen = self.seen & (run == self.run) | ~blank
        self.n_rows, self.run = self.n_rows + 1, run
        self.gaps = (self.gaps + 1) * blank
        self.n_missing += (self.gaps > self.hold_limits) | ~self.seen
        if len(lost := self.tags[self.gaps == self.hold_limits + _LONG_GAP]):
            names = list_some(map(quote, lost), 10)
            complain(
                "warning",
                f"There has been no value for {names} in the last {_LONG_GAP} rows.",
            )

    def rates(self) -> pd.Series:
        """Return the share of the rows so far in which each tag had no value."""
        return pd.Series(self.n_missing / self.n_rows, self.tags)
