"""Jobs that run on threads, unless joblib has been told to send them elsewhere."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from sklearn_tefd._utils.threads import claim_cores

Result = TypeVar("Result")


def run_jobs(
    function: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
) -> list[Result]:
    """Call a function that releases the GIL on each tuple of arguments.

    ``n_jobs=None`` follows ``joblib.parallel_config``, and takes all cores without it.
    """
    with claim_cores() as n_cores:
        if n_jobs is None:
            n_jobs = get_active_backend()[1] or n_cores
        parallel = Parallel(n_jobs, prefer="threads")
        return parallel(delayed(function)(*each) for each in arguments)
