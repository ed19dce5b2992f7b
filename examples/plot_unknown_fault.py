"""
What happens when a new kind of fault appears?
==============================================

A classifier must give one of the names that it knows.
:meth:`~sklearn_tefd.FaultDiagnoser.diagnose` can also say *unknown*, and still points
at the sensors. This model learns faults 1 to 4, and then meets all seven.
"""

import matplotlib.pyplot as plt

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.metrics import evaluate_diagnoser
from sklearn_tefd.plot import ContributionDisplay, DiagnosisTimelineDisplay

train = make_reactor_faults(faults=[0, 1, 2, 3, 4], n_runs=2, random_state=0)
X, y = make_reactor_faults(random_state=1, return_X_y=True)
model = FaultDiagnoser().fit(train.data, train.target)

_, (top, bottom) = plt.subplots(2, figsize=(10, 7), layout="constrained")
DiagnosisTimelineDisplay.from_estimator(model, X, y, ax=top)
ContributionDisplay.from_estimator(model, X, kind="heatmap", max_sensors=8, ax=bottom)
top.set_title("Faults 5, 6 and 7 were never learnt")
bottom.set_title("The sensors behind each alarm")
plt.show()

# %%
# A new fault that resembles a known one is given that one's name. A lower
# ``novelty_limit`` calls more rows unknown, those of known faults too.

faults = evaluate_diagnoser(model, X, y).faults
print(faults[["learnt", "detection_rate", "unknown_rate"]].round(2))
