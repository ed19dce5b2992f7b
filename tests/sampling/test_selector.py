import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from sklearn_tefd import APSampleSelector
from sklearn_tefd.sampling._constraints import constrain

X, y = load_wine(return_X_y=True)


def test_estimator_checks():
    check_estimator(APSampleSelector())


def test_an_outlier_is_noise_and_is_dropped():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    rows[7] = 6
    selector = APSampleSelector(preference=-5).fit(rows, np.zeros(200))
    assert selector.roles_[7] == "noise"
    assert_array_equal(
        selector.sample_indices_, np.where(selector.roles_ != "noise")[0]
    )


@pytest.mark.parametrize("block_size", [25, 1000])
def test_fraction_of_each_class_with_its_exemplars(block_size):
    selector = APSampleSelector(0.4, block_size=block_size)
    _, kept = selector.fit_resample(X, y)
    assert_array_equal(np.bincount(kept), np.rint(0.4 * np.bincount(y)))
    assert np.isin(selector.exemplar_indices_, selector.sample_indices_).all()
    assert_array_equal(y[selector.exemplar_indices_[selector.labels_]], y)


def test_identical_rows_and_tiny_classes():
    selector = APSampleSelector(0.1).fit(
        [[1]] * 10 + [[2], [3], [4]], [0] * 11 + [1, 2]
    )
    assert len(set(selector.labels_[:10])) == 1
    assert {11, 12} <= set(selector.sample_indices_)


def test_no_class_is_lost_without_convergence():
    with pytest.warns(ConvergenceWarning):
        _, kept = APSampleSelector(0.01, max_iter=2).fit_resample(X, y)
    assert set(kept) == {0, 1, 2}


def test_constraint_rules():
    S = -abs(np.subtract.outer([0.0, 1, 5, 9], [0, 1, 5, 9]))
    constrain(S, groups=np.array([0, 1, 1, 3]), cannot_link=np.array([[0, 1]]))
    assert_array_equal(S[1], [-np.inf, 0, 0, -4])
    assert_array_equal(S[2], S[1])
    assert_array_equal(S, S.T)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(rows=st.permutations(range(59)), block_size=st.sampled_from([10, 1000]))
def test_constraints_hold(rows, block_size):
    a, b, c, d, e = rows[:5]
    selector = APSampleSelector(block_size=block_size)
    selector.fit(X, y, must_link=[(a, b), (b, c)], cannot_link=[(c, d), (d, e), (a, e)])
    assert len(set(selector.labels_[[a, b, c]])) == 1
    assert len(set(selector.labels_[[a, d, e]])) == 3


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"must_link": [(0, 100)]}, "different classes"),
        ({"must_link": [(0, 1), (1, 2)], "cannot_link": [(0, 2)]}, "joined by"),
        ({"must_link": [(0, 178)]}, "from 0 to 177"),
        ({"cannot_link": [0, 1]}, "list of pairs"),
    ],
)
def test_bad_pairs_are_named(pairs, message):
    with pytest.raises(ValueError, match=message):
        APSampleSelector().fit(X, y, **pairs)


def test_an_oversized_block_is_refused():
    rows = np.arange(500_000.0)[:, None]
    with pytest.raises(MemoryError, match="block_size"):
        APSampleSelector(block_size=len(rows)).fit(rows, np.zeros(len(rows)))


def test_classes_go_to_the_configured_backend():
    batches = []

    class Recording(joblib.parallel.ThreadingBackend):
        def compute_batch_size(self):
            batches.append(1)
            return 1

    with joblib.parallel_config(backend=Recording(), n_jobs=2):
        sent = APSampleSelector(0.3).fit(X, y)
    assert batches
    local = APSampleSelector(0.3, n_jobs=1).fit(X, y)
    assert_array_equal(sent.sample_indices_, local.sample_indices_)


def test_as_a_step_of_imbalanced_learn():
    pipeline = pytest.importorskip("imblearn.pipeline")
    from sklearn.neighbors import KNeighborsClassifier

    model = pipeline.make_pipeline(APSampleSelector(0.3), KNeighborsClassifier())
    assert len(model.fit(X, y).predict(X)) == 178
    assert model[-1].n_samples_fit_ == 53
