"""Inputs that have broken similar libraries, on every estimator that can meet them.

Those that concern one estimator or the file reader are tested beside it.
"""

import tracemalloc
import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from sklearn_tefd import (
    APSampleSelector,
    AVSSASearchCV,
    DynamicFeatures,
    FaultDiagnoser,
    KELMClassifier,
    KernelPCAMonitor,
    MultiBoostClassifier,
)
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.metrics import alarm_episodes

each_estimator = pytest.mark.estimators
each_classifier = pytest.mark.estimators(where=is_classifier)
each_supervised = pytest.mark.estimators(where=lambda e: not is_outlier_detector(e))
each_watcher = pytest.mark.estimators(where=lambda e: hasattr(e, "false_alarm_rate"))
each_filler = pytest.mark.estimators(where=lambda e: hasattr(e, "max_fill"))


def uses_history(estimator):
    return hasattr(estimator, "n_lags")


def with_normal_label(estimator, label):
    settings = {"normal_label": label} if hasattr(estimator, "normal_label") else {}
    return clone(estimator).set_params(**settings)


@contextmanager
def memory_below(n_bytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < n_bytes
    finally:
        tracemalloc.stop()


# Labels and names


def categories(labels):
    return pd.Series(labels, dtype="category")


def nullable(labels):
    return pd.Series(labels).convert_dtypes()


@each_supervised
@pytest.mark.parametrize("kind", [list, categories, nullable, pd.array])
@pytest.mark.parametrize("labels", [[1, 4, 21], ["ok", "rich", "warm"]], ids=str)
def test_labels_come_back_as_given(estimator, plant, answers, labels, kind):
    X, codes = plant()
    y = kind([labels[code] for code in codes])
    model = with_normal_label(estimator, labels[0]).fit(X, y)
    found, expected = answers(model, X), answers(clone(estimator).fit(X, codes), X)
    if is_classifier(model):
        assert list(map(repr, model.classes_.tolist())) == list(map(repr, labels))
        expected["predict"] = np.take(labels, expected["predict"])
    if hasattr(model, "fit_resample"):
        assert set(model.fit_resample(X, y)[1]) == set(labels)
    assert_equal(found, expected)


@each_supervised
@pytest.mark.parametrize(
    "y",
    [
        [0, 1, np.nan],
        ["ok", "leak", np.nan],
        ["ok", "leak", None],
        pd.Series([0, 1, None], dtype="Int64"),
        pd.Series(["ok", "leak", None], dtype="category"),
    ],
    ids=["numbers", "text", "None", "nullable", "category"],
)
def test_a_missing_label_is_called_missing(estimator, y):
    with pytest.raises(ValueError, match="1 of its labels are missing"):
        clone(estimator).fit([[0.0], [1.0], [2.0]], y)


@each_estimator
def test_names_with_brackets_work_and_are_kept(estimator, plant, answers):
    X, y = plant()
    names = [f"TI-{j} [degC]" if j % 2 else f"P<{j}" for j in range(X.shape[1])]
    tagged = X.set_axis(names, axis=1)
    model = clone(estimator).fit(tagged, y)
    expected = answers(clone(estimator).fit(X, y), X)
    for name, found in answers(model, tagged).items():
        assert_allclose(found, expected[name], atol=1e-9, err_msg=name)
    assert model.feature_names_in_.tolist() == names
    if hasattr(model, "get_support"):
        assert_array_equal(
            model.get_feature_names_out(), tagged.columns[model.get_support()]
        )
    if isinstance(model, DynamicFeatures):
        assert {"P<0_level", "TI-1 [degC]_level"} < set(model.get_feature_names_out())
    if hasattr(model, "contributions"):
        assert model.contributions(tagged).columns.tolist() == names


@each_classifier
def test_two_classes_labelled_1_and_2(estimator, plant):
    X, y = plant()
    model = with_normal_label(estimator, 1).fit(X, 1 + (y > 0))
    near = plant(1)[0]
    for rows in (near, near + 30 * (near - near.mean()), 1e9 * near):
        probabilities, predicted = model.predict_proba(rows), model.predict(rows)
        assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)
        assert_allclose(probabilities.sum(axis=1), 1)
        if hasattr(model, "decision_function"):
            assert_array_equal(model.decision_function(rows) > 0, predicted == 2)


