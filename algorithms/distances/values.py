"""Reads Arrow columns as numpy arrays, without a copy where it can. A missing number is NaN."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Geometry, Part, Ragged, offsets_for
from isopleth.algorithms.distances.metric import RecordError

# Squares of gaps between such numbers, and their sums, stay well within float64.
MAX_MAGNITUDE = 1e100
MIN_MAGNITUDE = 1e-100
# Marks, in a table's metadata, that its rows are groups.
GROUPED = {b"isopleth": b"grouped"}


def whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """The column as one array."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def valid(column: pa.Array) -> np.ndarray:
    if not column.null_count:
        return np.ones(len(column), bool)
    return column.is_valid().to_numpy(zero_copy_only=False)


def numbers(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """Booleans are 0 and 1; times are microseconds."""
    array = whole(column)
    if isinstance(array, pa.TimestampArray):
        array = array.view(pa.int64())
    elif isinstance(array, pa.BooleanArray):
        array = array.cast(pa.int8())
    return array.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)


def offsets_of(column: pa.Array) -> np.ndarray:
    """Where each row starts in `column.flatten()`, which leaves out null rows."""
    if isinstance(column, pa.FixedSizeListArray):
        lengths = valid(column) * column.type.list_size
    else:
        lengths = np.diff(column.offsets.to_numpy()) * valid(column)
    return offsets_for(lengths)


def ragged(column: pa.ChunkedArray | pa.Array) -> Ragged:
    array = whole(column)
    return Ragged(offsets_of(array), numbers(array.flatten()))


def row_numbers(offsets: np.ndarray) -> np.ndarray:
    """The row of each value."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def width_of(column: pa.ChunkedArray) -> int:
    """For vectors, their commonest length; otherwise 1."""
    if isinstance(column.type, pa.FixedSizeListType):
        return column.type.list_size
    if pa.types.is_map(column.type) or not pa.types.is_nested(column.type):
        return 1
    lengths = np.diff(offsets_of(whole(column)))
    return int(np.bincount(lengths[lengths > 0], minlength=2)[1:].argmax()) + 1


def block(name: str, column: pa.ChunkedArray, width: int) -> np.ndarray:
    """One number or vector column, as rows x width."""
    array = whole(column)
    if isinstance(array, pa.FixedSizeListArray) and array.type.list_size == width and not array.null_count:
        values = array.values
        return numbers(values if len(values) == len(array) * width else array.flatten()).reshape(-1, width)
    if not pa.types.is_nested(array.type):
        return numbers(array).reshape(-1, 1)
    vectors = ragged(array)
    lengths = np.diff(vectors.offsets)
    fitting = lengths == width
    if fitting.all():
        return vectors.values.reshape(-1, width)
    if len(misfits := np.flatnonzero(~fitting & (lengths > 0))):
        raise RecordError(
            misfits[0],
            f"{name!r} has {lengths[misfits[0]]} numbers, not {width}. Make the lengths equal, or use a "
            "metric for series of any length, such as dtw.",
        )
    result = np.full((len(array), width), np.nan)
    result[fitting] = vectors.values.reshape(-1, width)
    return result


def number_matrix(columns: pa.Table, widths: list[int]) -> np.ndarray:
    """Number and vector columns side by side. It may share the table's memory."""
    blocks = list(map(block, columns.schema.names, columns.columns, widths))
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)


def all_usable(values: np.ndarray) -> bool:
    """Whether none is missing or too large."""
    return values.min(initial=0) >= -MAX_MAGNITUDE and values.max(initial=0) <= MAX_MAGNITUDE


def screened(matrix: np.ndarray, names: list[str], widths: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The matrix with every incomplete row set to NaN, and which rows are complete."""
    if all_usable(matrix):
        return matrix, np.ones(len(matrix), bool)
    complete = np.isfinite(matrix).all(axis=1)
    matrix = np.where(complete[:, None], matrix, np.nan)
    if len(huge := np.argwhere(np.abs(matrix) > MAX_MAGNITUDE)):
        row, column = huge[0]
        raise too_large(row, names[np.searchsorted(np.cumsum(widths[:-1]), column, "right")])
    return matrix, complete


def refuse_tiny(parts: list[Part]) -> None:
    """Raises if all the numbers are so small that the squares of their gaps would round to 0."""
    largest = 0.0
    for values in (part.coordinates for part in parts if part.coordinates.size):
        if abs(values.item(0)) >= MIN_MAGNITUDE:
            return
        largest = max(largest, np.fmax.reduce(np.abs(values), axis=None, initial=0))
    if 0 < largest < MIN_MAGNITUDE:
        raise InputError(
            f"All the numbers lie within ±{MIN_MAGNITUDE:g}, too small to compare. Rescale them."
        )


def too_large(row: int, name: str) -> RecordError:
    return RecordError(
        row,
        f"{name!r} holds a number beyond ±{MAX_MAGNITUDE:g}, too large to compare. Correct or rescale it.",
    )


def coordinate_part(
    coordinates: np.ndarray, present: np.ndarray, geometry: Geometry, weight: float = 1.0
) -> Part:
    return Part(weight, weight, present, coordinates, geometry)
