"""False alarms, clearing and drift on the reactor, and the event in a real export.

The export is BibMon's ``real_process_data.csv``, in the data folder's ``plant``.
"""

import warnings

import numpy as np

from sklearn_tefd import DynamicMonitor, FaultDiagnoser, PCAMonitor
from sklearn_tefd.datasets import get_data_home, make_reactor_faults
from sklearn_tefd.io import read_process_data


def reactor(seed, **settings):
    return make_reactor_faults(random_state=seed, return_X_y=True, **settings)


def alarms(model, X):
    return model.statistics(X)["alarm"].to_numpy()


def budgets():
    new = reactor(100, faults=[0], n_runs=100)[0]
    for Model, faults, sizes in [
        (DynamicMonitor, [0], (1, 6, 40)),
        (FaultDiagnoser, None, (10,)),
    ]:
        for n_runs in sizes:
            for budget in (0.01, 0.02, 0.05):
                rates = [
                    alarms(Model(false_alarm_rate=budget).fit(*train), new).mean()
                    for train in (
                        reactor(s, faults=faults, n_runs=n_runs) for s in range(3)
                    )
                ]
                measured = ", ".join(f"{rate:.2%}" for rate in rates)
                print(
                    f"{Model.__name__}, {n_runs} runs, budget {budget:.0%}: {measured}"
                )


def clearing():
    X, _ = reactor(101, faults=range(1, 8), n_runs=5, n_samples=700, fault_end=400)
    model = FaultDiagnoser().fit(*reactor(0, n_runs=10))
    after = alarms(model, X).reshape(35, -1)[:, 400:]
    rows = np.where(after.all(axis=1), after.shape[1], after.argmin(axis=1))
    print(
        f"The alarm clears a median of {np.median(rows):.0f} rows after the fault ends"
    )


def drift():
    normal = reactor(0, faults=[0], n_runs=20)[0]
    slow = {"n_runs": 5, "n_samples": 6000, "normal_drift": 0.2}
    drifting = reactor(102, faults=[0], **slow)[0]
    fouling, y = reactor(103, faults=[4], fault_start=3000, **slow)
    for half_life in (None, 200):
        monitor = DynamicMonitor(drift_half_life=half_life).fit(normal)
        print(
            f"drift_half_life={half_life}: {alarms(monitor, drifting).mean():.1%} "
            f"false alarms, {alarms(monitor, fouling)[y != 0].mean():.1%} of fouling"
        )


def plant():
    warnings.filterwarnings("ignore", "Not learning from wild values")
    X = read_process_data(get_data_home() / "plant" / "real_process_data.csv")
    history, later = X[:"2018-01-01"], X["2018-01-02":]
    event = later.index.to_series().between("2018-01-02 06:00", "2018-01-02 09:00")
    for model in (PCAMonitor(), DynamicMonitor(), DynamicMonitor(drift_half_life=200)):
        alarmed = alarms(model.fit(history), later)
        leading = model.contributions(later)[event].sum().nlargest(3).index.tolist()
        print(
            f"{model}: event {alarmed[event].mean():.0%}, "
            f"other rows {alarmed[~event].mean():.0%}, {leading}"
        )
        days = [
            alarms(model.fit(history[:end]), history[end : end + 288]).mean()
            for end in range(4 * 288, len(history), 288)
        ]
        print("  each next day of the history:", ", ".join(f"{d:.0%}" for d in days))


if __name__ == "__main__":
    budgets()
    clearing()
    drift()
    plant()
