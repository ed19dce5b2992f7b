"""Draw the picture on the README and the front page: python docs/make_picture.py"""

from pathlib import Path

import matplotlib.pyplot as plt

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.datasets import make_reactor_faults
from sklearn_tefd.plot import DiagnosisTimelineDisplay

train = make_reactor_faults(faults=range(7), n_runs=3, random_state=0)
test = make_reactor_faults(faults=[1, 4, 6, 7], fault_end=350, random_state=1)
names = dict(enumerate(["normal", *train.faults["description"][1:]]))
model = FaultDiagnoser(normal_label="normal").fit(train.data, train.target.map(names))

figure, ax = plt.subplots(figsize=(9, 3.2), layout="constrained")
DiagnosisTimelineDisplay.from_estimator(model, test.data, test.target.map(names), ax=ax)
ax.set_title("Four new runs of a simulated reactor; the last fault was never learnt")
figure.savefig(Path(__file__).with_name("diagnosis.png"), dpi=100)
