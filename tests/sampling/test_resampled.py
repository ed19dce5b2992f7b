import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from sklearn_tefd import APSampleSelector, ENNClassifier, ResampledClassifier

X, y = load_wine(return_X_y=True, as_frame=True)


def test_estimator_checks():
    check_estimator(ResampledClassifier(APSampleSelector(), ENNClassifier()))


def test_weights_follow_their_rows():
    weights = 1.0 + np.arange(len(X))
    model = ResampledClassifier(APSampleSelector(0.3), GaussianNB()).fit(X, y, weights)
    kept = model.sampler_.sample_indices_
    assert_allclose(model.estimator_.class_count_, np.bincount(y[kept], weights[kept]))
    assert len(model.predict(X)) == len(X)
    assert not hasattr(model, "decision_function")


def test_a_sampler_without_indices_refuses_only_weights():
    class EveryOther:
        def fit_resample(self, X, y):
            return X[::2], y[::2]

    model = ResampledClassifier(EveryOther(), GaussianNB())
    assert model.fit(X, y).estimator_.class_count_.sum() == 89
    with pytest.raises(ValueError, match="sample_indices_"):
        model.fit(X, y, np.ones(len(X)))


def test_a_precomputed_kernel_is_refused():
    model = ResampledClassifier(APSampleSelector(), SVC(kernel="precomputed"))
    with pytest.raises(ValueError, match="precomputed kernel"):
        model.fit(X @ X.T, y)


def test_weights_can_be_routed_through_a_pipeline():
    weights = 1.0 + np.arange(len(X))
    model = ResampledClassifier(APSampleSelector(0.3), GaussianNB())
    expected = model.fit(X, y, weights).estimator_.class_count_
    with config_context(enable_metadata_routing=True):
        routed = make_pipeline(clone(model).set_fit_request(sample_weight=True))
        routed.fit(X, y, sample_weight=weights)
    assert_allclose(routed[-1].estimator_.class_count_, expected)
