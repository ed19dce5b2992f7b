"""What a user would assemble from other libraries in place of each feature.

Run as a script, it is the peer of the command line:
``python benchmarks/peers.py {fit,diagnose,evaluate} MODEL CSV``.
"""

import sys

import joblib
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import classification_report
from sklearn.preprocessing import StandardScaler

HALF_LIVES = (2, 8, 40)


def coded(y):
    """Return the targets that make kernel ridge regression a KELM."""
    return np.where(np.asarray(y)[:, None] == np.unique(y), 1.0, -1.0)


def ridge_accuracy(ridge, X, targets):
    return np.mean(ridge.predict(X).argmax(axis=1) == targets.argmax(axis=1))


def moving_moments(X):
    """Return each row beside its run's moving means and deviations, from pandas."""

    def of_run(run):
        windows = [run.ewm(halflife=rows) for rows in HALF_LIVES]
        moments = [m for w in windows for m in (w.mean(), w.std(bias=True))]
        return np.hstack([run, *moments], dtype=run.dtypes.iloc[0])

    return np.vstack([of_run(run) for _, run in X.groupby(level=0, sort=False)])


def lagged(X, n_lags=2):
    """Return each row beside the rows before it, as dynamic PCA takes them."""
    return np.hstack([X.shift(lag).bfill() for lag in range(n_lags + 1)])


class TextbookMonitor:
    """T2 and SPE of a PCA, with limits at a quantile of the training rows."""

    def fit(self, X):
        self.scaler = StandardScaler().fit(X)
        self.pca = PCA(0.9).fit(self.scaler.transform(X))
        self.limits = np.quantile(self.statistics(X), 0.99, axis=0)
        return self

    def statistics(self, X):
        scaled = self.scaler.transform(X)
        scores = self.pca.transform(scaled)
        t2 = (scores**2 / self.pca.explained_variance_).sum(axis=1)
        spe = ((scaled - self.pca.inverse_transform(scores)) ** 2).sum(axis=1)
        return np.column_stack([t2, spe])

    def predict(self, X):
        return (self.statistics(X) > self.limits).any(axis=1)


def forest():
    return ExtraTreesClassifier(min_samples_leaf=3, n_jobs=-1, random_state=0)


def fit_diagnoser(X, y):
    """Fit a PCA alarm, and a forest on moving moments. Nothing is cross-validated."""
    return vars(TextbookMonitor().fit(X[y == 0])), forest().fit(moving_moments(X), y)


def diagnose(model, X):
    monitor = TextbookMonitor()
    vars(monitor).update(model[0])  # plain state, which any script can unpickle
    return np.where(monitor.predict(X), model[1].predict(moving_moments(X)), 0)


def main(command, model, export):
    X = pd.read_csv(export, index_col=["run", "sample"])
    y = X.pop("fault")
    if command == "fit":
        joblib.dump(fit_diagnoser(X, y), model)
    elif command == "diagnose":
        pd.Series(diagnose(joblib.load(model), X), X.index).to_csv(sys.stdout)
    else:
        print(classification_report(y, diagnose(joblib.load(model), X)))


if __name__ == "__main__":
    main(*sys.argv[1:])
