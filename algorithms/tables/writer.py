"""Tables out: JSON rows, and whole tables as streams. NaN and infinity are written as missing."""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.tables import cells, numbers, times, values
from isopleth.algorithms.tables.slices import size_of, slices

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "ndjson": "application/x-ndjson",
    "arrow": "application/vnd.apache.arrow.stream",
    "parquet": "application/vnd.apache.parquet",
}
_PIECE_BYTES = 1 << 21
_JSON_PIECE_BYTES = 1 << 19
_PARQUET_GROUP_BYTES = 1 << 25
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
# Negative amounts, and phone numbers with no sign or bracket within, give a spreadsheet nothing to work out.
_HARMLESS = r"^(-[$€£]?\d[\d,.]*%?|\+\d[\d ]{6,})$"
_PLAIN = {kind.id for kind in (pa.bool_(), pa.int32(), pa.int64(), pa.string())}
_FLOATS = {kind.id for kind in (pa.float16(), pa.float32(), pa.float64())}


def json_rows(table: pa.Table) -> list[dict[str, Any]]:
    names = table.schema.names
    return [dict(zip(names, row, strict=True)) for row in zip(*map(json_values, table.columns), strict=True)]


def json_values(column: pa.Array | pa.ChunkedArray) -> list:
    kind = column.type
    if kind.id in _PLAIN:
        return column.to_pylist()
    if kind.id in _FLOATS:
        return [value if value is None or math.isfinite(value) else None for value in column.to_pylist()]
    if isinstance(kind, pa.JsonType):
        return orjson.loads(f"[{','.join([cell or 'null' for cell in column.to_pylist()])}]")
    if pa.types.is_timestamp(kind):
        return times.to_text(column).to_pylist()
    if pa.types.is_nested(kind):
        # orjson writes NaN as null at any depth.
        return orjson.loads(orjson.dumps(values.to_python(column)))
    return column.to_pylist()


def stream_table(table: pa.Table, format: str) -> Iterator[bytes]:
    return stream_tables([table], format)


def stream_tables(tables: Iterable[pa.Table], format: str) -> Iterator[bytes]:
    """One file, from one or more tables of the same schema. Each is taken only when its turn has come."""
    remaining = iter(tables)
    first = next(remaining)
    schema, pieces = first.schema, _pieces(chain([first], remaining), format)
    if format == "arrow":
        return _binary(schema, pieces, pa.ipc.new_stream)
    if format == "parquet":
        import pyarrow.parquet as pq

        repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
        return _binary(schema, pieces, lambda *args: pq.ParquetWriter(*args, use_dictionary=repetitive))
    return _csv(schema.names, pieces) if format == "csv" else _ndjson(schema.names, pieces)


def json_batches(tables: Iterable[pa.Table]) -> Iterator[list[dict[str, Any]]]:
    """`json_rows`, for a few thousand values at a time. No batch is empty."""
    for table in tables:
        yield from filter(None, map(json_rows, slices(table, _JSON_PIECE_BYTES, _text_per_row(table))))


def writing_memory(table: pa.Table, format: str) -> int:
    """The most that streaming this table takes at a time."""
    size = size_of(table) + len(table) * _text_per_row(table)
    if format == "parquet":
        return 8 * min(size, _PARQUET_GROUP_BYTES)
    if format == "arrow":
        return 4 * min(size, _PIECE_BYTES)
    # Each item of a vector becomes a Python object, twice for JSON.
    return 64 * min(size, _JSON_PIECE_BYTES) if format == "json" else 24 * min(size, _PIECE_BYTES)


def _text_per_row(table: pa.Table) -> int:
    """In text, a row repeats the names, and even a boolean takes some bytes."""
    return sum(map(len, table.schema.names)) + 8 * table.num_columns


