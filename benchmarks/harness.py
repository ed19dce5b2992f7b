"""Timing and memory measurement that every benchmark shares.

Run a benchmark from the project's root, on an otherwise idle machine, as in
``python benchmarks/bench_kelm.py``.
"""

import ctypes
import gc
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

Work = Callable[[], Any]


def seconds(work: Work) -> float:
    """Time one call."""
    started = perf_counter()
    work()
    return perf_counter() - started


def peak_megabytes(work: Work) -> float:
    """Return how far one call raises the resident memory. Linux only."""

    def high_water_mark() -> float:
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or reused pages would go uncounted
    Path("/proc/self/clear_refs").write_text("5")
    before = high_water_mark()
    work()
    return high_water_mark() - before


def compare(
    label: str, ours: Work, *peers: Work, target: float | None = None, repeats: int = 3
) -> float:
    """Print and return how many times faster we are than the fastest of ``peers``.

    The contenders take turns and each keeps its best time, so with two repeats or
    more all are warm.
    """
    rounds = [[seconds(work) for work in (ours, *peers)] for _ in range(repeats)]
    our_time, *peer_times = map(min, zip(*rounds, strict=True))
    ratio = min(peer_times) / our_time
    line = f"{label:<52}{our_time:>9.4g} s  peer{min(peer_times):>9.4g} s{ratio:>7.2f}x"
    if target is not None:
        line += f"  target {target:.3g}x {'met' if ratio >= target else 'MISSED'}"
    print(line, flush=True)
    return ratio
