"""Large JSON of flat records, read by Arrow without making a Python object of each value."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as arrow_json

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, limits, names, values
from isopleth.algorithms.tables.type_inference import RawTable

MIN_BYTES = 1 << 17
_HEAD_RECORDS = 50
_BLOCK_BYTES = 1 << 21
_PIECE_BYTES = 8 * _BLOCK_BYTES - (1 << 16)
_ARRAY_START = re.compile(rb'\s*(\{\s*"records"\s*:)?\s*\[\s*(?=[{\[])')
_LONG_INTEGER = re.compile(rb":\s*-?\d{16,}[\s,}]")
_BETWEEN = re.compile(r"[\s,]*")
_SEPARATORS: dict[type, re.Pattern[bytes]] = {
    dict: re.compile(rb"\}\s*,\s*\{"),
    list: re.compile(rb"\]\s*,\s*\["),
}


def read_flat(body: bytes) -> RawTable | None:
    """None unless every record has the keys and kinds of the first few. The general reader then decides."""
    array = _ARRAY_START.match(body)
    start = array.end() if array else 0
    first = _first_records(body[start : start + MIN_BYTES].decode(errors="ignore"))
    schema = _schema(first)
    if schema is None:
        return None
    end = len(body)
    pieces: Iterator[bytes]
    if array:
        closing = re.search(rb"\]\s*\}\s*$" if array[1] else rb"\]\s*$", body[-100:])
        if not (closing and (separator := _SEPARATORS[type(first[0])].search(body, start))):
            return None
        pieces = (
            _as_lines(piece, separator[0])
            for piece in _pieces(body, start, end - len(closing[0]), separator[0])
        )
    else:
        pieces = _pieces(body, start, end, b"}\n{" if b"\r" not in body[:MIN_BYTES] else b"}\r\n{")
    tables, rows = [], 0
    try:
        for piece in pieces:
            # A record that lacks a key has a null for it.
            count = piece.count(b"{") * len(schema)
            limits.check(count, limits.MAX_VALUES, "values")
            reserve(8 * len(piece) + 20 * count)
            tables.append(_parsed(piece, schema))
            # Arrow does not miss the comma between two records, and reads both from one line.
            if array and len(tables[-1]) != piece.count(b"\n") + 1:
                return None
            if _may_be_rounded(tables[-1]) and _LONG_INTEGER.search(piece):
                return None
            limits.check_shape(rows := rows + len(tables[-1]), len(schema))
    except pa.ArrowException:
        return None
    columns = pa.concat_tables(tables).columns
    tables.clear()
    return RawTable(
        dict(zip(names.tidy_names(schema.names), cells.each_contiguous(columns), strict=True)), rows, "json"
    )


def _pieces(body: bytes, start: int, end: int, separator: bytes) -> Iterator[bytes]:
    """Cut between records, so that the body is never copied whole. A cut in a value leaves invalid JSON."""
    while start < end:
        cut = body.find(separator, start + _PIECE_BYTES, end)
        stop = end if cut < 0 else cut + 1
        reserve(6 * (stop - start))
        yield body[start:stop]
        start = end if cut < 0 else cut + len(separator) - 1


def _as_lines(records: bytes, separator: bytes) -> bytes:
    """An array's records as objects, one to a line. A break made inside a value leaves invalid JSON."""
    # A tab, like a line break and unlike a space, is refused inside a string.
    records, separator = records.replace(b"\n", b"\t"), separator.replace(b"\n", b"\t")
    if separator.startswith(b"}"):
        return records.replace(separator, b"}\n{")
    key = b'{"%b":' % names.VECTOR.encode()
    return b"%b%b}" % (key, records.replace(separator, b"]}\n%b[" % key))


def _parsed(lines: bytes, schema: pa.Schema) -> pa.Table:
    table = arrow_json.read_json(
        pa.py_buffer(lines),
        arrow_json.ReadOptions(use_threads=len(lines) > _BLOCK_BYTES, block_size=_BLOCK_BYTES),
        arrow_json.ParseOptions(schema, unexpected_field_behavior="error"),
    )
    table.validate(full=True)
    return table


def _may_be_rounded(table: pa.Table) -> bool:
    """Among fractions, Arrow rounds a long integer without a word."""
    floats = (column for column in table.columns if column.type == pa.float64())
    return any((pc.max(pc.abs(column)).as_py() or 0) >= 2**53 for column in floats)


def _first_records(head: str) -> list:
    records, at = [], 0
    with suppress(ValueError, RecursionError):
        for _ in range(_HEAD_RECORDS):
            between = _BETWEEN.match(head, at)
            record, at = json.JSONDecoder().raw_decode(head, between.end() if between else at)
            records.append(record)
    return records


def _schema(records: list) -> pa.Schema | None:
    kinds = set(map(type, records))
    if kinds == {list}:
        return pa.schema({names.VECTOR: pa.list_(pa.float64())})
    if kinds != {dict} or len(records) < 2:
        return None
    keys = dict.fromkeys(key for record in records for key in record)
    try:
        members = {key: values.to_arrow([record.get(key) for record in records]).type for key in keys}
        return pa.schema(members) if members and not any(map(pa.types.is_map, members.values())) else None
    except UnicodeError:
        return None
