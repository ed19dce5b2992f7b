import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_tefd import DynamicFeatures
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.features._dynamics import Dynamics, Residuals
from sklearn_tefd.features._memory import remember


def reactor(seed, **settings):
    return make_reactor_faults(random_state=seed, return_X_y=True, **settings)


@pytest.mark.parametrize("gaps", [[], [1], [4], [0, 3, 5]])
def test_residuals_are_those_of_separate_regressions(gaps):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 6)) @ (np.eye(6) + 0.3 * rng.normal(size=(6, 6))) + 1
    windows = np.column_stack([rows, np.ones(len(rows))])
    dynamics = Dynamics.fit(windows.T @ windows, len(rows), width=3, ridge=1e-7)
    windows[:, gaps] = np.nan
    residuals = Residuals(dynamics)(windows) * dynamics.optimism
    for sensor in range(3):
        if sensor in gaps:
            assert np.isnan(residuals[:, [sensor, sensor + 3]]).all()
            continue
        for column, inputs in [(sensor, {3, 4, 5}), (sensor + 3, set(range(6)))]:
            given = rows[:, sorted(inputs - {sensor, *gaps})]
            fitted = LinearRegression().fit(given, rows[:, sensor]).predict(given)
            errors = rows[:, sensor] - fitted
            assert_allclose(residuals[:, column], errors / errors.std(), atol=1e-4)


def test_memories_are_exponential_means_of_unit_variance():
    noise = np.random.default_rng(0).normal(size=(20_000, 1))
    noise[0] = 0
    fresh = np.ones((1, 1)), np.inf, np.zeros((1, 1)), np.zeros(1)
    found = remember(noise, *np.zeros((2, len(noise)), bool), np.array([8.0]), *fresh)[
        0
    ]
    expected = pd.Series(noise[:, 0]).ewm(halflife=8, adjust=False).mean()
    assert np.corrcoef(found.ravel(), expected)[0, 1] == pytest.approx(1)
    assert found.std() == pytest.approx(1, abs=0.05)


def test_cross_fitted_normal_rows_look_like_new_ones():
    X, X_new = np.random.default_rng(0).normal(size=(2, 300, 25))
    model = DynamicFeatures().set_output(transform="pandas")
    held_out, seen, new = (
        table.filter(like="balance_spread_2").mean(axis=None)
        for table in (
            model.fit_transform(X),
            model.transform(X),
            model.transform(X_new),
        )
    )
    assert abs(held_out - new) < abs(seen - new) / 2


def test_columns_are_named_after_what_they_show():
    X, y = reactor(0, faults=[0, 2])
    model = DynamicFeatures().set_output(transform="pandas").fit(X, y)
    jolted = X.loc[0].copy()
    jolted.loc[300:, "feed_temperature"] += 20
    row = model.transform(jolted).loc[300]
    assert row.filter(like="forecast_bias_2").idxmax().startswith("feed_temperature")
    assert row.filter(like="_level").idxmax() == "feed_temperature_level"


def test_history_lets_a_linear_model_see_a_sticking_valve():
    train, test = reactor(0, faults=[0, 6]), reactor(1, faults=[0, 6])
    plain, dynamic = (
        make_pipeline(front, LogisticRegression()).fit(*train).score(*test)
        for front in (StandardScaler(), DynamicFeatures())
    )
    assert plain < 0.8 < 0.95 < dynamic


def test_the_normal_label_must_exist():
    X, y = reactor(0, faults=[1])
    with pytest.raises(ValueError, match="normal_label=0"):
        DynamicFeatures().fit(X, y.map({0: "ok", 1: "rich"}))