# Degenerate tables


@each_estimator
def test_a_thousand_times_14_62_is_a_constant(estimator, answers):
    X, y = make_blobs(1000, 3, random_state=0, shuffle=False)
    assert np.full(1000, 14.62).std() > 0

    def run(level):
        rows = np.column_stack([X, np.full(1000, level)])
        small = {"max_samples": 100} if isinstance(estimator, KernelPCAMonitor) else {}
        model = clone(estimator).set_params(**small).fit(rows, y)
        rows[::2, -1] = np.nextafter(level, 100)  # magnified, if it was scaled
        return answers(model, rows[::5])

    exact = run(16.0)
    for name, found in run(14.62).items():
        assert_allclose(found, exact[name], atol=1e-9, err_msg=name)


def copied_columns(X, y):
    return np.tile(X, 2), y


def more_columns_than_rows(X, y):
    return np.random.default_rng(0).normal(size=(30, 50)), np.repeat([0, 1, 2], 10)


def copied_rows(X, y):
    return X.repeat(2, axis=0), y.repeat(2)


@each_estimator
@pytest.mark.parametrize("spoil", [copied_columns, more_columns_than_rows, copied_rows])
def test_a_singular_table_gives_finite_real_repeatable_output(
    estimator, plant, answers, spoil
):
    X, y = spoil(*map(np.asarray, plant()))
    ridges = [n for n in estimator.get_params() if n.rpartition("__")[2] == "C"]
    model = clone(estimator).set_params(**dict.fromkeys(ridges, 1e12))
    first, second = (answers(clone(model).fit(X, y), X) for _ in range(2))
    assert_equal(first, second)
    for name, values in first.items():
        assert np.isrealobj(values), name
        assert np.isfinite(values).all(), name


@each_supervised
@pytest.mark.parametrize("frozen_class", [0, 1])
def test_a_sensor_that_is_constant_in_one_class(estimator, answers, frozen_class):
    X, y = make_blobs(120, 3, random_state=1, shuffle=False)
    X[y == frozen_class, 0] = X[y == frozen_class, 0].mean()
    found = answers(clone(estimator).fit(X, y), X)
    assert all(np.isfinite(values).all() for values in found.values())
    if is_classifier(estimator):
        assert np.mean(found["predict"][y == frozen_class] == frozen_class) > 0.8


@each_supervised
def test_a_class_of_one_row(estimator, answers):
    X, y = make_blobs([40, 1, 40], 3, random_state=1, shuffle=False)
    X[40] = [30, -30, 30]
    found = answers(clone(estimator).fit(X, y), X)
    assert all(np.isfinite(values).all() for values in found.values())
    if is_classifier(estimator):
        assert found["predict"][40] == 1
    if "kept" in found:
        assert found["kept"][40]


@pytest.mark.estimators(where=lambda e: not (uses_history(e) or hasattr(e, "fraction")))
def test_a_row_alone_scores_as_it_does_in_a_batch(estimator, plant, answers):
    model, X = clone(estimator).fit(*plant()), plant(1)[0]
    X.iloc[100] *= 1e6  # it would upset any statistic of the batch
    batch = answers(model, X)
    for row in (0, 101, 209):
        for name, alone in answers(model, X.iloc[[row]]).items():
            assert_allclose(alone, batch[name][[row]], atol=1e-9, err_msg=name)


# Large tables


def test_kernel_pca_of_250_000_rows_takes_bounded_memory_or_refuses():
    X = np.random.default_rng(0).normal(size=(250_000, 2))
    with memory_below(100e6):
        alarms = KernelPCAMonitor(max_samples=100).fit(X).predict(X) == -1
        with pytest.raises(MemoryError, match="Lower max_samples"):
            KernelPCAMonitor(max_samples=len(X)).fit(X)
    assert alarms.mean() == pytest.approx(0.02, abs=0.015)


def test_a_search_on_250_000_rows_takes_bounded_memory():
    X = np.random.default_rng(0).normal(size=(250_000, 2))
    kelm = KELMClassifier(n_landmarks=50)
    with memory_below(150e6):
        search = AVSSASearchCV(kelm, n_iter=2, max_samples=300).fit(X, X[:, 0] > 0)
    assert search.best_estimator_.solver_ == "landmark"


