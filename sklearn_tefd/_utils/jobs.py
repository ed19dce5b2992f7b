"""Jobs that run on threads, unless joblib has been told to send them elsewhere."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from sklearn_tefd._utils.threads import claim_cores

Result = TypeVar("Result")


def uses_dask() -> bool:
    """Tell whether ``joblib.parallel_config(backend="dask")`` is in force."""
    return hasattr(get_active_backend()[0], "client")


def hold_on_dask(function: Callable[..., Any]) -> AbstractContextManager[Any]:
    """Send a function and its data once, and give a map of it over argument tuples."""
    from sklearn_tefd._utils.cluster import on_workers  # Dask is optional

    return on_workers(get_active_backend()[0], function)


def run_on_dask(
    function: Callable[..., Result], arguments: Iterable[tuple[Any, ...]]
) -> Iterator[Result]:
    """Yield each job's result. An argument that all jobs have is sent only once."""
    jobs = list(arguments)
    shared = {
        position: values[0]
        for position, values in enumerate(zip(*jobs, strict=True))
        if len(jobs) > 1 and all(value is values[0] for value in values)
    }

    def complete(*job: Any) -> Result:
        return function(*(shared.get(at, value) for at, value in enumerate(job)))

    with hold_on_dask(complete) as run:
        yield from run(
            [None if at in shared else value for at, value in enumerate(job)]
            for job in jobs
        )


def run_jobs(
    function: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
) -> list[Result]:
    """Call a function that releases the GIL on each tuple of arguments.

    ``n_jobs=None`` follows ``joblib.parallel_config``, and takes all cores without it.
    """
    if uses_dask():
        return list(run_on_dask(function, arguments))
    with claim_cores() as n_cores:
        if n_jobs is None:
            n_jobs = get_active_backend()[1] or n_cores
        parallel = Parallel(n_jobs, prefer="threads")
        return parallel(delayed(function)(*each) for each in arguments)
