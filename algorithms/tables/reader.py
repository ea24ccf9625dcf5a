"""Records in: any body that the API accepts, as a table with the types of `columns.py`."""

from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.core.reservations import holding, reserve
from isopleth.algorithms.tables import (
    bodies,
    cells,
    charsets,
    columnar,
    delimited,
    documents,
    ids,
    names,
    numbers,
    text,
    values,
)
from isopleth.algorithms.tables.columns import ARROW_TYPES, TIME, column_type
from isopleth.algorithms.tables.expected_columns import matched
from isopleth.algorithms.tables.headings import suggests
from isopleth.algorithms.tables.options import DEFAULTS, ReadOptions
from isopleth.algorithms.tables.type_inference import RawTable, TypeInference

_NOTHING = pa.schema([])
# In the metadata of a field whose times were cut to microseconds.
ROUNDED = b"rounded"


class Upload(NamedTuple):
    table: pa.Table
    # The columns whose typing lost their spelling, as they were sent: dates, `$1,200.50`, `1.50` or `yes`.
    written: pa.Table


def as_sent(records: pa.Table, written: pa.Table) -> pa.Table:
    """The records with the columns of an upload that are `written` otherwise."""
    columns = [(written if name in written.column_names else records)[name] for name in records.column_names]
    return pa.table(columns, records.column_names)


def read_table(
    body: bytes,
    content_type: str | None = None,
    options: ReadOptions = DEFAULTS,
    expected: pa.Schema | None = None,
    *,
    id_field: str | None = None,
    version_field: str | None = None,
    verbatim: bool = False,
) -> pa.Table:
    """The `expected` columns come first, in their kinds, and all null if absent. Others are guessed.

    The column `id_field` is kept as it was written rather than read as a measurement. With
    `verbatim`, undeclared columns are text with all their digits, and absent ones are left out.
    Of JSON's fractions, only the `version_field` and declared text keep more digits than a float has.
    """
    found, body = bodies.identify(body, content_type, options.charset)
    with holding(len(body)):
        raw = _raw(found, body, options, expected, id_field, version_field, verbatim)
        return _typed(raw, options, expected or _NOTHING, id_field, verbatim)


def read_upload(body: bytes, content_type: str | None, options: ReadOptions, id_field: str | None) -> Upload:
    """As `read_table`, for a table whose values may be asked for again."""
    found, body = bodies.identify(body, content_type, options.charset)
    with holding(len(body)):
        return _upload(_raw(found, body, options, id_field=id_field, keeps_zeros=True), options, id_field)


def _raw(
    found: str,
    body: bytes,
    options: ReadOptions,
    expected: pa.Schema | None = None,
    id_field: str | None = None,
    version_field: str | None = None,
    verbatim: bool = False,
    keeps_zeros: bool = False,
) -> RawTable:
    if found in ("json", "ndjson"):
        exact = [*_declared_text(options, id_field), *filter(None, [version_field])]
        return documents.read_records(body, by_line=found == "ndjson" or expected is not None, exact=exact)
    declared = options.declared_types()
    known = set(map(names.folded, [*(expected or _NOTHING).names, *declared, id_field or "id"]))
    if found == "csv":
        textual = [field.name for field in expected or () if column_type(field.type) != "number"]
        textual += [name for name, kind in declared.items() if kind != "number"]
        folded = set(map(names.folded, [*textual, id_field or "id"]))
        return delimited.read_csv(
            body,
            options,
            known,
            lambda name: verbatim or names.folded(name) in folded,
            keeps_zeros=keeps_zeros,
        )
    if found == "xlsx":
        from isopleth.algorithms.tables.sheets import read_xlsx

        return read_xlsx(body, options, known)
    return columnar.READERS[found](body)


def upload_of(records: list, options: ReadOptions, id_field: str | None) -> Upload:
    """As `read_upload`, from JSON that has been parsed."""
    return _upload(documents.record_columns(records), options, id_field)


def _upload(raw: RawTable, options: ReadOptions, id_field: str | None) -> Upload:
    table, written = _typed(raw, options, _NOTHING, id_field), {}
    for name, column in raw.columns.items():
        kind = column_type(table[name].type)
        if kind == "time" and name in raw.dates:
            written[name] = table[name].cast(pa.date32(), safe=False)
        if kind not in ("number", "time", "boolean") or (
            isinstance(column, list) and str not in values.kinds_of(column)
        ):
            continue
        column, typed = (
            values.to_arrow(column) if isinstance(column, list) else column,
            cells.contiguous(table[name]),
        )
        if column.type == pa.string():
            column = pc.utf8_trim_whitespace(cells.without(column, typed.is_null()))
            if kind == "time" or raw.kind != "cells" or not _is_plain(column, typed):
                written[name] = column
    return Upload(table, pa.table(written))


def _is_plain(column: pa.Array, typed: pa.Array) -> bool:
    """Whether the cells say no more than their typed values do."""
    if pa.types.is_floating(typed.type) and cells.any_true(
        pc.match_substring_regex(column, numbers.PADDED_DECIMAL)
    ):
        return False
    with suppress(pa.ArrowInvalid):
        return column.cast(typed.type) == typed
    return False


def from_arrow(table: pa.Table, expected: pa.Schema | None = None) -> pa.Table:
    """As `read_table`, from a table in memory."""
    try:
        raw = columnar.table_columns(table)
    except pa.ArrowException as error:
        raise InputError(f"The table cannot be read: {error}") from None
    return _typed(raw, DEFAULTS, expected or _NOTHING, None)


def read_json(body: bytes, content_type: str | None = None) -> Any:
    """Any JSON body, plain or gzipped, within the limits and with the digits of long integers kept."""
    body = charsets.as_utf8(bodies.unwrapped(body)[1], charsets.declared_in(content_type))
    with holding(len(body)):
        return documents.parse_json(body)