def test_selecting_from_20_000_rows_of_one_class_takes_bounded_memory():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    selector = APSampleSelector(0.5, block_size=200, n_jobs=1)
    selector.fit(X[:50], np.zeros(50))  # compiling is no part of it
    with memory_below(30e6):  # all the pairs would take 3,200 MB
        selector.fit(X, np.zeros(len(X)))
    assert len(selector.sample_indices_) == 10_000
    # Time is linear in the rows if no cluster reaches beyond a block.
    assert np.bincount(selector.labels_).max() <= 200


# Samplers, searches and ensembles


def test_ten_identical_rows_have_one_exemplar_and_always_the_same():
    X, y = np.full((10, 3), 14.62), np.zeros(10)
    found = [APSampleSelector().fit(X, y).exemplar_indices_.tolist() for _ in range(3)]
    assert found == [[0]] * 3


@pytest.mark.parametrize("routing", [False, True])
def test_the_inner_splitter_gets_the_groups_of_its_own_rows(routing):
    X, y = make_blobs(60, random_state=0)
    groups, seen = np.arange(60) // 10, []

    class Recorder(GroupKFold):
        def split(self, X, y=None, groups=None):
            seen.append(list(groups))
            return super().split(X, y, groups)

    search = AVSSASearchCV(KELMClassifier(), n_iter=2, cv=Recorder(3))
    outer = {} if routing else {"groups": groups}
    with config_context(enable_metadata_routing=routing):
        cross_validate(
            search, X, y, cv=GroupKFold(3), params={"groups": groups}, **outer
        )
    folds = GroupKFold(3).split(X, y, groups)
    assert seen == [groups[train].tolist() for train, _ in folds]


@pytest.mark.parametrize(
    ("model", "space"),
    [(KELMClassifier(), "C"), (KNeighborsClassifier(), "n_neighbors")],
    ids=["shortcut", "plain fits"],
)
def test_candidates_that_fail_get_the_error_score(model, space):
    search = AVSSASearchCV(model, {space: [-2, -1, 3]}, error_score=-7)
    with pytest.warns(FitFailedWarning):
        search.fit(*make_blobs(60, random_state=0))
    results = search.cv_results_
    scores = dict(
        zip(results[f"param_{space}"], results["mean_test_score"], strict=True)
    )
    assert scores[-2] == scores[-1] == -7
    assert search.best_params_ == {space: 3}


@pytest.mark.parametrize("algorithm", ["SAMME", "M1"])
@pytest.mark.parametrize(
    "member",
    [None, DecisionTreeClassifier(max_depth=2), KNeighborsClassifier(25)],
    ids=str,
)
def test_21_classes_and_members_that_are_mostly_wrong(member, algorithm):
    X, y = make_blobs(420, centers=21, cluster_std=5, random_state=0)
    model = MultiBoostClassifier(member, 4, algorithm=algorithm, max_retries=2)
    with warnings.catch_warnings():
        if algorithm == "M1":  # which accepts none of them, and says so
            warnings.filterwarnings("ignore", "Every member", ConvergenceWarning)
        model.fit(X, y)
    assert model.estimator_errors_[0] > 0.5
    assert model.score(X, y) > 2 / 21


# Monitoring


def reactor(seed, faults=(0,), **settings):
    return make_reactor_faults(faults=faults, random_state=seed, **settings).data


def fit_watcher(estimator, alter=lambda X: X, **settings):
    """Fit a monitor on normal runs, or the diagnoser on those and a fault."""
    faults = [0, 0, 2] if is_classifier(estimator) else [0, 0]
    X, y = make_reactor_faults(faults=faults, random_state=0, return_X_y=True)
    if isinstance(estimator, KernelPCAMonitor):
        settings["max_samples"] = 150
    return clone(estimator).set_params(**settings).fit(alter(X), y)


def alarms(model, X):
    return model.predict(X) != (0 if is_classifier(model) else 1)


@each_filler
def test_a_tag_that_is_all_missing_at_fit_is_named(estimator, answers):
    with pytest.warns(UserWarning, match="spare"):
        model = fit_watcher(estimator, lambda X: X.assign(spare=np.nan))
    assert model.ignored_sensors_ == ["spare"]
    X = reactor(1, n_samples=50)
    dead, revived = (answers(model, X.assign(spare=v)) for v in (np.nan, 5.0))
    assert_equal(dead, revived)
    assert all(np.isfinite(values).all() for values in dead.values())


