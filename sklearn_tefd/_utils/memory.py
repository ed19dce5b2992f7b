"""Refusal of work that cannot fit in memory."""

import psutil

_ALWAYS_FITS = 2**26  # not worth asking the system about


def check_memory(n_bytes: float, task: str, way_out: str) -> None:
    """Raise before allocating ``n_bytes`` that the machine does not have free."""
    if n_bytes < _ALWAYS_FITS:
        return
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise MemoryError(
            f"{task} needs {n_bytes / 1e9:.1f} GB, but {available / 1e9:.1f} GB of "
            f"memory are free. {way_out}"
        )