def _typed(
    raw: RawTable, options: ReadOptions, expected: pa.Schema, id_field: str | None, verbatim: bool = False
) -> pa.Table:
    if not options.types and (table := _few_records(raw, expected)) is not None:
        return table
    kept = {names.find(name, raw.columns) for name in (id_field or "id", *_declared_text(options, id_field))}
    exact = {
        name: columnar.with_all_digits(column)
        for name, column in raw.unrounded.items()
        if verbatim or name in kept
    }
    columns = matched(raw.columns | exact, expected)
    fields: dict[str, pa.Field | None] = {field.name: field for field in expected}
    declared = set()
    for given, kind in options.declared_types().items():
        name = names.require(given, columns.keys() | fields.keys(), "types")
        if name not in expected.names:
            declared.add(name)
            fields[name] = pa.field(
                name, ARROW_TYPES[kind], metadata={text.KEEPS: b"all"} if kind == "text" else None
            )
    id_name = names.find(id_field or "id", columns)
    inference = TypeInference(raw, options)
    arrays, schema = [], []
    for name in dict.fromkeys([*expected.names, *columns]):
        field, column = fields.get(name), columns.get(name)
        if verbatim and column is None:
            continue
        if verbatim and field is None and name != id_name:
            field = pa.field(name, pa.string())
        SERIAL.report(0)  # a call that covers this can stop here
        array, keeps = _column(
            inference, name, column, field, declared=name in declared, is_id=name == id_name
        )
        arrays.append(array)
        if field is None or field.type != array.type:
            metadata = {text.KEEPS: keeps} if keeps else {}
            metadata |= odd.metadata() if (odd := inference.odd_cells.get(name)) else {}
            field = pa.field(name, array.type, metadata=metadata or None)
        if name not in expected.names and array.type == TIME and _has_nanoseconds(raw, name):
            field = field.with_metadata({**(field.metadata or {}), ROUNDED: b"true"})
        schema.append(field)
    if not arrays:
        return pa.table([pa.nulls(raw.rows)], [""]).select([])
    return pa.Table.from_arrays(arrays, schema=pa.schema(schema))


def _declared_text(options: ReadOptions, id_field: str | None) -> list[str]:
    """The columns that `types` declares as text, except the id, which has its own rule."""
    declared = [name for name, kind in options.declared_types().items() if kind == "text"]
    return [name for name in declared if not names.find(id_field or "id", [name])]


def _has_nanoseconds(raw: RawTable, name: str) -> bool:
    column = raw.unrounded.get(name, raw.columns.get(name, []))
    column = values.to_arrow(column) if isinstance(column, list) else column
    if column.type == pa.string():
        # Value by value only after one scan of them all, which runs them together.
        return cells.holds(column, r"[.,]\d{7}") and cells.any_match(column, r".*[.,]\d{6}0*[1-9].*")
    is_fine = name in raw.unrounded and pa.types.is_timestamp(column.type)
    return is_fine and bool(pc.max(pc.nanosecond(column.cast(pa.timestamp("ns")))).as_py())


def _few_records(raw: RawTable, expected: pa.Schema) -> pa.Table | None:
    """The fast path for a few JSON records with just the expected fields, as most predictions are."""
    if not raw.columns or list(raw.columns) != expected.names:
        return None
    arrays = []
    for column, kind in zip(raw.columns.values(), expected.types, strict=True):
        if not isinstance(column, list) or (array := values.fast_column(column, kind)) is None:
            return None
        arrays.append(array)
    return pa.Table.from_arrays(arrays, schema=expected)


def _column(
    inference: TypeInference,
    name: str,
    column: pa.Array | list | None,
    field: pa.Field | None,
    *,
    declared: bool,
    is_id: bool,
) -> tuple[pa.Array, bytes | None]:
    """The typed column and, if it is guessed to be text, which spellings of missing are values in it."""
    wanted = None if field is None else field.type
    if column is None:
        reserve(8 * inference.raw.rows * getattr(wanted, "list_size", 1))
        return pa.nulls(inference.raw.rows, wanted), None
    if is_id or isinstance(column, list):
        reserve(values.arrow_memory(column) if isinstance(column, list) else _typing_memory(column, wanted))
    if is_id and wanted is None:
        return ids.read_column(name, column, are_cells=inference.raw.kind == "cells"), None
    if is_id and declared:  # which can change how ids are shown, but not what they are
        is_text = wanted == pa.string()
        read = ids.read_column(name, column, are_cells=not is_text)
        return values.as_text(read, for_matching=pa.types.is_floating(read.type)) if is_text else read, None
    if isinstance(column, list):
        if (ready := values.fast_column(column, wanted)) is not None:
            return ready, None
        column = values.to_arrow(column)
    reserve(_typing_memory(column, wanted))
    if wanted is None:
        array = inference.guess(name, column)
    else:
        array = inference.convert(name, column, wanted, declared=declared)
    if not pa.types.is_string(array.type) or is_id:
        return array, None
    keeps = (field is not None and (field.metadata or {}).get(text.KEEPS)) or None
    if keeps is None and (field is None or suggests(name, "region")):
        keeps = text.kept_spellings(name, array)
    return text.known_text(array, keeps), keeps


def _typing_memory(column: pa.Array, wanted: pa.DataType | None) -> int:
    """Text is copied by each step that tidies or parses it. Other columns are at most cast and masked."""
    size = column.get_total_buffer_size()
    if pa.types.is_string(column.type) or (
        wanted is not None and column_type(wanted) != column_type(column.type)
    ):
        return 6 * size + 40 * len(column)
    return (2 if column_type(column.type) in ("number", "vector") else 5) * size
