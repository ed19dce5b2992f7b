"""Whole columns at once: Arrow converts plain cells, and the cell rules the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sklearn_tefd._utils.typing import Array
from sklearn_tefd.io._cells import CellError, Numbers, Times
from sklearn_tefd.io._tables import Table, as_text

_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_SETTLING_ROWS = 10_000


@contextmanager
def pointing_at(table: Table, columns: Sequence[int]) -> Iterator[None]:
    """Add the line and the column to an error about a cell's text."""
    try:
        yield
    except CellError as error:
        for column in columns:
            if (row := pc.index(table.text(column), error.text).as_py()) >= 0:
                raise table.error(row, column, error) from None
        raise


def _is_numeric(column: Any) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()


def settle_decimal(table: Table, columns: Sequence[int], numbers: Numbers) -> None:
    """Learn the decimal mark from the first block of rows that shows one."""

    def marked(start: int) -> Iterator[str]:
        for i in columns:
            cells = as_text(table.columns[i][start : start + _SETTLING_ROWS])
            has_mark = pc.match_substring_regex(cells, "[.,]")
            yield from cells.filter(has_mark).unique().to_pylist()

    columns = [i for i in columns if not _is_numeric(table.columns[i])]
    with pointing_at(table, columns):
        for start in range(0, len(table.columns[0]), _SETTLING_ROWS):
            numbers.settle(marked(start))


def _cast_plain(cells: pa.Array, decimal: str | None) -> Array:
    """Convert the cells that are plain numbers; the rest are not finite."""
    if decimal == ",":
        valid, offsets, data = cells.buffers()
        swapped = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
        cells = pa.Array.from_buffers(
            cells.type, len(cells), [valid, offsets, swapped], offset=cells.offset
        )
    # Status text seldom starts with a sign or a digit, which is quicker than a regex.
    plain = pc.and_(pc.greater_equal(cells, "+"), pc.less(cells, ":"))
    try:
        found = cells.filter(plain).cast(pa.float64())
    except pa.ArrowInvalid:
        plain = pc.match_substring_regex(cells, _PLAIN_NUMBER)
        found = cells.filter(plain).cast(pa.float64())
    values = np.full(len(cells), np.nan)
    values[plain.to_numpy(zero_copy_only=False)] = found.to_numpy()
    return values


def to_numbers(
    table: Table, column: int, numbers: Numbers
) -> tuple[Array, dict[str, int]]:
    """Return a column's values, and a count of each text that became NaN."""
    cells = table.columns[column]
    if _is_numeric(cells):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        infinite = np.isinf(values)
        lost = {"inf": int(infinite.sum())} if infinite.any() else {}
        return np.where(infinite, np.nan, values), lost

    cells = as_text(cells)
    values = np.concatenate([_cast_plain(c, numbers.decimal) for c in cells.chunks])
    odd = ~np.isfinite(values)
    encoded = cells.filter(odd).combine_chunks().dictionary_encode()
    texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    with pointing_at(table, [column]):
        readings = np.array([numbers.read(text) for text in texts])
    values[odd] = readings[codes]
    tally = zip(texts, readings, np.bincount(codes).tolist(), strict=True)
    return values, {text: n for text, value, n in tally if text and np.isnan(value)}


def to_times(table: Table, columns: Sequence[int], times: Times) -> pd.DatetimeIndex:
    """Return the times in a column, or in a date and a clock; NaT where none is."""
    cells = pc.binary_join_element_wise(*map(table.text, columns), " ")
    for zone in () if times.format else (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # Arrow takes ISO 8601 and nothing else
            stamps = cells.cast(pa.timestamp("us", zone)).to_numpy()
            return pd.DatetimeIndex(stamps).tz_localize(zone)
    texts = cells.to_pylist()
    try:
        times.settle(texts)
        return pd.DatetimeIndex([times.read(text) for text in texts]).as_unit("us")
    except CellError as error:
        raise table.error(texts.index(error.text), columns[0], error) from None
