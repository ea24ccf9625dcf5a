"""Parquet, Arrow and NumPy files, whose columns have types already."""

import io
import uuid
from collections.abc import Iterator
from contextlib import suppress
from tokenize import TokenError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve, reserved
from isopleth.algorithms.tables import (
    cells,
    dialects,
    ipc_sizes,
    limits,
    names,
    nested,
    numbers,
    parquet_sizes,
    times,
    values,
)
from isopleth.algorithms.tables.columns import DICT, vector_column
from isopleth.algorithms.tables.type_inference import RawTable


def read_parquet(body: bytes) -> RawTable:
    import pyarrow.parquet as pq

    try:
        plain = pq.ParquetFile(pa.BufferReader(body))
        encoded = parquet_sizes.check(plain)
        # Spark's INT96 times would overflow as nanoseconds, outside the years 1677 to 2262.
        file = pq.ParquetFile(
            pa.BufferReader(body),
            metadata=plain.metadata,
            read_dictionary=encoded,
            coerce_int96_timestamp_unit="us",
        )
        parts = [
            file.read_row_group(at, use_threads=len(body) > 1 << 20) for at in range(file.num_row_groups)
        ]
        table = pa.concat_tables(parts) if parts else file.schema_arrow.empty_table()
        return table_columns(dialects.with_parquet_intervals(table, file.schema))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The body is not a Parquet file that can be read: {error}") from None


def read_arrow(body: bytes) -> RawTable:
    try:
        limits.check_bytes(size := ipc_sizes.decompressed_size(body))
        reserve(size)
        if body.startswith(ipc_sizes.FILE_SIGNATURE):
            return table_columns(pa.ipc.open_file(body).read_all())
        table = pa.ipc.open_stream(stream := pa.BufferReader(body)).read_all()
        if stream.read(4) == ipc_sizes.STREAM_SIGNATURE:
            raise InputError("The body holds several Arrow streams. Join their tables, and send one.")
        return table_columns(table)
    except (pa.ArrowException, OSError, EOFError, UnicodeError) as error:
        raise InputError(f"The body is not an Arrow file or stream that can be read: {error}") from None


def read_npy(body: bytes) -> RawTable:
    reserve(len(body))
    try:
        matrix = np.lib.format.read_array(io.BytesIO(body), allow_pickle=False)
    except (ValueError, MemoryError, SyntaxError, TokenError) as error:
        raise InputError(f"The body is not an npy file of numbers that can be read: {error}") from None
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"The array has the shape {matrix.shape} and the type {matrix.dtype}. "
            "Send a matrix of numbers, with a row for each record."
        )
    limits.check(matrix.size, limits.MAX_VALUES, "values")
    kind = np.dtype(np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64)
    reserve(matrix.size * (1 + kind.itemsize * (matrix.dtype != kind or not matrix.flags.c_contiguous)))
    floats = matrix.astype(kind, order="C", copy=False)
    return table_columns(pa.table({names.VECTOR: vector_column(floats)}))


READERS = {"parquet": read_parquet, "arrow": read_arrow, "npy": read_npy}


def table_columns(table: pa.Table) -> RawTable:
    limits.check_shape(*table.shape)
    table = dialects.with_range_index(table)
    table.validate(full=True)
    reserve(32 * len(table))
    limits.check_bytes(sum(_decoded_size(chunk, 1) for column in table.columns for chunk in column.chunks))
    columns: list[tuple[str, pa.Array]] = []
    for field, column in zip(table.schema, table.columns, strict=True):
        # pandas stores the row labels of a filtered frame under such a name.
        if not field.name.startswith("__index_level_"):
            reserve(2 * column.nbytes + 24 * len(column))
            columns += _flatten(field.name, dialects.translated(field, cells.contiguous(column)))
    sent = dict(
        zip(names.tidy_names(name for name, _ in columns), (each for _, each in columns), strict=True)
    )
    plain = {name: _plain(name, column) for name, column in sent.items()}
    unrounded = {name: column for name, column in sent.items() if _is_rounded(column.type)}
    dates = tuple(name for name, column in sent.items() if types.is_date(column.type))
    return RawTable(plain, len(table), "typed", unrounded=unrounded, dates=dates)


def _is_rounded(kind: pa.DataType) -> bool:
    return (types.is_timestamp(kind) and kind.unit == "ns") or (types.is_decimal(kind) and kind.scale > 0)


def with_all_digits(column: pa.Array) -> pa.Array:
    """One of `RawTable.unrounded`, as text or whole numbers. Short values are written as usual."""
    if types.is_timestamp(column.type):
        rounded = values.as_text(times.in_range(column))
        exact = pc.binary_replace_slice(column.cast(pa.timestamp("ns")).cast(pa.string()), 10, 11, "T")
        return pc.if_else(pc.ends_with(exact, "000"), rounded, pc.binary_join_element_wise(exact, "Z", ""))
    if (whole := numbers.whole_if_possible(column)).type == pa.int64():
        return whole
    return pc.replace_substring_regex(column.cast(pa.string()), r"(?:\.0+|(\.\d*[1-9])0+)$", r"\1")


