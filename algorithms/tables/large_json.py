"""Large JSON of flat records, read by Arrow without making a Python object of each value."""

import json
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.json as arrow_json

from isopleth.algorithms.tables import cells, limits, names, values
from isopleth.algorithms.tables.type_inference import RawTable

MIN_BYTES = 1 << 17
_HEAD_RECORDS = 50
_BLOCK_BYTES = 1 << 21
_ARRAY_START = re.compile(rb'\s*(\{\s*"records"\s*:)?\s*\[\s*(?=[{\[])')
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
    if array:
        body = _as_lines(body, start, rb"\]\s*\}\s*$" if array[1] else rb"\]\s*$", type(first[0]))
    if len(body) // 3 * len(schema) > limits.MAX_VALUES:
        limits.check(body.count(b"{") * len(schema), limits.MAX_VALUES, "values")
    try:
        table = arrow_json.read_json(
            pa.py_buffer(body),
            arrow_json.ReadOptions(use_threads=len(body) > _BLOCK_BYTES, block_size=_BLOCK_BYTES),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    limits.check_shape(*table.shape)
    columns = zip(names.tidy_names(table.column_names), map(cells.contiguous, table.columns), strict=True)
    return RawTable(dict(columns), len(table), "json")


def _as_lines(body: bytes, start: int, closing: bytes, kind: type) -> bytes:
    """An array's records as objects, one to a line. A break made inside a value leaves invalid JSON."""
    end = re.search(closing, body[-100:])
    # A tab, like a line break and unlike a space, is refused inside a string.
    body = body[start : len(body) - len(end[0])].replace(b"\n", b"\t") if end else b""
    found = _SEPARATORS[kind].search(body)
    if found is None:
        return b""
    if kind is dict:
        return body.replace(found[0], b"}\n{")
    key = b'{"%b":' % names.VECTOR.encode()
    return b"%b%b}" % (key, body.replace(found[0], b"]}\n%b[" % key))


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
