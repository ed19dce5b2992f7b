"""Each public feature and its peer, as work to be timed on one data set.

A model is fitted and then applied to the same rows. In place of a peer, a string says
why there is none.
"""

import sys
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import peers
from harness import Command
from scipy.stats import loguniform
from sklearn.cluster import AffinityPropagation
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Perceptron, RidgeClassifier
from sklearn.metrics import classification_report
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import sklearn_tefd as tefd
from sklearn_tefd.io import load_model, read_process_data, save_model
from sklearn_tefd.metrics import diagnosis_report
from sklearn_tefd.plot import write_report

FEATURES = {}


@dataclass
class Case:
    """A data set, and what is made from it outside the timing."""

    X: pd.DataFrame
    y: pd.Series
    folder: Path

    def predicting(self, model):
        return lambda: model.fit(self.X, self.y).predict(self.X)

    def transforming(self, model):
        return lambda: model.fit_transform(self.X, self.y)

    def monitoring(self, model):
        return lambda: model.fit(self.X[self.y == 0]).predict(self.X)

    @cached_property
    def export(self):
        table = self.X.assign(fault=self.y).rename_axis(["run", "sample"])
        table.to_csv(self.folder / "export.csv", float_format="%.6g")
        return self.folder / "export.csv"

    @cached_property
    def diagnoser(self):
        return tefd.FaultDiagnoser().fit(self.X, self.y)

    @cached_property
    def peer_diagnoser(self):
        return peers.fit_diagnoser(self.X, self.y)

    @cached_property
    def model_files(self):
        ours, peer = self.folder / "ours.model", self.folder / "peer.joblib"
        save_model(self.diagnoser, ours)
        joblib.dump(self.peer_diagnoser, peer)
        return ours, peer


def feature(interface, peer):
    """Register a function that takes a case and returns our work and the peer's."""

    def register(function):
        FEATURES[function.__name__.replace("_", "-")] = interface, peer, function
        return function

    return register


def _trees():
    return XGBClassifier(
        max_depth=7, n_estimators=80, learning_rate=0.1, colsample_bytree=0.5
    )


def _adaboost():
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), random_state=0)


def _ridge_search(case, front=None):
    if len(case.X) > 2000:
        return "300 exact solves take over 5 minutes; see bench_kelm.py large-search"

    def work():
        X = scale(np.asarray(front() if front else case.X, dtype=float))
        gamma = loguniform(0.01 / X.shape[1], 30 / X.shape[1])
        search = RandomizedSearchCV(
            KernelRidge(kernel="rbf"),
            {"alpha": loguniform(1e-4, 1e2), "gamma": gamma},
            n_iter=60,
            scoring=peers.ridge_accuracy,
            cv=list(tefd.BlockedKFold().split(case.X, case.y)),
            n_jobs=-1,
            random_state=0,
        )
        search.fit(X, peers.coded(case.y)).predict(X)

    return work


@feature("estimator", "XGBClassifier.fit")
def selector(case):
    ours = case.transforming(tefd.XGBImportanceSelector())
    return ours, partial(_trees().fit, case.X, case.y)


@feature("estimator", "KernelRidge")
def kelm(case):
    ours, n_rows = case.predicting(tefd.KELMClassifier()), len(case.X)
    if n_rows > 20_000:
        return ours, f"its kernel matrix needs {8 * n_rows**2 / 1e9:.0f} GB"
    peer = make_pipeline(StandardScaler(), KernelRidge(alpha=0.1, kernel="rbf"))
    return ours, lambda: peer.fit(case.X, peers.coded(case.y)).predict(case.X)


@feature("estimator", "Nystroem, RidgeClassifier; 500 landmarks each")
def landmark_kelm(case):
    ours = tefd.KELMClassifier(solver="landmark", n_landmarks=500)
    steps = StandardScaler(), Nystroem(n_components=500), RidgeClassifier(alpha=0.1)
    return case.predicting(ours), case.predicting(make_pipeline(*steps))


@feature("estimator", "RandomizedSearchCV(KernelRidge)")
def search(case):
    ours = tefd.AVSSASearchCV(tefd.KELMClassifier())
    return case.predicting(ours), _ridge_search(case)


@feature("estimator", "StratifiedKFold")
def blocked_kfold(case):
    return [
        lambda splitter=splitter: list(splitter.split(case.X, case.y))
        for splitter in (tefd.BlockedKFold(), StratifiedKFold())
    ]


@feature("estimator", "NearestNeighbors of as many rows, PCA")
def projection(case):
    ours = tefd.MarginDiscriminantProjection(27)

    def peer():
        X = StandardScaler().fit_transform(case.X)
        NearestNeighbors(n_neighbors=2).fit(X).kneighbors(X[: ours.max_samples])
        PCA(27).fit_transform(X)

    return case.transforming(ours), peer


@feature("estimator", "AffinityPropagation per class")
def sampler(case):
    ours = partial(tefd.APSampleSelector().fit_resample, case.X, case.y)
    if (largest := case.y.value_counts().max()) > 5000:
        return ours, f"it needs {32 * largest**2 / 1e9:.0f} GB for the largest class"

    def peer():
        X = StandardScaler().fit_transform(case.X)
        model = AffinityPropagation(damping=0.7, max_iter=500, random_state=0)
        classes = (X[case.y == label] for label in np.unique(case.y))
        joblib.Parallel(-1)(map(joblib.delayed(model.fit), classes))

    return ours, peer


@feature("estimator", "Perceptron, 20 epochs")
def enn(case):
    peer = make_pipeline(StandardScaler(), Perceptron(max_iter=20, tol=None, n_jobs=-1))
    return case.predicting(tefd.ENNClassifier()), case.predicting(peer)


