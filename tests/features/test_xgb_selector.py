import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_tefd import XGBImportanceSelector
from sklearn_tefd.features._xgb_selector import select_by_importance


def test_rule_drops_only_what_is_weak_in_both_gain_and_cover():
    weight = np.array([40, 25, 15, 12, 8.0])
    gain, cover = np.array([9, 1, 2, 9, 9.0]), np.array([9, 1, 9, 2, 9.0])
    kept = select_by_importance(weight, gain, cover, 0.8, 0.4)
    assert_array_equal(kept, [True, False, True, False, False])


def test_rule_never_returns_nothing():
    weight, weak = np.array([9.0, 1]), np.array([1.0, 2])
    assert_array_equal(select_by_importance(weight, weak, weak, 0.8, 0.5), [1, 0])
    assert XGBImportanceSelector().fit(np.ones((8, 3)), [0, 1] * 4).support_.all()


def test_importances_are_sums_over_the_splits():
    # One stump on 40 rows, each with gradient 1/2 and hessian 1/4, and lambda = 1.
    y = np.repeat([0, 1], 20)
    selector = XGBImportanceSelector(n_estimators=1, colsample_bytree=1.0)
    selector.fit(np.column_stack([np.zeros(40), y]), y)
    assert_array_equal(selector.weight_importances_, [0, 1])
    assert_allclose(selector.cover_importances_, [0, 10])
    assert_allclose(selector.gain_importances_, [0, 2 * 10**2 / (5 + 1)], rtol=1e-5)


def test_awkward_names_missing_values_and_text_labels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["TI-101 [degC]", "P<2", "x"])
    y = np.where(X["TI-101 [degC]"] > X["P<2"], "leak", "normal")
    X.iloc[::17, 0] = np.nan
    X["x"] = 14.62
    selected = (
        XGBImportanceSelector().set_output(transform="pandas").fit_transform(X, y)
    )
    pd.testing.assert_frame_equal(selected, X.drop(columns="x"))


def test_threads_on_a_large_table_change_nothing():
    rows = np.random.default_rng(0).normal(size=(1000, 25))
    one, two = (
        XGBImportanceSelector(n_estimators=3, n_jobs=n).fit(rows, rows[:, :3].argmax(1))
        for n in (1, 2)
    )
    assert one.gain_importances_.tolist() == two.gain_importances_.tolist()
