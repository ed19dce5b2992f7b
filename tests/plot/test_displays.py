import subprocess
import sys
from io import BytesIO
from xml.etree import ElementTree

import matplotlib.dates as dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from sklearn_tefd import (
    AVSSASearchCV,
    FaultDiagnoser,
    KELMClassifier,
    PCAMonitor,
    XGBImportanceSelector,
)
from sklearn_tefd.plot import (
    ContributionDisplay,
    ControlChartDisplay,
    ConvergenceDisplay,
    DiagnosisTimelineDisplay,
    ImportanceDisplay,
    SearchPointsDisplay,
)


def drawn_text(display):
    image = BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(image, format="svg")
    return {node.text for node in ElementTree.fromstring(image.getvalue()).iter()}


def spans(bars):
    return [(p.vertices[:, 0].min(), p.vertices[:, 0].max()) for p in bars.get_paths()]


def test_importing_loads_no_optional_dependency():
    code = (
        "import sys, sklearn_tefd.plot;"
        "print({'matplotlib', 'jinja2', 'sklearn_tefd.io'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"pip install .*\[cli\]"):
        ConvergenceDisplay([1]).plot()


def test_control_chart_shades_the_rows_above_the_limit():
    _, ax = plt.subplots()
    display = ControlChartDisplay.from_predictions(
        None, [0, 3, 3, 1, 5], limit=2, ax=ax
    )
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert spans(display.alarms_) == [(1, 3), (4, 5)]
    assert "Alarm (2 episodes)" in drawn_text(display)


def test_one_statistic_is_drawn_against_its_own_limit(runs):
    X, _ = runs
    monitor = PCAMonitor().fit(X[:100])
    display = ControlChartDisplay.from_estimator(monitor, X[:300], statistic="spe")
    assert display.limit_line_.get_ydata()[0] == monitor.limits_[1]
    assert (
        display.line_.get_ydata().tolist()
        == monitor.statistics(X[:300])["spe"].tolist()
    )
    with pytest.raises(ValueError, match="'t2', 'spe', 'score'"):
        ControlChartDisplay.from_estimator(monitor, X, statistic="q")


def test_a_million_rows_keep_a_single_spike_in_few_points():
    scores = np.random.default_rng(0).uniform(size=1_000_000)
    scores[654_321] = 5
    display = ControlChartDisplay(scores).plot()
    x, y = display.line_.get_data()
    assert len(x) <= 2000
    assert x[y.argmax()] == 654_321
    ((start, end),) = spans(display.alarms_)
    assert start <= 654_321 < end


def test_times_are_to_scale_and_a_gap_stays_empty():
    times = pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Oslo")
    display = ControlChartDisplay(pd.Series(2.0, times.delete(range(20, 30)))).plot()
    expected = dates.date2num(times[[0, 20, 30]].to_pydatetime())
    np.testing.assert_allclose(
        np.ravel(spans(display.alarms_))[:3], expected, rtol=1e-12
    )
    assert np.isnan(display.line_.get_ydata()).sum() == 1


@pytest.mark.parametrize(
    ("index", "text"),
    [
        (pd.MultiIndex.from_product([["$a$", "b"], range(6)]), "$a$"),
        (pd.MultiIndex.from_product([["a"], range(12)], names=["run", "step"]), "step"),
        (pd.to_datetime([*range(6), *range(6)], unit="h"), "1970-01-01 00:00"),
        (pd.period_range("2024", periods=12, freq="M"), "Time"),
        (pd.timedelta_range(0, periods=12, freq="min"), "0 days 00:00:00"),
        (pd.Index(list("abcdefghijkl")), "a"),
        (pd.DatetimeIndex(["2024-01-01"]), "2024-01-01 00:00"),
    ],
)
def test_any_index_labels_the_axis(index, text):
    assert text in drawn_text(ControlChartDisplay(pd.Series(2.0, index)).plot())


def test_timeline_puts_each_row_in_its_lane():
    display = DiagnosisTimelineDisplay.from_predictions([0, 10, 10, 10], [0, 0, 2, 10])
    assert display.lanes_ == ["normal", 2, 10]
    assert {key: spans(bars) for key, bars in display.bars_.items()} == {
        (0, "Truth"): [(0, 1)],
        (2, "Truth"): [(1, 4)],
        (0, "Diagnosed rightly"): [(0, 1)],
        (2, "Diagnosed rightly"): [(3, 4)],
        (0, "Wrongly"): [(1, 2)],
        (1, "Wrongly"): [(2, 3)],
    }


def test_rare_faults_share_a_lane():
    lanes = DiagnosisTimelineDisplay([*range(100), 99]).plot().lanes_
    assert (len(lanes), lanes[-2:]) == (42, [99, "other faults"])


def test_timeline_takes_any_classifier(runs):
    tree = DecisionTreeClassifier().fit(*runs)
    display = DiagnosisTimelineDisplay.from_estimator(tree, *runs, normal_label="ok")
    assert {entry for _, entry in display.bars_} == {"Truth", "Diagnosed rightly"}


def test_labels_are_drawn_as_they_are(model, runs):
    display = DiagnosisTimelineDisplay.from_estimator(model, *runs)
    assert {"ok", "<b>decay", "$tuck$", "_bias", "unknown"} <= drawn_text(display)


@pytest.mark.parametrize("kind", ["bar", "heatmap"])
def test_tags_are_drawn_as_they_are(model, runs, kind):
    display = ContributionDisplay.from_estimator(model, runs[0], kind=kind)
    assert {"<script>alert(1)</script>", "$x$", "_a", r"$\oops{$"} <= drawn_text(
        display
    )


def test_contributions_are_mean_shares_of_the_alarmed_rows():
    table = pd.DataFrame({"a": [0.9, 1, 0], "b": [0, 1, 100], "c": 0})
    assert ContributionDisplay(table).plot().shares_.to_dict() == {"b": 0.75, "a": 0.25}
    with pytest.raises(ValueError, match="kind"):
        ContributionDisplay(table).plot(kind="pie")


def test_importances_are_sorted_and_the_kept_ones_marked():
    selector = XGBImportanceSelector(n_estimators=5).fit(*load_wine(return_X_y=True))
    bars = ImportanceDisplay.from_estimator(selector, importance="gain").bars_
    assert bars.datavalues.tolist() == sorted(selector.gain_importances_)[::-1]
    kept = selector.support_[np.argsort(-selector.gain_importances_, kind="stable")]
    assert [bar.get_fc() == bars[0].get_fc() for bar in bars] == kept.tolist()


def test_search_displays_agree_with_the_search():
    search = AVSSASearchCV(KELMClassifier(), n_iter=12).fit(*load_wine(return_X_y=True))
    line = ConvergenceDisplay.from_estimator(search).line_
    np.testing.assert_allclose(line.get_ydata(), search.convergence_)
    points = SearchPointsDisplay.from_estimator(search)
    best = [search.best_params_[name] for name in ("C", "gamma")]
    assert points.best_.get_offsets().tolist() == [best]
    assert (points.ax_.get_xscale(), len(points.scatter_.get_offsets())) == ("log", 12)
    with pytest.raises(ValueError, match="one or two of"):
        SearchPointsDisplay.from_estimator(search, params=["alpha"])


def test_a_grid_search_with_several_scorers_and_choices():
    scoring = ["accuracy", "f1_macro"]
    search = GridSearchCV(
        DecisionTreeClassifier(),
        {"max_depth": [1, None]},
        scoring=scoring,
        refit="f1_macro",
    )
    display = SearchPointsDisplay.from_estimator(
        search.fit(*load_wine(return_X_y=True))
    )
    assert display.best_.get_offsets().tolist() == [[1, search.best_score_]]
    assert "None" in drawn_text(display)


def test_failed_candidates_are_shown():
    candidates, scores = {"a": [1, 2, 3], "b": [3, 1, 2]}, [0.5, np.nan, 0.4]
    assert "Failed" in drawn_text(SearchPointsDisplay(candidates, scores).plot())
    assert ConvergenceDisplay(scores).plot().line_.get_ydata().tolist() == [0.5] * 3


def test_a_detector_takes_the_readers_text_labels(runs):
    X, y = runs
    monitor = PCAMonitor().fit(X[:100])
    with pytest.raises(ValueError, match="Pass the label"):
        ControlChartDisplay.from_estimator(monitor, X, y)
    assert not plt.get_fignums()
    y = y.replace("ok", "normal")
    chart = ControlChartDisplay.from_estimator(monitor, X, y)
    assert chart.normal_label == "normal"
    timeline = DiagnosisTimelineDisplay.from_estimator(
        FaultDiagnoser().fit(X[:100]), X, y
    )
    assert timeline.lanes_ == ["normal", "$tuck$", "<b>decay", "_bias", "unknown"]
