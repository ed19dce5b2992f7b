"""Figures as a reader would say them."""

import math

_UNITS = (("days", 86400, 2), ("h", 3600, 2), ("min", 60, 1))  # used from this many


def count(n: float, noun: str) -> str:
    """Return a number and its noun, such as "1 row" or "1,200 rows"."""
    text = number(n)
    return f"{text} {noun}" if text == "1" else f"{text} {noun}s"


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
