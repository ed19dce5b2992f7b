import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from sklearn_tefd.datasets import _tennessee_eastman as source
from sklearn_tefd.datasets import fetch_tennessee_eastman


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Serve a made-up d01.dat on loopback, and return its path."""
    file = tmp_path / "d01.dat"
    np.savetxt(file, np.arange(104).reshape(2, 52))
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SKLEARN_TEFD_DATA", str(tmp_path / "home"))
    monkeypatch.setattr(source, "_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setitem(
        source.SHA256, "d01", hashlib.sha256(file.read_bytes()).hexdigest()
    )
    yield file
    server.shutdown()
    server.server_close()


def test_downloads_once(served):
    assert fetch_tennessee_eastman(faults=[1]).data.iloc[1, 0] == 52
    served.unlink()
    assert fetch_tennessee_eastman(faults=[1]).target.tolist() == [1, 1]


def test_a_truncated_download_leaves_nothing(served):
    served.write_bytes(served.read_bytes()[:99])
    with pytest.raises(OSError, match="incomplete"):
        fetch_tennessee_eastman(faults=[1])
    assert not list((served.parent / "home" / "tep").iterdir())


@pytest.mark.parametrize("download", [True, False])
def test_a_missing_file_says_where_to_put_it(served, download):
    with pytest.raises(OSError, match=r"Save http.* as .*tep.d02\.dat"):
        fetch_tennessee_eastman(faults=[2], download_if_missing=download)


def test_a_changed_file_is_refused(served):
    fetch_tennessee_eastman(faults=[1])
    (served.parent / "home" / "tep" / "d01.dat").write_text("1 2 3")
    with pytest.raises(OSError, match="checksum"):
        fetch_tennessee_eastman(faults=[1])


@pytest.mark.parametrize("bad", [{"faults": [22]}, {"faults": []}, {"subset": "val"}])
def test_bad_arguments(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        fetch_tennessee_eastman(**bad)


def test_real_files(real_data):
    real_data("tep")
    dataset = fetch_tennessee_eastman(subset="all", download_if_missing=False)
    X, y = dataset.data, dataset.target
    assert X.shape == (10_580 + 21_120, 52)
    assert X.index.names == ["run", "sample"]
    assert y["d05_te"].loc[[160, 161]].tolist() == [0, 5]
    assert (y["d05"] == 5).all()
    assert X.loc["d00", "xmeas_9"].between(120, 121).all()
    assert dataset.variables.loc["xmeas_37", "update_minutes"] == 15
    assert dataset.faults.loc[21, "kind"] == "stuck valve"
