"""Large JSON of flat records, read by Arrow without making a Python object of each value."""

import json
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.json as arrow_json

from isopleth.service.tables import cells, limits, names, values
from isopleth.service.tables.typist import Source

LEAST_BYTES = 1 << 17
_HEAD_BYTES = 1 << 17
_HEAD_RECORDS = 50
_ARRAY_START = re.compile(r'\s*(\{\s*"records"\s*:)?\s*\[(?=\s*[{\[])')
_BETWEEN = re.compile(r"[\s,]*")


def read_flat(body: bytes) -> Source | None:
    """None unless every record has the keys and kinds of the first few. The general reader then decides."""
    head = body[:_HEAD_BYTES].decode(errors="ignore")
    array = _ARRAY_START.match(head)
    record_type = _record_type(_first_records(head, array.end() if array else 0))
    if record_type is None or not (array or pa.types.is_struct(record_type)):
        return None
    if pa.types.is_struct(record_type) and len(body) // 3 * record_type.num_fields > limits.MAX_VALUES:
        limits.check(body.count(b"{") * record_type.num_fields, limits.MAX_VALUES, "values")
    if array:
        body = body if array[1] else b'{"records":%b}' % body
        schema = pa.schema({"records": pa.list_(record_type)})
    else:
        schema = pa.schema(record_type)
    try:
        table = arrow_json.read_json(
            pa.py_buffer(body),
            arrow_json.ReadOptions(use_threads=not array, block_size=len(body) + 1 if array else 1 << 21),
            arrow_json.ParseOptions(
                schema, newlines_in_values=bool(array), unexpected_field_behavior="error"
            ),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    if array:
        records = cells.contiguous(table["records"]).flatten()
        if len(table) > 1 or records.null_count:
            return None
        is_objects = pa.types.is_struct(record_type)
        table = pa.Table.from_struct_array(records) if is_objects else pa.table({names.VECTOR: records})
    limits.check_shape(*table.shape)
    columns = zip(names.tidy_names(table.column_names), map(cells.contiguous, table.columns), strict=True)
    return Source(dict(columns), len(table), "json")


def _first_records(head: str, at: int) -> list:
    records = []
    with suppress(ValueError, RecursionError):
        for _ in range(_HEAD_RECORDS):
            between = _BETWEEN.match(head, at)
            record, at = json.JSONDecoder().raw_decode(head, between.end() if between else at)
            records.append(record)
    return records


def _record_type(records: list) -> pa.DataType | None:
    kinds = set(map(type, records))
    if kinds == {list}:
        return pa.list_(pa.float64())
    if kinds != {dict} or len(records) < 2:
        return None
    keys = dict.fromkeys(key for record in records for key in record)
    try:
        members = {key: values.to_arrow([record.get(key) for record in records]).type for key in keys}
        return pa.struct(members) if members and not any(map(pa.types.is_map, members.values())) else None
    except UnicodeError:
        return None
