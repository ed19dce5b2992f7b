"""The layout of a diagnosis."""

import numpy as np
import pandas as pd

from sklearn_tefd._utils.typing import Array

COLUMNS = ("status", "fault", "confidence", "runner_up", "sensors", "score", "missing")
LABEL_COLUMNS = ("fault", "runner_up")


def list_sensors(weights: Array, names: Array, most: int | None = None) -> Array:
    """Join each row's sensors of positive weight, heaviest first."""
    lists = np.full(len(weights), "", dtype=object)
    rows = np.flatnonzero(weights.any(axis=1))
    heaviest = np.argsort(-weights[rows].astype(float), axis=1, kind="stable")[:, :most]
    for row, order in zip(rows, heaviest, strict=True):
        lists[row] = "; ".join(names[order[weights[row, order] > 0]])
    return lists


def as_frame(
    columns: dict[str, Array], classes: Array, index: pd.Index | None
) -> pd.DataFrame:
    """Return the diagnosis with labels for its codes, in a type that can be missing."""
    labels = pd.array(classes)
    named = {
        name: labels.take(columns[name], allow_fill=True) for name in LABEL_COLUMNS
    }
    return pd.DataFrame(columns | named, index, copy=False)
