"""Changes to the data that must change nothing, and input that must break nothing.

A random learner spends its draws on rows, columns and classes in a sorted order. A
change that disturbs that order may alter its answers, but only as another seed would.
So may a new zero for the trees, which round to float32. All others get no allowance.
"""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin

from sklearn_tefd import XGBImportanceSelector

N_SENSORS = 12
RANDOM_LEARNERS = {
    "ENNClassifier",
    "FaultDiagnoser",
    "FlatForestClassifier",
    "MultiBoostClassifier",
    "ResampledClassifier",
    "XGBImportanceSelector",
}
few_examples = settings(max_examples=5)
each_estimator = pytest.mark.estimators
each_supervised = pytest.mark.estimators(where=lambda e: not is_outlier_detector(e))


@pytest.fixture(scope="module")
def behaviour(plant, answers):
    """Return a function that fits on altered data and answers in the old terms."""
    (X, y), X_new = plant(), plant(1)[0]

    def observe(estimator, alter=lambda X: X, labels=(0, 1, 2)):
        model = clone(estimator)
        if hasattr(model, "normal_label"):
            model.set_params(normal_label=labels[0])
        model.fit(alter(X), y.map(dict(enumerate(labels))))
        found = answers(model, alter(X_new))
        if is_classifier(model):
            columns = pd.Index(model.classes_).get_indexer(labels)
            found = {
                name: value[:, columns] if value.ndim == 2 else value[:, None] == labels
                for name, value in found.items()
            }
        elif isinstance(model, SelectorMixin):
            gains = pd.Series(model.gain_importances_, model.feature_names_in_)
            found = {
                "kept": X.columns.isin(model.get_feature_names_out()),
                "gains": gains[X.columns],
            }
        elif "transform" in found:
            found["transform"] = found["transform"][
                :, model.get_feature_names_out().argsort()
            ]
        return {name: np.asarray(value, float) for name, value in found.items()}

    return observe


@pytest.fixture(scope="module")
def assert_unchanged(behaviour):
    """Return a check against the unaltered data, exact or up to a change of seed."""

    @cache
    def reference(estimator, seed=0):
        names = [n for n in estimator.get_params() if n.endswith("random_state")]
        return behaviour(clone(estimator).set_params(**dict.fromkeys(names, seed)))

    def check(estimator, *, up_to_seed, **change):
        for name, found in behaviour(estimator, **change).items():
            expected = reference(estimator)[name]
            if up_to_seed and type(estimator).__name__ in RANDOM_LEARNERS:
                others = (reference(estimator, seed)[name] for seed in range(1, 6))
                allowance = 2 * max(abs(each - expected).mean() for each in others)
                assert abs(found - expected).mean() <= allowance + 1e-9, name
            else:
                assert_allclose(found, expected, rtol=1e-4, atol=1e-4, err_msg=name)

    return check


@pytest.mark.estimators(where=lambda e: type(e).__name__ in RANDOM_LEARNERS)
def test_the_allowance_for_seeds_does_not_hide_a_real_change(
    estimator, assert_unchanged
):
    def lose_the_coolant_sensors(X):
        return X * ~X.columns.str.startswith("coolant")

    with pytest.raises(AssertionError):
        assert_unchanged(estimator, alter=lose_the_coolant_sensors, up_to_seed=True)


def three(values):
    return st.lists(values, min_size=3, max_size=3, unique=True)


LABELS = three(st.integers(-(2**40), 2**40)) | three(st.text("ab 1°<", min_size=1))
FACTORS = arrays(float, N_SENSORS, elements=st.floats(-12, 12)).map(lambda e: 10**e)
OFFSETS = arrays(float, N_SENSORS, elements=st.floats(-1000, 1000))


@each_supervised
@few_examples
@given(labels=LABELS.map(sorted))
def test_renaming_labels_in_their_order(estimator, assert_unchanged, labels):
    assert_unchanged(estimator, labels=labels, up_to_seed=False)


@each_supervised
@few_examples
@given(labels=LABELS)
@example(labels=["normal", "leak", "fouling"])
def test_renaming_labels_in_any_order(estimator, assert_unchanged, labels):
    assert_unchanged(estimator, labels=labels, up_to_seed=True)


