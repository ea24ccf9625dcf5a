"""Vectors, lists and dicts, from Arrow's many layouts and from their JSON in a cell."""

import re
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, numbers, values
from isopleth.algorithms.tables.columns import DICT, LIST

_ITEM = r"(?:-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|null|nan|NaN|-?inf|-?Infinity)"
VECTOR_LIKE = re.compile(r"\[\s*(?:[-+]?\.?\d|null|nan|NaN).*\]", re.DOTALL)
JSON_LIKE = re.compile(r"\[.*\]|\{.*\}", re.DOTALL)


def with_items(column: pa.Array, items: pa.Array) -> pa.Array:
    """A list column shaped like `column` that holds `items`."""
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, items, mask=column.is_null() if column.null_count else None)


def vectors(column: pa.Array, item_type: pa.DataType | None = None) -> pa.Array:
    """Lists of numbers as vectors, of a fixed size where every row has one of the same length."""
    items = column.flatten()
    item_type = item_type or (pa.float32() if items.type in (pa.float16(), pa.float32()) else pa.float64())
    items = numbers.finite(items.cast(item_type, safe=False))
    shortest, longest = (bound.as_py() for bound in pc.min_max(pc.list_value_length(column)).values())
    if longest and shortest == longest and not column.null_count:
        return pa.FixedSizeListArray.from_arrays(items, longest)
    return with_items(column, items)


def lists(column: pa.Array) -> pa.Array:
    items = column.flatten().cast(pa.string())
    if items.null_count:
        reserve(values.python_memory(column))
        rows = [row and [item for item in row if item is not None] for row in column.to_pylist()]
        return lists(pa.array(rows, column.type if pa.types.is_list(column.type) else None))
    return with_items(column, pc.utf8_normalize(items, "NFC"))


def dicts(column: pa.Array) -> pa.Array:
    """Without the keys whose number is missing."""
    column = column.cast(DICT, safe=False)
    entries = column.cast(pa.list_(pa.struct([pa.field("key", pa.string(), False), ("value", pa.float64())])))
    keys, weights = entries.flatten().flatten()
    kept = pc.is_finite(weights).fill_null(False)
    counts = np.concatenate([[0], np.cumsum(kept.to_numpy(zero_copy_only=False))])
    lengths = pc.list_value_length(entries).fill_null(0).to_numpy()
    offsets = counts[np.concatenate([[0], np.cumsum(lengths)])].astype(np.int32)
    mask = column.is_null() if column.null_count else None
    return pa.MapArray.from_arrays(offsets, keys.filter(kept), weights.filter(kept), DICT, mask=mask)


def guess(column: pa.Array) -> pa.Array | None:
    """Cells of JSON as lists or dicts; None if they are other JSON, or none."""
    reserve(_parsing_memory(column))
    parsed = values.to_arrow([_json(cell) for cell in column.to_pylist()])
    return parsed if pa.types.is_nested(parsed.type) else None


def parse(column: pa.Array, kind: str) -> pa.Array:
    """Null where a cell is not of the kind."""
    if kind == "vector":
        reserve(4 * column.nbytes + 24 * _item_count(column))
        return _parse_vectors(column)
    reserve(_parsing_memory(column))
    if kind == "list":
        return pa.array([None if cell is None else _list(cell) for cell in column.to_pylist()], LIST)
    rows = map(_json, column.to_pylist())
    return pa.array([row if _is_number_dict(row) else None for row in rows], DICT)


def _item_count(column: pa.Array) -> int:
    """An upper bound on the items in all the cells."""
    return len(column) + (pc.sum(pc.count_substring_regex(column, r"[,;|\s]+")).as_py() or 0)


def _parsing_memory(column: pa.Array) -> int:
    return 4 * column.nbytes + 300 * len(column) + 120 * _item_count(column)


def _parse_vectors(column: pa.Array) -> pa.Array:
    """From `[1, 2]`, `[1 2]` or `1 2`."""
    spaced = pc.ascii_trim(pc.replace_substring(column, ",", " "), "[]() \r\n")
    split = pc.ascii_split_whitespace(spaced)
    if cells.any_true(is_empty := pc.equal(spaced, "")):
        split = pc.if_else(is_empty, pa.scalar([], LIST), split)
    items = split.flatten()
    try:
        return with_items(split, cells.without(items, pc.equal(items, "null")).cast(pa.float64()))
    except pa.ArrowInvalid:
        is_numbers = cells.matches(spaced, rf"(?:{_ITEM}(?:[ \r\n]+{_ITEM})*)?")
        return _parse_vectors(cells.without(spaced, pc.invert(is_numbers)))


def _json(cell: str | None) -> Any:
    try:
        return orjson.loads(cell or "null")
    except orjson.JSONDecodeError:
        return None


def _is_number_dict(row: Any) -> bool:
    return isinstance(row, dict) and pa.types.is_map(values.to_arrow([row]).type)


def _list(cell: str) -> list:
    """From JSON, `a|b`, `a; b`, `a, b` or Python's `['a', 'b']`."""
    if isinstance(items := _json(cell), list):
        return [values.cell_text(item) for item in items]
    return [item for part in re.split("[|;,]", cell.strip("[]")) if (item := part.strip(" '"))]
