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


def join_pieces(pieces: list[tuple[Array, ...]]) -> dict[str, Array]:
    """Join the columns of consecutive batches of rows, under their names."""
    joined = map(np.concatenate, zip(*pieces, strict=True))
    return dict(zip(COLUMNS, joined, strict=True))


def as_frame(
    columns: dict[str, Array], classes: Array, index: pd.Index | None
) -> pd.DataFrame:
    """Return the diagnosis with labels for its codes, in a type that can be missing."""
    labels = pd.array(np.append(classes, classes[:1]))
    labels[-1] = None  # what the code -1 picks, sooner than take(allow_fill=True)
    named = {name: labels[columns[name]] for name in LABEL_COLUMNS}
    return pd.DataFrame(columns | named, index, copy=False)
