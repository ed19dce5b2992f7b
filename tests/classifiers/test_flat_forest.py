import numpy as np
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.tree import ExtraTreeClassifier

from sklearn_tefd import FlatForestClassifier
from sklearn_tefd._utils.validation import make_rng


def test_equals_the_mean_of_scikit_learns_trees():
    X, y = load_digits(return_X_y=True)
    trees = [
        ExtraTreeClassifier(min_samples_leaf=3, random_state=seed).fit(X[:900], y[:900])
        for seed in make_rng(0).integers(2**31, size=5)
    ]
    assert_allclose(
        FlatForestClassifier(5).fit(X[:900], y[:900]).predict_proba(X),
        np.mean([tree.predict_proba(X) for tree in trees], axis=0),
    )
