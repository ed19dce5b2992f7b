"""What the data sets share: the data folder, downloads and the returned layout."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from sklearn_tefd import __version__
from sklearn_tefd._utils.atomic import draft_of


def get_data_home(data_home: str | Path | None = None) -> Path:
    """Return the folder that holds downloaded data, without creating it.

    Parameters
    ----------
    data_home : str or path, default=None
        The folder. By default ``SKLEARN_TEFD_DATA``, or else ``~/sklearn_tefd_data``.

    Returns
    -------
    folder : Path
        Each data set has a folder of its own inside it.

    Examples
    --------
    >>> from sklearn_tefd.datasets import get_data_home
    >>> get_data_home("data").name
    'data'
    """
    folder = data_home or os.environ.get("SKLEARN_TEFD_DATA") or "~/sklearn_tefd_data"
    return Path(folder).expanduser()


def ensure_file(
    path: Path, url: str, checksum: str, download: bool, algorithm: str = "sha256"
) -> Path:
    """Return ``path`` once its sum is right, downloading it if it is absent."""

    def is_intact(file: Path) -> bool:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, algorithm).hexdigest() == checksum

    if path.exists():
        if not is_intact(path):
            raise OSError(f"{path} has the wrong checksum. Delete it to fetch it anew.")
        return path
    advice = (
        f"Save {url} as {path}, or set SKLEARN_TEFD_DATA to a folder that holds "
        f"{path.parent.name}/{path.name}."
    )
    if not download:
        raise FileNotFoundError(f"{path.name} has not been downloaded. {advice}")
    # scikit-learn's fetch_file has no timeout, User-Agent or sum other than SHA-256.
    request = Request(url, headers={"User-Agent": f"sklearn-tefd/{__version__}"})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(path) as draft:
            with urlopen(request, timeout=30) as response, draft.open("wb") as file:
                shutil.copyfileobj(response, file)
            if not is_intact(draft):
                raise OSError("it arrived incomplete or with the wrong checksum")
    except (OSError, HTTPException) as error:
        raise OSError(f"Could not download {path.name} ({error}). {advice}") from error
    return path


def check_faults(faults: Iterable[int] | int | None, last: int) -> list[int]:
    """Return the chosen fault numbers in the order given, each once."""
    if faults is None:
        return list(range(last + 1))
    chosen = list(faults) if isinstance(faults, Iterable) else [faults]
    if not chosen or any(fault not in range(last + 1) for fault in chosen):
        raise ValueError(
            f"faults must be numbers from 0 (normal) to {last}; got {faults!r}."
        )
    return [int(fault) for fault in dict.fromkeys(chosen)]


def stack_runs(
    runs: dict[Any, tuple[np.ndarray, np.ndarray]], columns: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Join each run's values and labels under a (run, sample) index."""
    values, labels = zip(*runs.values(), strict=True)
    lengths = [len(run) for run in labels]
    index = pd.MultiIndex.from_arrays(
        [
            pd.Index(runs).repeat(lengths),
            np.concatenate([np.arange(1, length + 1) for length in lengths]),
        ],
        names=["run", "sample"],
    )
    X = pd.DataFrame(np.concatenate(values), index, columns)
    return X, pd.Series(np.concatenate(labels), index, name="fault")


def bundle(X: pd.DataFrame, y: pd.Series, return_X_y: bool, **extras: Any) -> Any:
    """Return ``(X, y)``, or a Bunch that also holds the descriptions."""
    if return_X_y:
        return X, y
    return Bunch(data=X, target=y, feature_names=list(X.columns), **extras)
