import matplotlib.pyplot as plt
import pytest

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.datasets import make_reactor_faults

ODD_NAMES = {
    "coolant_flow": "<script>alert(1)</script>",
    "jacket_temperature": "$x$",
    "outlet_concentration": "_a",
    "reactor_temperature": r"$\oops{$",
}
LABELS = {0: "ok", 3: "<b>decay", 6: "$tuck$", 7: "_bias"}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def reactor(faults, seed):
    runs = make_reactor_faults(faults=faults, n_samples=300, random_state=seed)
    return runs.data.rename(columns=ODD_NAMES), runs.target.map(LABELS)


@pytest.fixture(scope="session")
def model():
    """A diagnoser whose tags and labels are markup to matplotlib or to a browser."""
    return FaultDiagnoser(normal_label="ok").fit(*reactor([0, 3, 7], 0))


@pytest.fixture(scope="session")
def runs():
    """New runs, one of them with a fault that the model never saw."""
    return reactor([3, 6, 7], 1)
