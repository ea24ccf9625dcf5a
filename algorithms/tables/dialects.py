"""What pandas, Spark and DuckDB put in Arrow and Parquet beyond plain types, as plain columns."""

from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, limits
from isopleth.algorithms.tables.columns import vector_column

_SPARK_VECTOR = ["type", "size", "indices", "values"]
_SPARSE = 0
_ARROW_INTERVAL = np.dtype([("months", "<i4"), ("days", "<i4"), ("ticks", "<i8")])
_PARQUET_INTERVAL = np.dtype([("months", "<u4"), ("days", "<u4"), ("ticks", "<u4")])


def with_range_index(table: pa.Table) -> pa.Table:
    """pandas keeps an index of evenly spaced numbers in the metadata alone. A named one is a column."""
    try:
        (index,) = orjson.loads((table.schema.metadata or {})[b"pandas"])["index_columns"]
        name, numbers = index["name"], range(index["start"], index["stop"], index["step"])
        # Another length means that rows were taken out since, and then pandas ignores the index too.
        if name is None or str(name) in table.column_names or len(numbers) != len(table):
            return table
        return table.add_column(0, str(name), pa.array(numbers, pa.int64()))
    except (KeyError, TypeError, ValueError, OverflowError):
        return table


def with_parquet_intervals(table: pa.Table, schema: Any) -> pa.Table:
    """Arrow reads Parquet's intervals as twelve bytes."""
    for position, field in enumerate(table.schema):
        if field.type == pa.binary(_PARQUET_INTERVAL.itemsize) and any(
            leaf.path == field.name and leaf.converted_type == "INTERVAL" for leaf in schema
        ):
            seconds = _seconds(field.name, cells.contiguous(table[position]), _PARQUET_INTERVAL, 1e3)
            table = table.set_column(position, field.name, seconds)
    return table


def interval_seconds(name: str, column: pa.Array) -> pa.Array:
    return _seconds(name, column, _ARROW_INTERVAL, 1e9)


def _seconds(name: str, column: pa.Array, layout: np.dtype, ticks_per_second: float) -> pa.Array:
    parts = np.frombuffer(column.buffers()[1] or b"", layout, len(column), column.offset * layout.itemsize)
    missing = column.is_null().to_numpy(zero_copy_only=False)
    if parts["months"][~missing].any():
        raise InputError(
            f"Column {name!r} holds intervals of months, which have no fixed length. Send days or seconds.",
            field=name,
        )
    return pa.array(parts["days"] * 86_400.0 + parts["ticks"] / ticks_per_second, mask=missing)


def translated(field: pa.Field, column: pa.Array) -> pa.Array:
    """A column whose stored values would mislead, as the values that its writer meant."""
    extension, settings = _extension(field)
    if extension == "pandas.period":
        return _periods(field.name, column, settings)
    if pa.types.is_struct(column.type) and column.type.names == _SPARK_VECTOR:
        return _spark_vectors(field.name, column)
    return column


def _extension(field: pa.Field) -> tuple[str, bytes]:
    """Arrow knows a pandas type only once pandas has used it in this process. Until then it is metadata."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if isinstance(kind, pa.ExtensionType):
        return kind.extension_name, kind.__arrow_ext_serialize__()
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace")
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def _periods(name: str, column: pa.Array, settings: bytes) -> pa.Array:
    """As pandas shows them, such as `2024Q1`. It stores the count of periods since 1970."""
    import pandas as pd

    ordinals = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    encoded = getattr(ordinals, "storage", ordinals).cast(pa.int64()).dictionary_encode()
    reserve(200 * len(encoded.dictionary) + 40 * len(column))
    try:
        periods = pd.PeriodIndex.from_ordinals(
            encoded.dictionary.to_numpy(), freq=orjson.loads(settings)["freq"]
        )
        return pa.array(periods.astype(str), pa.string()).take(encoded.indices)
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError, RuntimeError) as error:
        raise InputError(f"Column {name!r} holds periods that cannot be read: {error}", field=name) from None


def _spark_vectors(name: str, column: pa.Array) -> pa.Array:
    """Spark ML stores a row either in full, or as the places and values of its items that are not 0."""
    kinds, sizes, places, values = column.flatten()
    is_sparse = pc.equal(kinds, _SPARSE).fill_null(False)
    if not is_sparse.true_count:
        return values
    counts = pc.list_value_length(values)
    widths = pc.if_else(is_sparse, sizes.cast(pa.int64()), counts.cast(pa.int64())).drop_null().unique()
    if len(widths) != 1 or (width := widths[0].as_py()) < 1:
        raise InputError(f"Column {name!r} holds Spark vectors of several sizes.", field=name)
    limits.check(len(column) * width, limits.MAX_VALUES, "values")
    limits.check_bytes(8 * len(column) * width)
    reserve(24 * len(column) * width)
    matrix = np.zeros((len(column), width))
    try:
        for is_kind in (is_sparse, pc.invert(is_sparse)):
            own, rows = values.filter(is_kind), pc.indices_nonzero(is_kind).to_numpy()
            rows = rows[pc.list_parent_indices(own).to_numpy()]
            at = places.filter(is_kind).flatten() if is_kind is is_sparse else np.arange(len(rows)) % width
            matrix[rows, np.asarray(at)] = own.flatten().to_numpy(zero_copy_only=False)
    except (IndexError, ValueError, TypeError):
        raise InputError(f"Column {name!r} holds Spark vectors that are damaged.", field=name) from None
    return cells.without(vector_column(matrix), column.is_null())
