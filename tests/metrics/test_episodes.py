from itertools import groupby

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_tefd.metrics import alarm_episodes


@given(
    st.lists(st.lists(st.booleans(), min_size=4, max_size=12), min_size=1, max_size=4)
)
def test_episodes_equal_those_of_a_plain_loop_over_each_run(runs):
    expected, position = [], 0
    for run in runs:
        for alarmed, rows in groupby(run):
            n_rows = len(list(rows))
            if alarmed:
                expected.append([position, position + n_rows - 1, n_rows])
            position += n_rows
    alarms = pd.concat(dict(enumerate(map(pd.Series, runs))))
    assert alarm_episodes(alarms).to_numpy().tolist() == expected


def test_a_gap_in_time_ends_an_episode():
    times = pd.to_datetime([0, 1, 2, 50, 51], unit="m")
    assert alarm_episodes(pd.Series(True, times))["n_rows"].tolist() == [3, 2]


@pytest.mark.parametrize("alarms", [[], [False, False]])
def test_no_alarm_gives_an_empty_table(alarms):
    assert alarm_episodes(alarms).shape == (0, 3)


def test_a_monitors_labels_are_refused():
    with pytest.raises(ValueError, match="y_pred == -1"):
        alarm_episodes([1, -1, 1])
