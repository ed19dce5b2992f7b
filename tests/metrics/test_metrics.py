import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import recall_score

from sklearn_tefd import metrics


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3))))
def test_rates_are_recalls(pairs):
    truth, predicted = np.array([(0, 0), (1, 1), *pairs]).T
    normal, faulty = recall_score(truth > 0, predicted > 0, average=None)
    named = recall_score(truth, predicted, labels=[1, 2, 3], average="micro")
    assert metrics.detection_rate(truth, predicted) == pytest.approx(faulty)
    assert metrics.detection_rate(truth, predicted > 0) == pytest.approx(faulty)
    assert metrics.missed_detection_rate(truth, predicted) == pytest.approx(1 - faulty)
    assert metrics.false_alarm_rate(truth, predicted) == pytest.approx(1 - normal)
    assert metrics.diagnosis_rate(truth, predicted) == pytest.approx(named)


def test_a_run_that_is_never_detected_is_counted():
    index = pd.MultiIndex.from_product([["a", "b"], range(4)])
    truth = pd.Series([0, 1, 1, 1, 1, 1, 1, 1], index)
    predicted = [0, 0, 0, 1, 0, 0, 0, 0]
    assert metrics.detection_delay(truth, predicted) == (2, 2, 1)
    report = metrics.diagnosis_report(truth, predicted)
    assert report.loc[1, ["n_events", "n_missed", "mean_delay"]].tolist() == [2, 1, 2]


def test_a_streak_ends_the_delay_at_its_last_row():
    truth, predicted = [1] * 6, [1, 0, 1, 1, 1, 0]
    assert metrics.detection_delay(truth, predicted, n_consecutive=3).mean == 4
    assert metrics.detection_delay(truth, predicted, n_consecutive=9).n_missed == 1


def test_text_labels_need_their_normal_label():
    truth, predicted = ["ok", "ok", "leak"], ["ok", "leak", "leak"]
    assert metrics.false_alarm_rate(truth, predicted, normal_label="ok") == 0.5
    with pytest.raises(ValueError, match="normal_label=0"):
        metrics.detection_rate(truth, predicted)


def test_an_outlier_detectors_output_is_not_misread():
    with pytest.raises(ValueError, match="y_pred == -1"):
        metrics.detection_rate([0, 1, 1], [1, 1, -1])


def test_normal_rows_alone():
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.detection_rate([0, 0], [0, 1]))
    assert metrics.diagnosis_report([0, 0], [0, 1]).empty
    assert metrics.detection_delay([0, 0], [0, 1])[1:] == (0, 0)


@pytest.mark.parametrize(
    ("truth", "predicted", "normal_label"),
    [
        (["Normal", "leak"], ["Normal", "Normal"], "normal"),
        ([0, 1], ["0", "1"], 0),
        ([0, 1], [0.01, 0.9], 0),
    ],
)
def test_labels_that_cannot_match_are_refused(truth, predicted, normal_label):
    with pytest.raises(ValueError, match="label"):
        metrics.false_alarm_rate(truth, predicted, normal_label=normal_label)


def test_a_short_outage_does_not_split_an_event():
    truth = pd.Series(1, [0, 1, 2, 8, 9, 10, 500, 501])
    assert metrics.fault_events(truth, truth)["n_rows"].tolist() == [6, 2]
