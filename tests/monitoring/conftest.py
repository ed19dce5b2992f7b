import pytest

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.datasets import make_reactor_faults


@pytest.fixture(scope="session")
def reactor():
    def simulate(seed, faults, **settings):
        return make_reactor_faults(
            faults=faults, random_state=seed, return_X_y=True, **settings
        )

    return simulate


@pytest.fixture(scope="session")
def normal(reactor):
    return reactor(0, [0], n_runs=4)[0]


@pytest.fixture(scope="session")
def diagnoser(reactor):
    return FaultDiagnoser().fit(*reactor(0, [0, 1, 2, 5, 6], n_runs=3, n_samples=400))
