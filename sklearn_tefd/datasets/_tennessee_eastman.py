"""The classic Tennessee Eastman files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_tefd._utils.validation import check_option
from sklearn_tefd.datasets._base import (
    bundle,
    check_faults,
    ensure_file,
    get_data_home,
    stack_runs,
)
from sklearn_tefd.datasets._tep_checksums import SHA256
from sklearn_tefd.datasets._tep_descriptions import (
    COLUMNS,
    describe_faults,
    describe_variables,
)

_URL = (
    "https://raw.githubusercontent.com/camaramm/tennessee-eastman-profBraatz/"
    "0643318858ce7c87292bd59820b459e12a13d009/"
)
_SUFFIXES = {"train": [""], "test": ["_te"], "all": ["", "_te"]}
_NORMAL_TEST_ROWS = 160
_DESCRIPTION = """\
The Tennessee Eastman process (Downs and Vogel, 1993), as simulated by Russell, Chiang
and Braatz; copyright 1998-2002 The Board of Trustees of the University of Illinois.
52 variables every 3 minutes. Training runs have 500 normal or 480 faulty rows. Test
runs have 960 rows, and their fault starts at sample 161."""


def fetch_tennessee_eastman(
    *,
    subset: str = "train",
    faults: Iterable[int] | int | None = None,
    data_home: str | Path | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load the classic Tennessee Eastman runs, downloading each file once.

    There is a training run and a test run of normal operation and of each of 21
    faults. Runs are named after their files, ``d00`` to ``d21`` and ``d00_te`` to
    ``d21_te``. The first 160 rows of every test run are normal, and labelled 0.

    Parameters
    ----------
    subset : {"train", "test", "all"}, default="train"
        Which runs to load.
    faults : list of int, default=None
        The faults whose runs to load, with 0 for the normal run; by default all.
    data_home : str or path, default=None
        The files are kept in its folder ``tep``; see :func:`get_data_home`. Nothing
        is written there if they are present.
    download_if_missing : bool, default=True
        If false, a missing file is an error.
    return_X_y : bool, default=False
        Whether to return only the data and the labels.

    Returns
    -------
    dataset : Bunch or tuple
        ``data`` is a frame of 52 columns and ``target`` the fault of each row, both
        indexed by (run, sample). The frames ``variables`` and ``faults`` describe
        them, and ``DESCR`` gives the source. With ``return_X_y``, ``(data, target)``.

    Examples
    --------
    >>> from sklearn_tefd.datasets import fetch_tennessee_eastman
    >>> fetch_tennessee_eastman(faults=[0, 11]).data.shape  # doctest: +SKIP
    (980, 52)
    """
    check_option(subset, "subset", _SUFFIXES)
    faults = check_faults(faults, last=21)
    folder = get_data_home(data_home) / "tep"
    runs = {}
    for suffix in _SUFFIXES[subset]:
        for fault in faults:
            run = f"d{fault:02d}{suffix}"
            name = f"{run}.dat"
            values = np.loadtxt(
                ensure_file(
                    folder / name, _URL + name, SHA256[run], download_if_missing
                )
            )
            if run == "d00":  # the only file with a row per variable
                values = values.T
            labels = np.full(len(values), fault)
            if suffix:
                labels[:_NORMAL_TEST_ROWS] = 0
            runs[run] = values, labels
    return bundle(
        *stack_runs(runs, COLUMNS),
        return_X_y,
        variables=describe_variables(),
        faults=describe_faults(),
        DESCR=_DESCRIPTION,
    )
