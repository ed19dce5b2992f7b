"""KELM and its search beside scikit-learn's kernel ridge, on Tennessee Eastman."""

import numpy as np
from harness import compare, peak_megabytes
from scipy.stats import loguniform
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import RandomizedSearchCV
from sklearn.preprocessing import StandardScaler

from sklearn_tefd import AVSSASearchCV, BlockedKFold, KELMClassifier
from sklearn_tefd.datasets import fetch_tennessee_eastman


def load(faults=None):
    """Return standardised training and test rows, which both sides then share."""
    X, y = fetch_tennessee_eastman(faults=faults, return_X_y=True)
    X_test, y_test = fetch_tennessee_eastman(
        subset="test", faults=faults, return_X_y=True
    )
    scaler = StandardScaler().fit(X)
    return (
        scaler.transform(X),
        y.to_numpy(),
        scaler.transform(X_test),
        y_test.to_numpy(),
    )


def coded(y):
    return np.where(y[:, None] == np.unique(y), 1.0, -1.0)


def ridge_accuracy(ridge, X, targets):
    return np.mean(ridge.predict(X).argmax(axis=1) == targets.argmax(axis=1))


def searches(X, y):
    """Return our search, and a function that makes its peer, on the same folds."""
    folds = list(BlockedKFold().split(X, y))
    gamma = loguniform(0.01 / X.shape[1], 30 / X.shape[1])
    space = {"C": loguniform(1e-2, 1e4), "gamma": gamma}

    def peer(n_jobs):
        return RandomizedSearchCV(
            KernelRidge(kernel="rbf"),
            {"alpha": loguniform(1e-4, 1e2), "gamma": gamma},
            n_iter=60,
            scoring=ridge_accuracy,
            cv=folds,
            n_jobs=n_jobs,
            random_state=0,
        )

    return AVSSASearchCV(KELMClassifier(scaling=None), space, cv=folds), peer


def fit_and_predict():
    X, y, X_test, _ = load()
    ours = KELMClassifier(C=10, gamma=1 / 52, scaling=None)
    peer = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / 52)
    fits = lambda: ours.fit(X, y), lambda: peer.fit(X, coded(y))
    compare("KELM fit, 10,580 rows", *fits, target=2)
    print("  peak MB: {:.0f}, peer {:.0f}".format(*map(peak_megabytes, fits)))
    predictions = lambda: ours.decision_function(X_test), lambda: peer.predict(X_test)
    compare("KELM predict, 21,120 rows", *predictions, target=2.5)
    print("  peak MB: {:.0f}, peer {:.0f}".format(*map(peak_megabytes, predictions)))
    difference = np.abs(predictions[0]() - predictions[1]()).max()
    print(f"  largest difference in the outputs: {difference:.1e}")


def small_search():
    X, y, *_ = load([0, 11])
    ours, peer = searches(X, y)
    compare(
        "Search, 60 candidates, 980 rows",
        lambda: ours.fit(X, y),
        lambda: peer(1).fit(X, coded(y)),
        lambda: peer(-1).fit(X, coded(y)),
        target=4,
    )


if __name__ == "__main__":
    fit_and_predict()
    small_search()
