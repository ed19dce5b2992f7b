"""
How do I diagnose rows as they arrive?
======================================

A stream answers for each row at once, and its state can be saved as JSON. Here the
catalyst starts to decay, and the program is restarted in the middle of the alarm. The
results are those of one call on all the rows.
"""

import json

import matplotlib.pyplot as plt
import pandas as pd

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.plot import ControlChartDisplay, DiagnosisTimelineDisplay

train = make_reactor_faults(faults=[0, 1, 3, 4], n_runs=2, random_state=0)
model = FaultDiagnoser(on_delay=3).fit(train.data, train.target)

X, y = make_reactor_faults(faults=3, n_samples=240, random_state=1, return_X_y=True)
X.index = y.index = pd.date_range("2025-03-01 06:00", periods=len(X), freq="min")
restart = X.index[180]

stream, results = model.stream(), []
for time, row in X.iterrows():
    if time == restart:
        saved = json.dumps(stream.get_state())
        stream = model.stream(json.loads(saved))
    result = stream.update(row)
    if results and result["status"] != results[-1]["status"]:
        print(f"{time:%H:%M}  {result['status']:8}{result['sensors']}")
    results.append(result)
streamed = pd.DataFrame(results)

# %%
# The restart leaves no trace.

batch = model.diagnose(X)
print("Same status in every row:", (streamed["status"] == batch["status"]).all())

_, (top, bottom) = plt.subplots(
    2, figsize=(9, 6), height_ratios=[3, 2], layout="constrained"
)
ControlChartDisplay.from_predictions(y, streamed["score"], ax=top)
DiagnosisTimelineDisplay.from_predictions(y, streamed, ax=bottom)
top.annotate(
    "Saved and restored",
    (restart, streamed.loc[restart, "score"]),
    xytext=(0, -40),
    textcoords="offset points",
    arrowprops={"arrowstyle": "->"},
)
plt.show()
