"""The many Tennessee Eastman runs of Rieth et al., and files in their layout."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sklearn_tefd._utils.atomic import draft_of
from sklearn_tefd._utils.memory import check_memory
from sklearn_tefd._utils.validation import check_count, check_option
from sklearn_tefd.datasets._base import bundle, check_faults, ensure_file, get_data_home
from sklearn_tefd.datasets._tep_descriptions import (
    COLUMNS,
    describe_faults,
    describe_variables,
)

_URL = "https://dataverse.harvard.edu/api/access/datafile/"
_FILES = {  # the id and the MD5 sum of each
    "TEP_FaultFree_Training": (3031241, "ec126484534331f85001d8c4ebce6d17"),
    "TEP_FaultFree_Testing": (3031240, "38ad9810fc871026157086ae2c2f0ee9"),
    "TEP_Faulty_Training": (3031242, "c5f594d54c47e620ff877feb58407fda"),
    "TEP_Faulty_Testing": (3031243, "556bdb64c83021bc0c5f92e427753565"),
}
_SUBSETS = {"train": ("Training", 21), "test": ("Testing", 161)}  # with the onset
_KEYS = ["faultNumber", "simulationRun", "sample"]
_LAST_FAULT, _LAST_RUN = 20, 500
_RDATA_EXPANSION = 16  # bytes of memory to parse a compressed byte, roughly
_DESCRIPTION = """\
The Tennessee Eastman process (Downs and Vogel, 1993), as simulated by Rieth et al.
(2017), doi:10.7910/DVN/6C3JR1; public domain. 52 variables every 3 minutes, in 500 runs
of each fault. Training runs have 500 rows, and their fault starts at sample 21. Test
runs have 960 rows, and their fault starts at sample 161."""


def fetch_rieth(
    *,
    subset: str = "train",
    faults: Iterable[int] | int | None = None,
    runs: Iterable[int] | int | None = None,
    data_home: str | Path | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load the Tennessee Eastman runs of Rieth et al. (2017), downloading them once.

    There are 500 training and 500 test runs of normal operation and of each of 20
    faults. The faulty runs are a download of 494 MB (train) or 837 MB (test), which
    is parsed once, in several gigabytes of memory, and kept as Parquet. Later calls
    load only the chosen runs. It needs the extra ``cli``.

    Runs with the same number share their random numbers across all faults, so give
    ``groups`` to a splitter such as :class:`~sklearn.model_selection.GroupKFold`.

    .. warning:: This function has been tested on small files of the same layout. The
       real download has not been tried.

    Parameters
    ----------
    subset : {"train", "test"}, default="train"
        Which runs to load. Faults start at sample 21 of 500, or at 161 of 960.
    faults : list of int, default=None
        The faults whose runs to load, with 0 for the normal runs; by default all.
    runs : list of int, default=None
        The runs to load for each fault, numbered from 1 to 500; by default all.
    data_home : str or path, default=None
        The files are kept in its folder ``rieth``; see :func:`get_data_home`. The
        RData files there can be deleted once they have been parsed.
    download_if_missing : bool, default=True
        If false, a missing file is an error.
    return_X_y : bool, default=False
        Whether to return only the data and the labels.

    Returns
    -------
    dataset : Bunch or tuple
        As for :func:`load_rieth_file`, with ``DESCR``, which gives the source.

    Examples
    --------
    >>> from sklearn_tefd.datasets import fetch_rieth
    >>> fetch_rieth(faults=[0, 11], runs=range(1, 11)).data.shape  # doctest: +SKIP
    (10000, 52)
    """
    check_option(subset, "subset", _SUBSETS)
    faults, runs = check_faults(faults, _LAST_FAULT), _check_runs(runs)
    if runs and max(runs) > _LAST_RUN:
        raise ValueError(
            f"runs must be numbers from 1 to {_LAST_RUN}; got {max(runs)}."
        )
    suffix, onset = _SUBSETS[subset]
    folder = get_data_home(data_home) / "rieth"
    kinds = dict.fromkeys("Faulty" if fault else "FaultFree" for fault in faults)
    paths = [
        _ensure_parquet(folder, f"TEP_{kind}_{suffix}", download_if_missing)
        for kind in kinds
    ]
    table = pd.concat([_read_table(path, faults, runs) for path in paths])
    return _to_dataset(table, onset, faults, runs, return_X_y, DESCR=_DESCRIPTION)


