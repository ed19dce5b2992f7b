"""
What does history add to a classifier?
======================================

A sticking valve or a restless feed leaves many single rows looking normal.
:class:`~sklearn_tefd.DynamicFeatures` turns the recent past into columns, so that the
same classifier can see them. Both timelines show new runs, one for each fault.
"""

import matplotlib.pyplot as plt

from sklearn_tefd import DynamicFeatures, KELMClassifier, Pipeline
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.metrics import diagnosis_rate, false_alarm_rate
from sklearn_tefd.plot import DiagnosisTimelineDisplay

X, y = make_reactor_faults(n_runs=2, n_samples=300, random_state=0, return_X_y=True)
X_new, y_new = make_reactor_faults(n_samples=300, random_state=1, return_X_y=True)

models = {
    "Each row alone": KELMClassifier(),
    "With DynamicFeatures": Pipeline([DynamicFeatures(), KELMClassifier()]),
}
_, axes = plt.subplots(2, figsize=(10, 7), layout="constrained")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    predicted = model.fit(X, y).predict(X_new)
    DiagnosisTimelineDisplay.from_predictions(y_new, predicted, ax=ax)
    ax.set_title(
        f"{name}: {diagnosis_rate(y_new, predicted):.0%} of faulty rows rightly named, "
        f"{false_alarm_rate(y_new, predicted):.1%} false alarms"
    )
plt.show()