@each_filler
def test_a_dying_tag_is_filled_from_the_past_and_not_for_long(estimator, answers):
    def sampled(X):
        return X.assign(level=X["level"].where(np.arange(len(X)) % 2 == 0))

    model, X = fit_watcher(estimator, sampled, max_fill=3), reactor(1, n_samples=60)

    def with_gap(jump, held=0):
        level = X["level"].to_numpy().copy()
        level[20:40] = np.nan
        level[20 : 20 + held] = level[19]
        level[40:] += jump
        return answers(model, X.assign(level=level))

    for name, found in with_gap(0).items():
        assert_array_equal(found[:40], with_gap(9)[name][:40])
        assert_array_equal(found[:23], with_gap(0, held=3)[name][:23])
        if name != "predict":
            assert (found[23] != with_gap(0, held=4)[name][23]).any()


@each_watcher
def test_rows_that_lack_a_tag_are_marked_and_empty_ones_are_not_normal(estimator):
    model, X = fit_watcher(estimator), reactor(1, n_samples=30)
    X.iloc[10:, 4] = np.nan
    X.iloc[20:] = np.nan
    assert model.statistics(X)["n_missing"].tolist() == [0] * 10 + [1] * 10 + [12] * 10
    if is_classifier(model):
        assert set(model.diagnose(X)["status"].iloc[20:]) == {"no data"}
    else:
        assert alarms(model, X)[20:].all()


@each_watcher
@pytest.mark.parametrize("level", [0.0, 14.62])
def test_a_constant_tag_that_moves_is_alarmed_and_named(estimator, level):
    model = fit_watcher(estimator, lambda X: X.assign(switch=level))
    X = reactor(1, n_samples=60).assign(switch=level + np.repeat([0, 0.1], 30))
    assert np.isfinite(model.statistics(X)["score"]).all()
    assert alarms(model, X)[:30].mean() < 0.2
    assert alarms(model, X)[30:].all()
    assert set(model.contributions(X).iloc[30:].idxmax(axis=1)) == {"switch"}


@each_watcher
def test_an_analyser_that_holds_for_five_rows_is_not_frozen(estimator):
    def held(X):
        fresh = X["outlet_concentration"].where(np.arange(len(X)) % 5 == 0)
        return X.assign(outlet_concentration=fresh.ffill())

    X = reactor(1, n_runs=4)
    live = alarms(fit_watcher(estimator), X).mean()
    assert alarms(fit_watcher(estimator, held), held(X)).mean() < live + 0.02


@each_watcher
def test_a_spike_is_ignored_and_a_shift_is_one_episode(estimator):
    model = fit_watcher(estimator, false_alarm_rate=0.002, on_delay=3)
    X = reactor(3, n_samples=200)
    X.iloc[50, 0] += 500
    X.iloc[100:, 0] += 20
    assert_array_equal(np.flatnonzero(alarms(model, X)), range(102, 200))
    assert len(alarm_episodes(model.statistics(X)["alarm"])) == 1


@each_watcher
def test_the_alarm_clears_when_the_fault_ends(estimator):
    X = reactor(1, [2], n_runs=8, n_samples=400, magnitude=2, fault_end=250)
    alarmed = alarms(fit_watcher(estimator), X).reshape(8, 400)
    assert alarmed[:, 150:250].all()
    assert not alarmed[:, 250:].all(axis=1).any()
    # Medians, as a run may go straight into a false alarm.
    assert np.median(alarmed[:, 250:].argmin(axis=1)) <= 40
    assert np.median(alarmed[:, 310:].mean(axis=1)) < 0.1


@pytest.mark.parametrize(
    "as_row", [lambda X: X, lambda X: X.iloc[0]], ids=["frame", "row"]
)
def test_a_stream_matches_columns_by_name(as_row):
    model, X = FaultDiagnoser().fit(reactor(0)), reactor(1, n_samples=20)
    expected = model.stream().update(as_row(X))
    jumbled = X.assign(remark="text").iloc[:, ::-1]
    assert model.stream().update(as_row(jumbled)).equals(expected)
    with pytest.raises(ValueError, match=r"lacks the sensors \['level'\]"):
        model.stream().update(as_row(jumbled.drop(columns="level")))
