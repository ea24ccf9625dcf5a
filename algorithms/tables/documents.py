"""JSON and NDJSON."""

import json
import re
from collections.abc import Collection
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import orjson
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import large_json, limits, names, values
from isopleth.algorithms.tables.type_inference import RawTable

_LONG_INTEGER = re.compile(rb":\s*-?\d{19}")
# The end of a key, which no quote that opens a string looks like, and a long number that is not an integer.
_LONG_FRACTION = re.compile(
    rb'("(?<![\s\\:,\[{]")\s*:\s*)(?=-?[\d.]{17})(-?\d+\.\d+(?:[eE][+-]?\d{1,3})?)(?=[\s,}])'
)
_UNCOUNTED_BYTES = 1 << 12
_NEARBY = 1 << 16
_NEXT_LINE = re.compile(rb"[}\]][ \t]*[\r\n]\s*[{\[]")


def parse_json(body: bytes) -> Any:
    if len(body) > _UNCOUNTED_BYTES:
        containers, commas = body.count(b"{") + body.count(b"["), body.count(b",")
        limits.check(containers, limits.MAX_ROWS + 2, "JSON objects and arrays")
        limits.check(commas, limits.MAX_OBJECTS, "JSON values")
        # The parser copies the text, and a Python string may take four bytes for each letter.
        is_narrow = body.isascii() and b"\\u" not in body
        reserve((3 if is_narrow else 7) * len(body) + 200 * containers + 100 * commas)
    try:
        return _loads(body)
    except json.JSONDecodeError as error:
        raise _not_json(error, error.lineno) from None


def _loads(body: bytes) -> Any:
    # orjson rounds integers past 64 bits, and refuses the NaN and Infinity that Python's own writer emits.
    try:
        if not _LONG_INTEGER.search(body):
            return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    try:
        parsed = json.loads(
            body.decode(), parse_int=lambda digits: int(digits) if len(digits) < 99 else digits
        )
        if b"\\ud" in body or b"\\uD" in body:
            json.dumps(parsed, ensure_ascii=False).encode()
    except RecursionError:
        raise limits.too_deep() from None
    except UnicodeError:
        raise InputError("The JSON holds half of a surrogate pair, which is not text. Remove it.") from None
    return parsed


def _not_json(error: json.JSONDecodeError, line: int) -> InputError:
    near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
    return InputError(
        f"The body is not valid JSON. {error.msg} at line {line}, column {error.colno}, near {near!r}.",
        code="invalid_json",
    )


def read_records(body: bytes, *, by_line: bool, exact: Collection[str] = ()) -> RawTable:
    """With `by_line`, a lone array of numbers is one record. The `exact` columns keep all their digits."""
    flat = large_json.read_flat(body) if len(body) >= large_json.MIN_BYTES else None
    raw = flat or record_columns(_parse_records(body, by_line=by_line))
    found = filter(None, (names.find(name, raw.columns) for name in exact))
    if rounded := [name for name in found if _has_fractions(raw.columns[name])]:
        reserve(3 * len(body))
        if (quoted := _LONG_FRACTION.sub(_quoted_if_rounded, body)) != body:
            # Read apart, so that the other columns stay numbers.
            columns = read_records(quoted, by_line=by_line).columns
            raw.columns.update({name: columns[name] for name in rounded})
    return raw


def _has_fractions(column: pa.Array | list) -> bool:
    return float in values.kinds_of(column) if isinstance(column, list) else column.type == pa.float64()


def _quoted_if_rounded(found: re.Match[bytes]) -> bytes:
    number = float(found[2])
    is_kept = abs(number) < 2**53 and Decimal(repr(number)) == Decimal(found[2].decode())
    return found[0] if is_kept else b'%b"%b"' % found.groups()