def load_rieth_file(
    path: str | Path,
    *,
    onset: int,
    faults: Iterable[int] | int | None = None,
    runs: Iterable[int] | int | None = None,
    return_X_y: bool = False,
) -> Any:
    """Load Tennessee Eastman runs from a file in the layout of Rieth et al. (2017).

    Its columns are ``faultNumber``, ``simulationRun``, ``sample``, ``xmeas_1`` to
    ``xmeas_41`` and ``xmv_1`` to ``xmv_11``. The fault number names the whole run,
    including the normal rows before the onset.

    Parameters
    ----------
    path : str or path
        A Parquet, RData or CSV file. Reading it needs the extra ``cli``.
    onset : int
        The first faulty ``sample``: 21 in Rieth's training runs, 161 in the test runs.
    faults : list of int, default=None
        The faults whose runs to load, with 0 for the normal runs; by default all.
    runs : list of int, default=None
        The values of ``simulationRun`` to load; by default all.
    return_X_y : bool, default=False
        Whether to return only the data and the labels.

    Returns
    -------
    dataset : Bunch or tuple
        ``data`` is a frame of 52 columns, ``target`` the fault of each row, with 0
        before the onset, and ``groups`` its ``simulationRun``. All are indexed by
        (run, sample) and sorted; run 7 of fault 3 is ``d03_007``. The frames
        ``variables`` and ``faults`` describe them. With ``return_X_y``,
        ``(data, target)``.

    Examples
    --------
    >>> from sklearn_tefd.datasets import load_rieth_file
    >>> X, y = load_rieth_file(
    ...     "TEP_FaultFree_Training.RData", onset=21, return_X_y=True
    ... )  # doctest: +SKIP
    """
    check_count(onset, "onset")
    faults = None if faults is None else check_faults(faults, _LAST_FAULT + 1)
    runs = _check_runs(runs)
    table = _read_table(Path(path), faults, runs)
    return _to_dataset(table, onset, faults, runs, return_X_y)


def _check_runs(runs: Iterable[int] | int | None) -> list[int] | None:
    if runs is None:
        return None
    chosen = list(runs) if isinstance(runs, Iterable) else [runs]
    check_count(len(chosen), "The number of runs")
    for run in chosen:
        check_count(run, "Each of runs")
    return chosen


def _ensure_parquet(folder: Path, name: str, download: bool) -> Path:
    path = folder / f"{name}.parquet"
    if not path.exists():
        number, md5 = _FILES[name]
        source = path.with_suffix(".RData")
        ensure_file(source, f"{_URL}{number}", md5, download, "md5")
        table = _read_table(source, None, None)
        with draft_of(path) as draft:
            # Small row groups let a later call skip the runs that it does not want.
            table.to_parquet(draft, index=False, row_group_size=100_000)
    return path


def _read_rdata(path: Path) -> pd.DataFrame:
    import rdata

    way_out = "Convert it to Parquet on a larger machine."
    check_memory(_RDATA_EXPANSION * path.stat().st_size, f"Parsing {path}", way_out)
    objects = rdata.read_rda(path, default_encoding="utf-8").values()
    tables = [table for table in objects if isinstance(table, pd.DataFrame)]
    if len(tables) != 1:
        raise ValueError(f"it holds {len(tables)} data frames, not one")
    return tables[0].rename(columns=str)


def _read_table(
    path: Path, faults: list[int] | None, runs: list[int] | None
) -> pd.DataFrame:
    """Return the chosen rows, once the file's layout has been checked."""
    choices = zip(_KEYS, (faults, runs), strict=False)
    filters = [(key, "in", chosen) for key, chosen in choices if chosen]
    try:
        match path.suffix.lower():
            case ".parquet" | ".pq":
                table = pd.read_parquet(path, filters=filters or None)
            case ".rdata" | ".rda":
                table = _read_rdata(path)
            case _:
                table = pd.read_csv(path, engine="pyarrow")
        if absent := [name for name in _KEYS + COLUMNS if name not in table]:
            raise ValueError(f"it lacks {len(absent)} columns, such as {absent[0]}")
        for key, _, chosen in filters:
            table = table[table[key].isin(chosen)]
        if table.isna().any(axis=None):
            raise ValueError("it has missing values, and may be cut short")
        types = dict.fromkeys(_KEYS, np.int64) | dict.fromkeys(COLUMNS, np.float64)
        return table[_KEYS + COLUMNS].astype(types)
    except (ValueError, EOFError, NotImplementedError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{path} cannot be read as Rieth runs: {cause}") from error


def _to_dataset(
    table: pd.DataFrame,
    onset: int,
    faults: list[int] | None,
    runs: list[int] | None,
    return_X_y: bool,
    **extras: str,
) -> Any:
    for key, chosen in zip(_KEYS, (faults, runs), strict=False):
        if absent := sorted(set(chosen or ()) - set(table[key].unique())):
            raise ValueError(f"No chosen run has the {key} {absent[0]}.")
    table = table.sort_values(_KEYS)
    fault, run, sample = (table.pop(key).to_numpy() for key in _KEYS)
    starts = np.r_[True, (np.diff(fault) != 0) | (np.diff(run) != 0)]
    if (np.diff(sample)[~starts[1:]] == 0).any():
        raise ValueError("A run holds a sample twice; were two files joined?")
    names = pd.Index(map("d{:02d}_{:03d}".format, fault[starts], run[starts]))
    table.index = pd.MultiIndex.from_arrays(
        [names[starts.cumsum() - 1], sample], names=["run", "sample"]
    )
    return bundle(
        table,
        pd.Series(np.where(sample < onset, 0, fault), table.index, name="fault"),
        return_X_y,
        groups=pd.Series(run, table.index, name="simulationRun"),
        variables=describe_variables(),
        faults=describe_faults(),
        **extras,
    )
