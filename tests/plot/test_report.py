from base64 import b64decode
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.io import ReadSummary, load_process_data
from sklearn_tefd.metrics import detection_rate
from sklearn_tefd.plot import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = Counter(), [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data}"

    def charts(self):
        prefix = "data:image/svg+xml;base64,"
        assert all(address.startswith(prefix) for address in self.addresses)
        images = (b64decode(a.removeprefix(prefix)) for a in self.addresses)
        return [set(ElementTree.fromstring(image).itertext()) for image in images]


@pytest.fixture
def report(tmp_path):
    def write(*args, **kwargs):
        return write_report(tmp_path / "r.html", *args, **kwargs), Page(
            tmp_path / "r.html"
        )

    return write


def test_content_and_that_users_text_stays_text(report, model, runs):
    (X, y), figures = runs, plt.get_fignums()
    summary = ReadSummary(n_rows=9, coerced={"<u>": Counter({"<em>Bad": 3})})
    result, page = report(model, X, y, summary=summary, title="<marquee>{{ 1 + 1 }}")
    assert not {"script", "u", "em", "marquee", "link"} & set(page.tags)
    for text in (
        "<marquee>{{ 1 + 1 }}",
        "<script>alert(1)</script> (",
        "'<em>Bad' (3)",
        "<b>decay 1 of 1",
        "never learnt",
        "Right but unknown",
        f"{detection_rate(y, model.predict(X), normal_label='ok'):.1%} of the faulty",
        *result.findings().values(),
    ):
        assert text in page.text
    _, timeline, sensors = page.charts()
    assert "$tuck$" in timeline
    assert {"$x$", "_a", "<script>alert(1)</script>"} <= sensors
    assert plt.get_fignums() == figures


def test_a_detector_with_times_speaks_in_time(report):
    times = pd.date_range("2024-05-01", periods=2000, freq="5min")
    values = np.random.default_rng(0).normal(size=(2000, 3))
    X = pd.DataFrame(values, times, ["温度\x01", "b", "c"])
    model = FaultDiagnoser().fit(X[:1000])
    X, y = X[1000:].copy(), np.repeat([0, 7], [900, 100])
    X.iloc[906:, 0] += 50
    X.iloc[300, 2] += 8  # a false alarm
    X.iloc[:10] = np.nan
    result, page = report(model, X, y)
    assert f"7 1 of 1 {result.events['delay'][0] * 5:.0f} min" in page.text
    for text in ("one every 5 min", "2024-05-07 14:20", "per day", "b (1.0% of rows)"):
        assert text in page.text
    assert "Rightly named" not in page.text
    assert len(page.charts()) == 2


def test_an_array_without_labels_or_alarms(report):
    X = np.random.default_rng(0).normal(size=(500, 3))
    result, page = report(FaultDiagnoser(on_delay=5).fit(X), X[:4])
    assert result.episodes.empty
    assert "there was no alarm" in page.text
    assert (page.tags["table"], len(page.charts())) == (0, 1)


def test_a_long_file_gives_a_short_page_that_keeps_the_missed_event(report, tmp_path):
    rng = np.random.default_rng(0)
    model = FaultDiagnoser(half_lives=[2]).fit(rng.normal(size=(2000, 3)))
    X = rng.normal(size=(100_000, 3))
    y = (np.arange(len(X)) % 500 >= 490).astype(int)
    X[y == 1] += 30
    quiet = np.flatnonzero((model.predict(X) == 0) & (y == 0))[-100]
    y[quiet] = 2
    result, page = report(model, X, y)
    assert len(result.episodes) > 200
    assert page.tags["tr"] == 3 + 2 + 30 + 30
    assert f"{quiet} 2 1 row missed" in page.text
    assert (tmp_path / "r.html").stat().st_size < 1_000_000


def test_bad_input_leaves_an_earlier_report_alone(tmp_path, model, runs):
    path = tmp_path / "r.html"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="inconsistent"):
        write_report(path, model, runs[0], runs[1][:5])
    assert path.read_text() == "earlier"


@pytest.mark.filterwarnings("ignore::UserWarning")  # of its wild values
def test_plant_export(report, real_data):
    data = load_process_data(real_data("plant/real_process_data.csv"))
    model = FaultDiagnoser().fit(data.X[:"2017-12-31"])
    _, page = report(model, data.X["2018-01-01":], summary=data.summary)
    assert "Inp OutRange" in page.text
    assert "From 2018-01-01 00:00" in page.text
