"""The benchmark's protocols, each with the models that it compares."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from sklearn_tefd._utils.typing import Estimator
from sklearn_tefd.cli.protocols import _models
from sklearn_tefd.cli.protocols._per_fault import per_fault
from sklearn_tefd.cli.protocols._settings import Settings

__all__ = ["PROTOCOLS", "Settings", "run_protocol"]


class Protocol(NamedTuple):
    """A way to score one named model, and the models to score."""

    score: Callable[[str, Estimator, Settings], pd.DataFrame]
    models: dict[str, Estimator]


PROTOCOLS = {
    "per-fault": Protocol(per_fault, _models.PER_FAULT),
}


def run_protocol(
    name: str, chosen: Sequence[str] | None, settings: Settings
) -> pd.DataFrame:
    """Return a table with the columns (model, measure)."""
    score, models = PROTOCOLS[name]
    if unknown := [model for model in chosen or () if model not in models]:
        raise ValueError(
            f"{name} has no model {unknown[0]!r}. Its models: {', '.join(models)}."
        )
    tables = {
        model: score(model, models[model], settings) for model in chosen or models
    }
    return pd.concat(tables, axis=1, names=["model", None])