def _pieces(tables: Iterable[pa.Table], format: str) -> Iterator[list[pa.Array]]:
    size = _PARQUET_GROUP_BYTES if format == "parquet" else _PIECE_BYTES
    for table in tables:
        for piece in filter(
            len, slices(table, size, _text_per_row(table) if format in ("csv", "ndjson") else 0)
        ):
            yield [numbers.finite(cells.contiguous(column)) for column in piece.columns]


def _binary(schema: pa.Schema, pieces: Iterable[list[pa.Array]], open_writer: Callable) -> Iterator[bytes]:
    sink = Sink()
    with open_writer(sink, schema) as writer:
        for columns in pieces:
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
            yield sink.drain()
    yield sink.drain()


class Sink(io.RawIOBase):
    """A file that keeps the buffers that Arrow writes to it, without copying them."""

    def __init__(self) -> None:
        self.written: list[Any] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.written.append(data)
        return len(data)

    def drain(self) -> bytes:
        written, self.written = self.written, []
        return b"".join(written)


def _scalar_text(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return _json_text(column)
    return times.to_text(column) if pa.types.is_timestamp(column.type) else column.cast(pa.string())


def _json_text(column: pa.Array) -> pa.Array:
    rows = values.to_python(column)
    # Decoded at once, since each result of orjson holds on to a buffer of some kilobytes.
    return pa.array([None if row is None else orjson.dumps(row).decode() for row in rows], pa.string())


def _is_bare(column: pa.Array) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)


def _joined(parts: list, separator: str, null: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator, null_handling="replace", null_replacement=null)


def _each(write: Callable[[pa.Array], pa.Array], columns: list[pa.Array]) -> list[pa.Array]:
    return Progress().map(write, columns) if len(columns[0]) > 5_000 else list(map(write, columns))


def _csv(names: list[str], pieces: Iterable[list[pa.Array]]) -> Iterator[bytes]:
    yield ",".join(_csv_cells(pa.array(names, pa.string())).to_pylist()).encode() + b"\n"
    for columns in pieces:
        # A blank line would be skipped by whoever reads it.
        lines = _joined(_each(_csv_cells, columns), ",", '""' if len(columns) == 1 else "")
        yield cells.text_bytes(_joined([lines, "\n"], "", "")).to_pybytes()


def _csv_cells(column: pa.Array) -> pa.Array:
    written = _scalar_text(column)
    if _is_bare(column) or pa.types.is_timestamp(column.type):
        return written
    if cells.holds(written, r"[=+\-@\t\r\xef]"):
        is_formula = pc.match_substring_regex(written, _FORMULA)
        if cells.any_true(is_formula):
            is_formula = pc.and_not(is_formula, pc.match_substring_regex(written, _HARMLESS))
            written = pc.if_else(is_formula, _joined(["'", written], "", ""), written)
    # Semicolons and tabs too, because some spreadsheets split on them and would find a formula behind one.
    special = r'[",;\t\r\n]'
    if cells.holds(written, special):
        quoted = _joined(['"', pc.replace_substring(written, '"', '""'), '"'], "", "")
        written = pc.if_else(pc.match_substring_regex(written, special), quoted, written)
    return written


def _ndjson(names: list[str], pieces: Iterable[list[pa.Array]]) -> Iterator[bytes]:
    keys = [("," if at else "{") + orjson.dumps(name).decode() + ":" for at, name in enumerate(names)]
    for columns in pieces:
        parts = [part for pair in zip(keys, _each(_json_cells, columns), strict=True) for part in pair]
        yield cells.text_bytes(_joined([*parts, "}\n"], "", "null")).to_pybytes()


def _json_cells(column: pa.Array) -> pa.Array:
    written = _scalar_text(column)
    if _is_bare(column) or pa.types.is_nested(column.type) or isinstance(column.type, pa.JsonType):
        return written
    if cells.holds(written, r'["\\\x00-\x1f]'):
        return _json_text(written)
    return pc.binary_join_element_wise('"', written, '"', "")
