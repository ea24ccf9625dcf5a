"""Conversions between Python values, as JSON and spreadsheets give them, Arrow columns and text."""

import math
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain
from types import NoneType
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.tables import cells, limits, numbers, text, times
from isopleth.algorithms.tables.columns import DICT, LIST, TIME, column_type

_NUMBERS = {int, float}
_FLOAT, _INTEGER, _TEXT, _BOOLEAN = pa.float64(), pa.int64(), pa.string(), pa.bool_()
_VECTOR = pa.list_(_FLOAT)
_ITEM_BYTES: dict[type, int] = {str: 4, list: 40, dict: 40}
# Up to this many rows, looking at each value is quicker than calling Arrow's kernels.
MAX_FAST_PATH_ROWS = 32


def kinds_of(values: Iterable[Any]) -> set[type]:
    return set(map(type, values)) - {NoneType}


def to_arrow(values: list) -> pa.Array:
    """Values of one kind keep it. Any mixture becomes text, to be typed like the cells of a CSV file."""
    kinds = kinds_of(values)
    try:
        if kinds <= {str}:
            return pa.array(values, _TEXT)
        if kinds == {bool}:
            return pa.array(values, _BOOLEAN)
        if kinds <= _NUMBERS:
            return pa.array(values, _FLOAT if float in kinds else _INTEGER)
        if kinds == {list}:
            items = kinds_of(chain.from_iterable(filter(None, values)))
            if items <= {str}:
                return pa.array(values, LIST)
            if items <= _NUMBERS:
                return pa.array(values, _VECTOR)
        if kinds == {dict} and are_number_dicts(values):
            return pa.array(values, DICT)
    except (OverflowError, pa.ArrowInvalid):
        pass  # An integer too long for the type: as text it keeps its digits.
    return pa.array([cell_text(value) for value in values], _TEXT)


def are_number_dicts(values: list) -> bool:
    return kinds_of(chain.from_iterable(map(dict.values, filter(None, values)))) <= _NUMBERS


def arrow_memory(values: list) -> int:
    """About the most that `to_arrow` takes, from a sample of the values."""
    sample = values[:: len(values) // 256 + 1]
    size = sum(len(each) * _ITEM_BYTES[type(each)] for each in sample if type(each) in _ITEM_BYTES)
    return len(values) * (80 + size // max(len(sample), 1))


def python_memory(column: pa.Array) -> int:
    """About the most that its values take as Python objects, and again as JSON."""
    kind = column.type
    if pa.types.is_struct(kind):
        inner = column.flatten()
    elif pa.types.is_nested(kind) and hasattr(column, "values"):
        inner = [column.values if pa.types.is_map(kind) else column.flatten()]
    else:
        return 64 * len(column) + 6 * column.nbytes
    return 250 * len(column) + sum(map(python_memory, inner))


def to_python(column: pa.Array) -> list:
    rows = column.to_pylist()
    return [None if row is None else dict(row) for row in rows] if pa.types.is_map(column.type) else rows


def as_text(column: pa.Array, *, for_matching: bool = False) -> pa.Array:
    """Text that reads back as the same values or, `for_matching`, the text that a person would have typed."""
    if for_matching and column_type(column.type) == "list":
        return pc.binary_join(column, " ")
    if pa.types.is_nested(column.type):
        with reserved(python_memory(column)):
            return pa.array([cell_text(row) for row in to_python(column)], _TEXT)
    if pa.types.is_timestamp(column.type):
        if for_matching:
            text = column.cast(pa.timestamp("us", column.type.tz), safe=False).cast(_TEXT)
            text = pc.replace_substring(pc.utf8_slice_codeunits(text, 0, 26), " 00:00:00.000000", "")
            return pc.replace_substring(text, ".000000", "")
        return pc.replace_substring(times.to_text(column), "T00:00:00Z", "")
    if pa.types.is_floating(column.type):
        if for_matching:
            # Value by value, so that a long phone number has no exponent even beside decimals.
            is_whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))
            return pc.coalesce(
                pc.if_else(is_whole, column, None).cast(_INTEGER).cast(_TEXT), column.cast(_TEXT)
            )
        column = numbers.whole_if_possible(column)
    return column.cast(_TEXT)


def as_texts(table: pa.Table, *, for_matching: bool = False) -> pa.Table:
    columns = [as_text(cells.contiguous(column), for_matching=for_matching) for column in table.columns]
    return pa.table(columns, table.column_names)


def cell_text(value: Any) -> str | None:
    """One value as a cell of a CSV file would hold it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        # A fourth decimal keeps 1.234 from being taken for thousands.
        return f"{value}0" if str(value)[-4:-3] == "." and "e" not in str(value) else str(value)
    if isinstance(value, timedelta):
        return cell_text(value.total_seconds())
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list | dict):
        _check_nesting(value)
        try:
            return orjson.dumps(value, default=str).decode()
        except orjson.JSONEncodeError:
            return str(value)
    return str(value)


def _check_nesting(value: list | dict) -> None:
    level = [value]
    for _ in range(limits.MAX_NESTING):
        members = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [member for member in members if isinstance(member, list | dict)]):
            return
    raise limits.too_deep()


def fast_column(values: list, expected: pa.DataType | None) -> pa.Array | None:
    """A few values that need no tidying or parsing, as their column; None if any needs a closer look."""
    if len(values) > MAX_FAST_PATH_ROWS:
        return None
    kinds = kinds_of(values)
    known = [value for value in values if value is not None]
    try:
        if not kinds:
            return pa.nulls(len(values), expected or _TEXT)
        if kinds <= _NUMBERS and all(map(math.isfinite, known)):
            if float not in kinds and (expected is None or expected == _INTEGER):
                return pa.array(values, _INTEGER)
            if expected is None or expected == _FLOAT:
                return pa.array(values, _FLOAT)
        elif kinds == {bool} and (expected is None or expected == _BOOLEAN):
            return pa.array(values, _BOOLEAN)
        elif kinds == {str} and expected is not None:
            if expected == _TEXT and all(map(text.is_tidy, known)):
                return pa.array(values, _TEXT)
            if expected == TIME and all(map(times.ISO.fullmatch, known)):
                return pa.array([value and _utc(value) for value in values], TIME)
        elif kinds == {list} and expected is not None and pa.types.is_fixed_size_list(expected):
            items = list(chain.from_iterable(known))
            # The length of the whole is NaN or huge if any item is.
            if len(known) == len(values) and set(map(type, items)) <= _NUMBERS and math.hypot(*items) < 1e38:
                return pa.array(values, expected)
    except (OverflowError, ValueError):
        pass
    return None


def _utc(written: str) -> datetime:
    moment = datetime.fromisoformat(written)
    return moment.astimezone(UTC) if moment.tzinfo else moment
