"""Time and peak memory of every public feature, beside its peer.

The whole table takes hours, most of them the peers' at 200,000 rows, so choose:
python benchmarks/bench_features.py kelm pipeline --rows 1000 10000 --data tep

Memory is the rise of this process, which leaves out a peer's joblib workers; for a
command it is the whole of its process.
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from features import FEATURES, Case
from harness import Command, seconds, seconds_and_megabytes
from rows import tep, wide

from sklearn_tefd import FaultDiagnoser, make_mdpap_mbenn

DATA = {"tep": tep, "wide": wide}
SIZES = [1000, 10_000, 200_000]
_REPEAT_BELOW = 5  # seconds; longer work gains little from being warm
_HEADER = (
    f"{'feature':<20}{'interface':<11}{'seconds':>9}{'MB':>7}"
    f"{'peer s':>9}{'MB':>7}{'faster':>9}"
)


def measure(work):
    """Return the best time, and the peak memory of the last call."""
    if isinstance(work, Command):
        return seconds(work), work.megabytes
    took, megabytes = seconds_and_megabytes(work)
    if took < _REPEAT_BELOW:
        again = seconds(work)
        last, megabytes = seconds_and_megabytes(work)
        took = min(took, again, last)
    return took, megabytes


def compile_kernels():
    """Keep numba's compiling, after an install or an edit, out of the timings."""
    X, y = wide(1000, n_columns=30)
    for model in (make_mdpap_mbenn(), FaultDiagnoser()):
        for dtype in ("float32", "float64"):
            model.fit(X.astype(dtype), y).predict(X.astype(dtype))


def compare(name, case):
    interface, _, make = FEATURES[name]
    ours, peer = make(case)
    our_time, megabytes = measure(ours)
    line = f"{name:<20}{interface:<11}{our_time:>9.3f}{megabytes:>7.0f}"
    if isinstance(peer, str):
        return f"{line}  peer skipped: {peer}"
    peer_time, megabytes = measure(peer)
    return f"{line}{peer_time:>9.3f}{megabytes:>7.0f}{peer_time / our_time:>8.2f}x"


def main():
    parser = ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{n:<20}{i:<11}{p}" for n, (i, p, _) in FEATURES.items()),
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="features or interfaces (all)")
    add("--rows", nargs="+", type=int, choices=SIZES, default=SIZES)
    add("--data", nargs="+", choices=DATA, default=DATA)
    arguments = parser.parse_args()
    known = {*FEATURES, *(interface for interface, *_ in FEATURES.values())}
    wanted = set(arguments.names) or known
    if wanted - known:
        parser.error(f"unknown: {', '.join(sorted(wanted - known))}; see --help")
    names = [name for name in FEATURES if wanted & {name, FEATURES[name][0]}]

    compile_kernels()
    for data, n_rows in product(arguments.data, arguments.rows):
        X, y = DATA[data](n_rows)
        y = y.rank(method="dense").astype(int) - 1  # XGBoost wants labels from 0
        shape = f"{len(X):,} x {X.shape[1]} {X.dtypes.iloc[0]}, {y.nunique()} classes"
        print(f"{data}: {shape}\n{_HEADER}")
        with TemporaryDirectory() as folder:
            case = Case(X, y, Path(folder))
            for name in names:
                print(compare(name, case), flush=True)
        print()
    print("Peers:", *(f"  {name}: {FEATURES[name][1]}" for name in names), sep="\n")


if __name__ == "__main__":
    main()
