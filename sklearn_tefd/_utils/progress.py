"""The one progress bar."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(
    items: Iterable[Any] | None = None,
    *,
    label: str,
    total: int | None = None,
    show: bool = True,
) -> tqdm:
    """Return a bar on standard error, over ``items`` or updated by the caller."""
    return tqdm(items, desc=label, total=total, disable=not show, leave=False)
