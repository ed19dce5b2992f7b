"""Figures and names as a reader would say them."""

import math
from collections.abc import Iterable

SECONDS_PER_DAY = 86400
# Each unit is used from this many of it.
_UNITS = (("days", SECONDS_PER_DAY, 2), ("h", 3600, 2), ("min", 60, 1))


def count(n: float, noun: str) -> str:
    """Return a number and its noun, such as "1 row" or "1,200 rows"."""
    text = number(n)
    return f"{text} {noun}" if text == "1" else f"{text} {noun}s"


def quote(text: str) -> str:
    """Show a user's text in a message, on one short line."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def first_few(items: Iterable[str], limit: int) -> list[str]:
    """Return the first items, and then how many more there are."""
    items = list(items)
    more = len(items) - limit
    return [*items[:limit], f"and {more:,} more"] if more > 0 else items


def list_some(items: Iterable[str], limit: int = 5) -> str:
    """Join the first items, and say how many more there are."""
    return ", ".join(first_few(items, limit))


def number(value: float) -> str:
    """Round to two figures or so, and never to an exponent above 0.0001."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def percent(share: float) -> str:
    """Return a share in per cent, which is 0% or 100% only if it is exactly so."""
    if math.isnan(share):
        return "n/a"
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def duration(n_rows: float, seconds: float) -> str:
    """Return a length of time, or of rows where the seconds are NaN."""
    if math.isnan(seconds):
        return count(n_rows, "row")
    for unit, length, fewest in _UNITS:
        if seconds >= fewest * length:
            return f"{number(seconds / length)} {unit}"
    return f"{number(seconds)} s"
