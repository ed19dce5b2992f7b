import io
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.cli import main
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.io import save_model


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Return a function that runs the command in this process, in a new folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin="", status=0):
        source = io.BytesIO(stdin.encode()) if type(stdin) is str else stdin.open("rb")
        with io.TextIOWrapper(source) as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            found = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err, last=err.rstrip().split("\n")[-1])

    return run


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Return a function that starts the command as a process, with pipes."""
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # would hide a lost flush
    processes = []

    def popen(*arguments):
        line = [sys.executable, "-m", "sklearn_tefd", *map(str, arguments)]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        # A child of a background job would otherwise inherit a deafness to Ctrl-C.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        processes.append(subprocess.Popen(line, cwd=tmp_path, text=True, **pipes))
        signal.signal(signal.SIGINT, before)
        return processes[-1]

    yield popen
    for process in processes:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """Return two exports, their incidents, and a model fitted on the first."""
    folder = tmp_path_factory.mktemp("plant")
    names = {0: "normal", 2: "=warm", 6: "stuck"}

    def export(name, seed, first):
        X, y = make_reactor_faults(
            faults=list(names), n_samples=200, random_state=seed, return_X_y=True
        )
        day, row = divmod(np.arange(len(X)), 200)  # each run starts at midnight
        minutes = pd.to_timedelta(1440 * day + 5 * row, "min")
        times = (pd.Timestamp(first) + minutes).rename("time")
        X = X.round(4).set_axis(times).rename(columns={"coolant_flow": "=A1+1"})
        y = y.map(names).set_axis(times)
        X.to_csv(folder / f"{name}.csv")
        spans = times.to_series().groupby(y).agg(start="min", end="max").drop("normal")
        spans.rename_axis("fault").to_csv(folder / f"{name}-events.csv")
        return X, y

    X, y = export("history", 0, "2024-03-01")
    X_new, y_new = export("march", 1, "2024-03-10")
    model = FaultDiagnoser(normal_label="normal").fit(X, y)
    save_model(model, folder / "plant.model")
    paths = {
        "history": folder / "history.csv",
        "incidents": folder / "history-events.csv",
        "march": folder / "march.csv",
        "march_incidents": folder / "march-events.csv",
        "saved": folder / "plant.model",
    }
    return SimpleNamespace(X=X, y=y, X_new=X_new, y_new=y_new, model=model, **paths)


@pytest.fixture(scope="session")
def assert_says():
    """Return a check that a CSV text holds a diagnosis."""

    def check(text, diagnosis):
        expected = diagnosis.to_csv()
        found, expected = (
            pd.read_csv(io.StringIO(csv)) for csv in (text.replace("'=", "="), expected)
        )
        pd.testing.assert_frame_equal(found, expected, rtol=1e-5, check_dtype=False)

    return check