def _parse_records(body: bytes, *, by_line: bool) -> list:
    """The records of an array, of `{"records": [...]}`, of one object, or of one value to a line."""
    first_break = max(body.find(b"\n"), 0)
    if _NEXT_LINE.search(body, max(first_break - _NEARBY, 0), first_break + _NEARBY):
        return _parse_lines(body)
    document = parse_json(body)
    if isinstance(document, dict):
        if isinstance(document.get("records"), list):
            if stray := next((key for key in document if key != "records"), None):
                raise InputError(
                    f'The body has {stray!r:.60} beside "records". Options go in the query string.',
                    field=stray[:60],
                    code="unknown_field",
                )
            return document["records"]
        wrappers = [
            key
            for key, value in document.items()
            if isinstance(value, list) and len(value) > 1 and values.kinds_of(value) == {dict}
        ]
        if wrappers and not by_line and len(document) <= 5:
            raise InputError(
                f'The records seem to be under {wrappers[0]!r}. Send them as an array, or under "records".'
            )
        return [document]
    if not isinstance(document, list):
        raise InputError('Send the records as an array, or as {"records": [...]}.')
    return [document] if document and values.kinds_of(document) <= {int, float} and by_line else document


def _parse_lines(body: bytes) -> list:
    limits.check(count := body.count(b"\n") + body.count(b"\r"), 4 * limits.MAX_ROWS, "line breaks")
    reserve(4 * len(body) + 200 * count)
    lines = body.splitlines()
    try:
        return parse_json(b"[%b]" % b",".join(filter(None, map(bytes.strip, lines))))
    except InputError as error:
        if error.code != "invalid_json":
            raise
        if lines[0].strip() in (b"[", b"{"):
            return parse_json(body)
        for number, line in enumerate(lines, 1):
            try:
                _loads(line.strip() or b"{}")
            except json.JSONDecodeError as cause:
                raise _not_json(cause, number) from None
        raise


def record_columns(records: list) -> RawTable:
    limits.check_shape(len(records), 0)
    kinds = set(map(type, records))
    if kinds == {list}:
        if not values.kinds_of(records[0]) <= {int, float}:
            raise InputError("Row 1 is an array that holds more than numbers. Send such records as objects.")
        return RawTable({names.VECTOR: records}, len(records), "json")
    if kinds - {dict}:
        usual = list if isinstance(records[0], list) else dict
        row = next(row for row, record in enumerate(records) if not isinstance(record, usual))
        raise InputError(
            f"Row {row_number(row)} is {values.cell_text(records[row])!r:.60}. "
            "The records must all be objects, or all be arrays of numbers."
        )
    columns = _flatten(records, "", 1)
    limits.check_shape(len(records), len(columns))
    tidied = names.tidy_names(name for name, _ in columns)
    return RawTable(
        {name: column for name, (_, column) in zip(tidied, columns, strict=True)}, len(records), "json"
    )


def _check_density(records: list[dict], keys: int) -> None:
    count = keys * len(records)
    if count > limits.MAX_SPARSE_VALUES and count > limits.MAX_SPARSITY * sum(map(len, records)):
        raise InputError(
            f"The {len(records):,} records have {keys:,} different keys, and each key is a column. That is "
            f"{count:,} values, nearly all absent. Put such keys into one field, as an object of numbers "
            "or an array of strings.",
            code="too_large",
        )


def _flatten(objects: list[dict], prefix: str, depth: int) -> list[tuple[str, list]]:
    """One column to a key. An object of numbers is a dict; any other gives columns such as `address.city`."""
    if depth > limits.MAX_NESTING:
        raise limits.too_deep()
    keys = dict.fromkeys(chain.from_iterable(objects))
    limits.check(len(keys), limits.MAX_COLUMNS, "columns")
    limits.check(len(keys) * len(objects), limits.MAX_OBJECTS, "JSON values, counting absent keys")
    if len(keys) * len(objects) > limits.MAX_SPARSE_VALUES:
        _check_density(list(filter(None, objects)), len(keys))
    reserve(len(keys) * (len(objects) * 9 + 500) + len(objects) * 220)
    columns = []
    for key in keys:
        column = list(map(dict.get, objects, repeat(key)))
        first = next(filter(None, column), None)
        if (
            isinstance(first, dict)
            and values.kinds_of(column) == {dict}
            and not values.are_number_dicts(column)
        ):
            columns += _flatten([each or {} for each in column], f"{prefix}{key}.", depth + 1)
        else:
            columns.append((prefix + key, column))
    return columns
