"""Compiled loops that import numba only when they first run."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(
    function: Callable[Arguments, Result], **options: Any
) -> Callable[Arguments, Result]:
    """Compile a serial loop that releases the GIL. Kernels cannot call each other."""
    options |= {"nogil": True, "error_model": "numpy"}

    @cache
    def compiled() -> Callable[Arguments, Result]:
        import numba

        try:
            return numba.njit(function, cache=True, **options)
        except RuntimeError:  # no folder for the cache is writable
            return numba.njit(function, **options)

    @wraps(function)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return compiled()(*args, **kwargs)

    return run


def summing_kernel(
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Compile a kernel whose sums may be added in any order, and so in vectors."""
    return kernel(function, fastmath={"reassoc"})
