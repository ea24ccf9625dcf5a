"""Helpers for columns of text that have yet to be typed."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.reservations import reserve

SAMPLE_SIZE = 24
# Steps of the golden ratio do not fall in with rows that repeat in a cycle.
_PLACES = np.arange(SAMPLE_SIZE) * 0.6180339887 % 1


def sample(column: pa.Array) -> list[str]:
    """A few known values from all over the column. They pick what to try; all rows then decide."""
    if (count := known_count(column)) <= SAMPLE_SIZE:
        return (column.drop_null() if column.null_count else column).to_pylist()
    rows = (_PLACES * count).astype(np.int64)
    if column.null_count:
        rows = pc.indices_nonzero(column.is_valid()).take(rows)
    return column.take(rows).to_pylist()


def any_match(column: pa.Array, pattern: str) -> bool:
    return any_true(matches(column, pattern))


def all_match(column: pa.Array, pattern: str) -> bool:
    return not matches(column, pattern).false_count


def matches(column: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(column, f"^(?:{pattern})$")


def any_true(mask: pa.Array) -> bool:
    return mask.true_count > 0


def share_matching(values: list[str], pattern: re.Pattern[str]) -> float:
    return sum(pattern.fullmatch(value) is not None for value in values) / max(len(values), 1)


def without(column: pa.Array, mask: pa.Array) -> pa.Array:
    """The column with null where the mask is true."""
    return pc.if_else(mask, pa.scalar(None, column.type), column) if any_true(mask) else column


def known_count(column: pa.Array) -> int:
    return len(column) - column.null_count


def unparsed(cells: pa.Array, parsed: pa.Array) -> pa.Array:
    """True where a cell has a value that could not be parsed."""
    return pc.and_(cells.is_valid(), parsed.is_null())


def bad_cell(name: str, cells: pa.Array, mask: pa.Array, problem: str) -> InputError:
    """The error for the first cell where the mask is true."""
    row = pc.index(mask, True).as_py()
    return InputError(
        f"Row {row_number(row)}, field {name!r}: {cells[row].as_py()!r:.60} {problem}", field=name
    )


def text_bytes(column: pa.Array) -> pa.Buffer:
    """The values of a text column end to end, without a copy."""
    _, offsets, data = column.buffers()
    if not len(column) or data is None:
        return pa.py_buffer(b"")
    bounds = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    return data[int(bounds[0]) : int(bounds[-1])]


def utf8(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets, from 0, and the bytes of a `large_string` array without nulls."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def as_one_value(data: bytes | pa.Buffer, arrow_type: pa.DataType) -> pa.Array:
    """A whole body as a column of one value, so that Arrow's kernels can scan it without a copy."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
    return pa.Array.from_buffers(arrow_type, 1, [None, offsets, pa.py_buffer(data)])


def holds(column: pa.Array, pattern: str) -> bool:
    """Whether a pattern of bytes may be in any value, by one scan of them all."""
    return bytes_hold(text_bytes(column), pattern)


def bytes_hold(data: bytes | pa.Buffer, pattern: str) -> bool:
    """Arrow's search is several times quicker than Python's."""
    return any_true(pc.match_substring_regex(as_one_value(data, pa.binary()), pattern))


def contiguous(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def each_contiguous(columns: list[pa.ChunkedArray]) -> list[pa.Array]:
    """In place, so that each column's chunks are freed before the next is copied."""
    for index, column in enumerate(columns):
        reserve(column.nbytes if column.num_chunks > 1 else 0)
        columns[index] = contiguous(column)
    return columns
