import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import product

import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_array_equal

from sklearn_tefd.datasets import fetch_rieth, load_rieth_file

KEYS = ["faultNumber", "simulationRun", "sample"]
TAGS = [f"xmeas_{i}" for i in range(1, 42)] + [f"xmv_{i}" for i in range(1, 12)]


def make_table(faults, n_samples=25):
    """Rows as R holds them: by run, then by fault, with the numbers as doubles."""
    keys = [(f, r, s + 1) for r, f, s in product([1, 2, 3], faults, range(n_samples))]
    values = np.random.default_rng(faults).normal(size=(len(keys), 52))
    return pd.DataFrame(np.c_[keys, values], columns=KEYS + TAGS)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **options):
        assert host == "127.0.0.1"
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Serve small RData files on loopback, and return their folder."""
    folder = tmp_path / "served"
    folder.mkdir()
    files = {}
    for number, name, table in [
        (1, "TEP_FaultFree_Training", make_table([0])),
        (2, "TEP_Faulty_Training", make_table([1, 2])),
        (3, "TEP_Faulty_Testing", make_table([1], 165)),
    ]:
        path = folder / str(number)
        rdata.write_rda(path, {name.lower(): table})
        files[name] = number, hashlib.md5(path.read_bytes()).hexdigest()
    with HTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=folder)
    ) as server:
        # Collecting doctests can import the module twice, so patch the copy in use.
        module = fetch_rieth.__globals__
        monkeypatch.setitem(module, "_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(module, "_FILES", files)
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def test_chosen_runs_are_fetched_once_and_labelled(served, tmp_path):
    fetch = partial(fetch_rieth, faults=[2, 0], runs=[1, 3], data_home=tmp_path)
    runs = fetch()
    names = ["d00_001", "d00_003", "d02_001", "d02_003"]
    assert runs.data.index.tolist() == list(product(names, range(1, 26)))
    expected = make_table([1, 2]).query("faultNumber == 2 and simulationRun == 3")
    assert_array_equal(runs.data.loc["d02_003"], expected[TAGS])
    assert runs.target.loc["d02_003"].tolist() == [0] * 20 + [2] * 5
    assert_array_equal(runs.groups, np.repeat([1, 3, 1, 3], 25))

    for source in (tmp_path / "rieth").glob("*.RData"):
        source.unlink()
    X, y = fetch(download_if_missing=False, return_X_y=True)
    assert X.equals(runs.data)
    assert y.equals(runs.target)


def test_only_the_needed_file_is_fetched(served, tmp_path):
    runs = fetch_rieth(subset="test", faults=1, runs=2, data_home=tmp_path)
    assert runs.target.tolist() == [0] * 160 + [1] * 5
    assert {p.stem for p in (tmp_path / "rieth").iterdir()} == {"TEP_Faulty_Testing"}


def test_a_truncated_download_leaves_nothing(served, tmp_path):
    (served / "1").write_bytes((served / "1").read_bytes()[:-100])
    with pytest.raises(OSError, match="wrong checksum"):
        fetch_rieth(faults=0, data_home=tmp_path)
    assert not list((tmp_path / "rieth").iterdir())


def test_an_interrupted_conversion_leaves_no_cache(served, tmp_path, monkeypatch):
    def fill_the_disk(table, path, **options):
        path.write_bytes(b"PAR1")
        raise OSError("No space left")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        fetch_rieth(faults=0, data_home=tmp_path)
    assert [p.suffix for p in (tmp_path / "rieth").iterdir()] == [".RData"]


@pytest.mark.parametrize(
    "choice", [{"faults": 21}, {"runs": 0}, {"runs": [501]}, {"runs": []}]
)
def test_bad_choices_are_refused_before_any_download(tmp_path, choice):
    with pytest.raises(ValueError, match=next(iter(choice))):
        fetch_rieth(data_home=tmp_path, download_if_missing=False, **choice)


@pytest.mark.parametrize("name", ["runs.csv", "runs.parquet", "runs.RData"])
def test_any_file_in_the_layout(tmp_path, name):
    path, table = tmp_path / name, make_table([0, 4])
    {
        ".csv": table.to_csv,
        ".parquet": table.to_parquet,
        ".RData": lambda path: rdata.write_rda(path, {"runs": table}),
    }[path.suffix](path)
    X, y = load_rieth_file(path, onset=11, faults=4, return_X_y=True)
    assert_array_equal(X, table.query("faultNumber == 4")[TAGS])
    assert y.tolist() == ([0] * 10 + [4] * 15) * 3
    with pytest.raises(ValueError, match="No chosen run has the simulationRun 9"):
        load_rieth_file(path, onset=11, runs=[1, 9])
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        load_rieth_file(path, onset=11)


def test_the_many_runs_file(real_data):
    runs = load_rieth_file(real_data("tep_runs/test.parquet"), onset=161)
    assert runs.data.shape == (21 * 3 * 960, 52)
    assert (runs.target == 0).sum() == 3 * 960 + 20 * 3 * 160
