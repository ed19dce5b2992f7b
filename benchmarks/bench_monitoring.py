"""A streamed row beside its peer, and FaultDiagnoser on many rows.

Usage: python benchmarks/bench_monitoring.py [stream] [million] [many-runs] [reactor]
"""

import sys
from functools import partial
from itertools import cycle, islice
from time import perf_counter, process_time

import numpy as np
import psutil
from harness import compare, peak_megabytes
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_tefd import FaultDiagnoser
from sklearn_tefd.datasets import (
    fetch_tennessee_eastman,
    get_data_home,
    load_rieth_file,
    make_reactor_faults,
)


def stream():
    X, y = fetch_tennessee_eastman(return_X_y=True)
    model = FaultDiagnoser().fit(X, y)
    peer = make_pipeline(StandardScaler(), KernelRidge(kernel="rbf"))
    peer.fit(X, np.where(y.to_numpy()[:, None] == model.classes_, 1.0, -1.0))
    for label, fault in [("normal", 0), ("alarmed", 1)]:
        run = fetch_tennessee_eastman(subset="test", faults=[fault]).data.iloc[200:700]
        frames = [run.iloc[[i]] for i in range(len(run))]
        for form, rows in [("dicts", run.to_dict("records")), ("frames", frames)]:
            compare(
                f"500 {label} rows, streamed as {form}",
                lambda rows=rows: list(map(model.stream().update, rows)),
                lambda frames=frames: list(map(peer.predict, frames)),
                target=2,
            )


def million():
    train = make_reactor_faults(random_state=0)
    update = FaultDiagnoser().fit(train.data, train.target).stream().update
    rows = cycle(make_reactor_faults(random_state=1).data.to_numpy())
    for done in range(250_000, 1_000_001, 250_000):
        started = process_time()
        for row in islice(rows, 250_000):
            update(row)
        each = (process_time() - started) / 250_000
        resident = psutil.Process().memory_info().rss / 1e6
        print(f"{done:>9,} rows: {each * 1e6:.0f} us of CPU a row, {resident:.0f} MB")


def time_fit(label, data):
    started = perf_counter()
    megabytes = peak_megabytes(partial(FaultDiagnoser().fit, data.data, data.target))
    print(
        f"FaultDiagnoser.fit, {len(data.data):,} rows of {label}: "
        f"{perf_counter() - started:.0f} s, {megabytes:.0f} MB beyond the data",
        flush=True,
    )


def many_runs():
    path = get_data_home() / "tep_runs" / "train.parquet"
    time_fit("Tennessee Eastman", load_rieth_file(path, onset=21))


def reactor():
    for n_runs in (50, 500):
        time_fit("the reactor", make_reactor_faults(n_runs=n_runs, random_state=0))


if __name__ == "__main__":
    parts = {
        "stream": stream,
        "million": million,
        "many-runs": many_runs,
        "reactor": reactor,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
