"""Compiled loops that import numba only when they first run."""

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a serial loop that releases the GIL. Kernels cannot call each other."""

    @cache
    def compiled() -> Callable[Arguments, Result]:
        import numba

        try:
            return numba.njit(function, nogil=True, error_model="numpy", cache=True)
        except RuntimeError:  # no folder for the cache is writable
            return numba.njit(function, nogil=True, error_model="numpy")

    @wraps(function)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return compiled()(*args, **kwargs)

    return run
