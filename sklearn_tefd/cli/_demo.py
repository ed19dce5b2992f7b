"""``sklearn-tefd demo``"""

from argparse import Namespace

from sklearn_tefd.classifiers import KELMClassifier
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.features import XGBImportanceSelector
from sklearn_tefd.metrics import diagnosis_report
from sklearn_tefd.model_selection import AVSSASearchCV
from sklearn_tefd.pipeline import Pipeline


def run(arguments: Namespace) -> None:
    """Fit on some runs of the reactor, and report on new ones."""
    train, test = (make_reactor_faults(random_state=seed) for seed in (0, 1))
    search = AVSSASearchCV(KELMClassifier(), n_iter=30, verbose=1)
    model = Pipeline([XGBImportanceSelector(), search]).fit(train.data, train.target)
    report = diagnosis_report(test.target, model.predict(test.data))
    print(report.to_string(float_format="{:.3f}".format))