@each_estimator
@few_examples
@given(order=st.permutations(range(N_SENSORS)))
def test_reordering_columns(estimator, assert_unchanged, order):
    assert_unchanged(estimator, alter=lambda X: X.iloc[:, order], up_to_seed=True)


@each_estimator
@few_examples
@given(factors=FACTORS)
@example(factors=np.full(N_SENSORS, 1e-12))
@example(factors=np.logspace(-12, 12, N_SENSORS))
def test_changing_the_size_of_units(estimator, assert_unchanged, factors):
    assert_unchanged(estimator, alter=lambda X: X * factors, up_to_seed=False)


@each_estimator
@few_examples
@given(offsets=OFFSETS)
@example(offsets=np.full(N_SENSORS, -273.15))
def test_changing_the_zero_of_units(estimator, assert_unchanged, offsets):
    assert_unchanged(estimator, alter=lambda X: X + offsets, up_to_seed=True)


@few_examples
@given(
    labels=LABELS,
    order=st.permutations(range(N_SENSORS)),
    factors=FACTORS,
    offsets=OFFSETS,
)
def test_a_selector_that_draws_nothing_needs_no_allowance(
    labels, order, factors, offsets
):
    # Shallow trees on classes that overlap, so that no two splits tie.
    X, y = make_blobs(200, N_SENSORS, cluster_std=15, random_state=0)
    selector = XGBImportanceSelector(n_estimators=10, max_depth=2, colsample_bytree=1)
    expected = selector.fit(X, y).gain_importances_
    selector.fit(((X + offsets) * factors)[:, order], np.take(labels, y))
    assert_allclose(selector.gain_importances_, expected[order], rtol=1e-4)


SIZES = st.sampled_from([1, 0, 1e-320, 1e-160, 1e-40, 1e30, 1e38, 1e149, 1e307])
FINITE = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def finite_rows(draw, n_rows, n_columns):
    """Draw noise of any size or none, about any level, with a few stray values."""
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    sizes, levels = (draw(arrays(float, n_columns, elements=SIZES)) for _ in range(2))
    X = rng.uniform(-1, 1, (n_rows, n_columns)) * sizes + levels * draw(st.booleans())
    for value in draw(st.lists(FINITE, max_size=2)):
        X[rng.integers(n_rows), rng.integers(n_columns)] = value
    fits_float32 = abs(X).max() < float(np.finfo(np.float32).max)
    return X.astype(np.float32) if fits_float32 and draw(st.booleans()) else X


@st.composite
def finite_problems(draw):
    n_rows = draw(st.sampled_from([40, 12, 6, 4, 3, 2, 1]))
    n_columns, n_classes = draw(st.integers(1, 4)), draw(st.sampled_from([2, 3, 1]))
    y = np.arange(n_rows) * n_classes // n_rows
    return draw(finite_rows(n_rows, n_columns)), y, draw(finite_rows(3, n_columns))


# A refusal must speak of the data, not of a matrix or an array inside the library.
CAUSES = "class|constant|varies|[Tt]oo few|n_samples|above the limit|too large for"


def assert_finite_or_refused(call):
    """Return whether the call gave an answer."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            found = call()
    except ValueError:
        with pytest.raises(ValueError, match=CAUSES):
            raise
        return False
    for name, values in found.items():
        assert np.isfinite(values).all(), name
    return True


@each_estimator
@settings(max_examples=40)
@given(problem=finite_problems())
@example(problem=(np.float32([[3e38], [-3e38]] * 6), np.repeat([0, 1], 6), [[0.0]]))
def test_any_finite_training_rows(estimator, answers, problem):
    X, y, X_new = problem
    model = clone(estimator)
    if hasattr(model, "fit_transform"):
        assert_finite_or_refused(lambda: {"fit_transform": model.fit_transform(X, y)})
    if assert_finite_or_refused(lambda: answers(model.fit(X, y), X)):
        assert_finite_or_refused(lambda: answers(model, X_new))


@each_estimator
def test_any_finite_new_rows(estimator, plant, answers):
    X, y = plant()
    model = clone(estimator).fit(X.to_numpy()[:, :3], y)

    @given(X_new=finite_rows(4, 3))
    @example(X_new=np.finfo(float).max * np.array([[1, -1, 1], [-1, 1, -1]]))
    def check(X_new):
        assert_finite_or_refused(lambda: answers(model, X_new))

    check()