def _is_list(arrow_type: pa.DataType) -> bool:
    return types.is_nested(arrow_type) and hasattr(arrow_type, "value_field")


def _members(arrow_type: pa.DataType) -> list[pa.DataType]:
    plain = getattr(arrow_type, "storage_type", arrow_type)
    return [member.type for member in plain] if types.is_struct(plain) else [plain]


def _decoded_size(column: pa.Array, depth: int) -> int:
    if depth > limits.MAX_NESTING:
        raise limits.too_deep()
    if isinstance(column, pa.ExtensionArray):
        return _decoded_size(column.storage, depth)
    if types.is_struct(column.type):
        return sum(_decoded_size(member, depth + 1) for member in column.flatten())
    if types.is_map(column.type):
        return _decoded_size(column.values, depth)
    if _is_list(column.type):
        limits.check(pc.sum(pc.list_value_length(column)).as_py() or 0, limits.MAX_VALUES, "values")
        return _decoded_size(column.flatten(), depth + 1)
    if types.is_dictionary(column.type) and not types.is_primitive(column.type.value_type):
        if all(map(types.is_primitive, _members(column.type.value_type))):
            # As the bins that pandas cuts, which become text.
            return 64 * len(_members(column.type.value_type)) * len(column)
        lengths = pc.binary_length(column.dictionary.cast(pa.large_binary()))
        return pc.sum(lengths.take(column.indices)).as_py() or 0
    if types.is_run_end_encoded(column.type):
        raise InputError("Run-end encoded columns cannot be read. Decode them before sending.")
    return max(column.nbytes, len(column))


def _flatten(name: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """As with JSON objects, a struct of numbers is a dict, and any other gives a column for each member."""
    if not types.is_struct(column.type):
        yield name, column
    elif all(_is_item(member.type) for member in column.type):
        reserve(values.python_memory(column))
        yield name, values.to_arrow(column.to_pylist())
    else:
        for member, inner in zip(column.type, column.flatten(), strict=True):
            yield from _flatten(f"{name}.{member.name}", inner)


def _is_item(arrow_type: pa.DataType) -> bool:
    return types.is_integer(arrow_type) or types.is_floating(arrow_type) or types.is_null(arrow_type)


def _is_number(arrow_type: pa.DataType) -> bool:
    return types.is_integer(arrow_type) or types.is_floating(arrow_type) or types.is_decimal(arrow_type)


def _plain(name: str, column: pa.Array) -> pa.Array:
    """The column in the one Arrow type that stands for its kind."""
    kind = column.type
    reserve(2 * _decoded_size(column, 1) + 24 * len(column))
    if kind == pa.uuid():
        reserve(250 * len(column))
        return pa.array(
            [each and str(uuid.UUID(bytes=each)) for each in column.storage.to_pylist()], pa.string()
        )
    if kind == pa.bool8():
        return column.storage.cast(pa.bool_())
    if isinstance(column, pa.ExtensionArray):
        return _plain(name, column.storage)
    if types.is_dictionary(kind):
        with reserved():
            dictionary = _plain(name, column.dictionary)
        return dictionary.take(column.indices)
    if types.is_integer(kind) or (types.is_decimal(kind) and kind.scale == 0):
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:
            return column.cast(pa.string())
    if _is_number(kind):
        return (column.cast(pa.string()) if types.is_decimal(kind) else column).cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        return times.in_range(column)
    if types.is_duration(kind):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, float(times.TICKS_PER_SECOND[kind.unit]))
    if types.is_interval(kind):
        return dialects.interval_seconds(name, column)
    if types.is_boolean(kind):
        return column
    if types.is_map(kind) and _is_number(kind.item_type):
        return column.cast(DICT, safe=False)
    if _is_list(kind) and not types.is_map(kind) and not types.is_nested(kind.value_type):
        if types.is_floating(kind.value_type):
            return column
        # Item by item, since Arrow's cast of a list view loses the last row's.
        return nested.with_items(column, _items(_plain(name, column.flatten())))
    if types.is_nested(kind):
        return values.as_text(column)
    with suppress(pa.ArrowException):
        text = column.cast(pa.string())
        # Packed numbers can be valid UTF-8 by chance.
        if "binary" not in str(kind) or not cells.any_match(text, r"(?s).*[\x00-\x08\x0e-\x1f].*"):
            return text
    raise InputError(f"Column {name!r} holds {kind}, which is not text. Leave it out.", field=name)


def _items(items: pa.Array) -> pa.Array:
    """A list's items as floats, or as text if they are not numbers or are ids that would be rounded."""
    if _is_number(items.type):
        with suppress(pa.ArrowInvalid):
            return items.cast(pa.float64())
    return values.as_text(items)
