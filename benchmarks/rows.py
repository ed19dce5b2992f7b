"""The data that several benchmarks share."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from sklearn_tefd.datasets import (
    fetch_rieth,
    fetch_tennessee_eastman,
    get_data_home,
    load_rieth_file,
)

_ONSETS_AND_RUNS = {"train": (21, range(1, 21)), "test": (161, range(1, 4))}


def tep_runs(subset="train", faults=None):
    """Return 20 training runs, or 3 test runs, of each Tennessee Eastman fault.

    They come from ``tep_runs/SUBSET.parquet`` in the data folder if it is there, and
    otherwise from the Rieth set.
    """
    onset, runs = _ONSETS_AND_RUNS[subset]
    path = get_data_home() / "tep_runs" / f"{subset}.parquet"
    if path.exists():
        return load_rieth_file(path, onset=onset, faults=faults, return_X_y=True)
    return fetch_rieth(subset=subset, faults=faults, runs=runs, return_X_y=True)


def tep(n_rows):
    """Return the Tennessee Eastman training set that is nearest in size."""
    if n_rows > 100_000:
        return tep_runs()
    faults = [0, 11] if n_rows < 5000 else None
    return fetch_tennessee_eastman(faults=faults, return_X_y=True)


def wide(n_rows, n_columns=500, run_length=500):
    """Return float32 sensors that follow ten slow causes; every other run is faulty."""
    rng = np.random.default_rng(0)
    n_runs = n_rows // run_length
    shocks = rng.normal(size=(n_runs, run_length, 10))
    causes = lfilter([0.4], [1, -0.9], shocks, axis=1).reshape(n_rows, -1)
    X = rng.standard_normal((n_rows, n_columns), dtype=np.float32)
    X += causes.astype(np.float32) @ rng.standard_normal((10, n_columns), np.float32)
    y = np.arange(n_rows) // run_length % 2
    X[y == 1, :20] += 1.5
    index = pd.MultiIndex.from_product(
        [range(n_runs), range(run_length)], names=["run", "sample"]
    )
    columns = [f"tag{i}" for i in range(n_columns)]
    return pd.DataFrame(X, index, columns), pd.Series(y, index, name="fault")