@feature("estimator", "AdaBoostClassifier, 50 trees of depth 3")
def multiboost(case):
    ours = tefd.MultiBoostClassifier(random_state=0)
    return case.predicting(ours), case.predicting(_adaboost())


@feature("estimator", "ExtraTreesClassifier")
def flat_forest(case):
    return case.predicting(tefd.FlatForestClassifier()), case.predicting(peers.forest())


@feature("estimator", "pandas ewm mean and deviation, with no regressions")
def dynamic_features(case):
    ours = case.transforming(tefd.DynamicFeatures())
    return ours, partial(peers.moving_moments, case.X)


@feature("estimator", "PCA, with limits from its training rows")
def pca_monitor(case):
    return case.monitoring(tefd.PCAMonitor()), case.monitoring(peers.TextbookMonitor())


@feature("estimator", "KernelPCA of 1,000 rows, scores only")
def kernel_pca_monitor(case):
    def peer():
        normal = case.X[case.y == 0]
        model = KernelPCA(38, kernel="rbf", gamma=1 / (8 * normal.shape[1]))
        sample = normal.sample(min(1000, len(normal)), random_state=0)
        make_pipeline(StandardScaler(), model).fit(sample).transform(case.X)

    return case.monitoring(tefd.KernelPCAMonitor()), peer


@feature("estimator", "PCA of two lags, with limits from its training rows")
def dynamic_monitor(case):
    def peer():
        X = peers.lagged(case.X)
        peers.TextbookMonitor().fit(X[case.y == 0]).predict(X)

    return case.monitoring(tefd.DynamicMonitor()), peer


@feature("estimator", "PCA alarm, ExtraTrees on pandas ewm")
def diagnoser(case):
    # The models are kept, so that the features that need them do not fit them again.
    def ours():
        case.diagnoser = tefd.FaultDiagnoser()
        case.diagnoser.fit(case.X, case.y).predict(case.X)

    def peer():
        case.peer_diagnoser = peers.fit_diagnoser(case.X, case.y)
        peers.diagnose(case.peer_diagnoser, case.X)

    return ours, peer


@feature("estimator", "the diagnoser's peer on one-row frames; 20 rows each")
def stream(case):
    ours, peer = case.diagnoser, case.peer_diagnoser
    rows = [case.X.iloc[[row]] for row in range(20)]
    return (
        lambda: list(map(ours.stream().update, rows)),
        lambda: [peers.diagnose(peer, row) for row in rows],
    )


@feature("pipeline", "SelectFromModel(XGBClassifier), RandomizedSearchCV")
def xgb_avssa_kelm(case):
    front = case.transforming(SelectFromModel(_trees()))
    return case.predicting(tefd.make_xgb_avssa_kelm()), _ridge_search(case, front)


@feature("pipeline", "pandas ewm, SelectFromModel, RandomizedSearchCV")
def dynamic_headline(case):
    def front():
        moments = peers.moving_moments(case.X)
        return SelectFromModel(_trees()).fit_transform(moments, case.y)

    search = tefd.AVSSASearchCV(tefd.KELMClassifier())
    ours = tefd.Pipeline([tefd.DynamicFeatures(), tefd.XGBImportanceSelector(), search])
    return case.predicting(ours), _ridge_search(case, front)


@feature("pipeline", "PCA, AdaBoostClassifier")
def mdpap_mbenn(case):
    peer = make_pipeline(StandardScaler(), PCA(27), _adaboost())
    return case.predicting(tefd.make_mdpap_mbenn()), case.predicting(peer)


@feature("pipeline", "imbalanced-learn's pipeline of the same steps")
def resampled(case):
    steps = tefd.APSampleSelector(), tefd.ENNClassifier()
    ours = case.predicting(tefd.ResampledClassifier(*steps))
    if not find_spec("imblearn"):
        return ours, "imbalanced-learn is not installed"
    import imblearn.pipeline

    return ours, case.predicting(imblearn.pipeline.make_pipeline(*steps))


@feature("function", "pandas.read_csv")
def read(case):
    ours = partial(read_process_data, case.export, run="run", label="fault")
    return ours, partial(pd.read_csv, case.export)


@feature("function", "joblib, on the diagnoser's peer")
def save_and_load(case):
    ours, peer, path = case.diagnoser, case.peer_diagnoser, case.folder / "saved"
    return (
        lambda: (save_model(ours, path), load_model(path)),
        lambda: (joblib.dump(peer, path), joblib.load(path)),
    )


@feature("function", "classification_report, with no delays")
def metrics(case):
    labels = case.y, np.roll(case.y, 5)
    return partial(diagnosis_report, *labels), partial(classification_report, *labels)


@feature("function", "none")
def report(case):
    arguments = case.folder / "report.html", case.diagnoser, case.X, case.y
    return partial(write_report, *arguments), "no library writes such a page"


def _commands(case, name, models, *arguments):
    reading = ["--run", "run", "--time", "sample"]
    return (
        Command([sys.executable, "-m", "sklearn_tefd", name, *arguments, *reading]),
        Command([sys.executable, peers.__file__, name, models[1], case.export]),
    )


@feature("command", "a script of pandas, the diagnoser's peer and joblib")
def fit(case):
    models = case.folder / "fitted.model", case.folder / "fitted.joblib"
    arguments = case.export, "--label", "fault", "-o", models[0]
    return _commands(case, "fit", models, *arguments)


@feature("command", "the same script")
def diagnose(case):
    models = case.model_files
    return _commands(case, "diagnose", models, models[0], case.export)


@feature("command", "the same script")
def evaluate(case):
    models = case.model_files
    arguments = models[0], case.export, "--label", "fault"
    return _commands(case, "evaluate", models, *arguments)
