"""
Can I drop one estimator into my own code?
==========================================

Yes: each is an ordinary scikit-learn estimator. This script tunes a support vector
machine with a stock pipeline and a stock grid search. Then
:class:`~sklearn_tefd.KELMClassifier` takes its place, and nothing else changes.
"""

import matplotlib.pyplot as plt
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_tefd import KELMClassifier
from sklearn_tefd.datasets import make_reactor_faults

runs = {"faults": [1, 2, 3, 4, 7], "n_runs": 3, "n_samples": 200, "return_X_y": True}
X, y = make_reactor_faults(random_state=0, fault_start=50, **runs)
X_test, y_test = make_reactor_faults(random_state=1, fault_start=50, **runs)
repeat = X.index.get_level_values("run") // 5  # each group has one run of each fault

_, axes = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
for ax, classifier in zip(axes, [SVC(), KELMClassifier()], strict=True):
    pipeline = Pipeline([("scale", StandardScaler()), ("classify", classifier)])
    grid = {"classify__C": [1, 100], "classify__gamma": [0.003, 0.03]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(3)).fit(X, y, groups=repeat)

    ConfusionMatrixDisplay.from_estimator(
        search,
        X_test,
        y_test,
        normalize="true",
        values_format=".2f",
        cmap="Blues",
        colorbar=False,
        ax=ax,
    )
    ax.set_title(
        f"{type(classifier).__name__}: {search.score(X_test, y_test):.1%} right"
    )
plt.show()
