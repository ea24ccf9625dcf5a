"""What a record's id is. `as_ids` decides it for every route, from the one value alone."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.tables import cells, names, numbers, text, values

ZERO_FRACTION = r"^(0|-?[1-9]\d*)\.0+$"


def as_ids(column: pa.Array) -> pa.Array:
    """The ids as int64 or text; null for an empty one. Two are the same id if they are the same as text.

    Text loses its padding and has its accents composed. A whole number loses a fraction of zeros, which
    spreadsheets and pandas add.
    """
    is_floating = pa.types.is_floating(column.type)
    column = numbers.whole_if_possible(column) if is_floating else column
    if column.type == pa.int64():
        return column
    if column.type != pa.string():
        column = values.as_text(column, for_matching=is_floating)
    if len(column) <= values.MAX_FAST_PATH_ROWS and all(map(_is_plain, column.to_pylist())):
        return column
    column = text.tidy("id", column)
    if cells.holds(column, r"\.0"):
        return pc.replace_substring_regex(column, ZERO_FRACTION, r"\1")
    return column


def _is_plain(written: str | None) -> bool:
    return written is None or (text.is_tidy(written) and ".0" not in written)


def id_of(value: Any) -> str:
    """The id that a part of a URL or a JSON value names, as text. It is empty if the value names none."""
    return ids_of([value])[0]


def ids_of(given: list) -> list[str]:
    """`id_of` for each value."""
    return ["" if each is None else str(each) for each in as_ids(_from_values(given)).to_pylist()]


def read_column(name: str, column: pa.Array | list, *, are_cells: bool) -> pa.Array:
    """A body's id column, with nothing in it parsed or taken for missing. Cells may all be whole numbers."""
    if isinstance(column, list):
        is_text = bool(column) and isinstance(column[0], str)
        if not are_cells and (ready := values.fast_column(column, pa.string() if is_text else None)):
            return ready
        column = _from_values(column)
    if column.type != pa.string():
        return values.as_text(column) if pa.types.is_nested(column.type) else numbers.finite(column)
    if are_cells and (whole := _whole(column)) is not None:
        return whole
    column = text.tidy(name, column)
    return whole if are_cells and (whole := _whole(as_ids(column))) is not None else column


def _from_values(given: list) -> pa.Array:
    """In a mixed list, a float becomes the same text as it would in a list of floats."""
    column = values.to_arrow(given)
    if column.type != pa.string() or float not in values.kinds_of(given):
        return numbers.finite(column)
    floats = pa.array([each if isinstance(each, float) else None for each in given], pa.float64())
    return pc.coalesce(values.as_text(numbers.finite(floats), for_matching=True), column)


def _whole(column: pa.Array) -> pa.Array | None:
    """As int64, if every value would be written back as it is."""
    with suppress(pa.ArrowInvalid):
        sample = pa.array(cells.sample(column), pa.string())
        if len(sample.cast(pa.int64())) and (whole := column.cast(pa.int64())).cast(pa.string()) == column:
            return whole
    return None


def split_ids(table: pa.Table, id_field: str | None) -> tuple[str | None, pa.Array, pa.Table]:
    """The id column's name, the ids, and the other columns.

    The ids are the chosen field, else a unique column named `id`, else the row numbers.
    """
    columns = table.column_names
    name = names.require(id_field, columns, "id_field") if id_field else names.find("id", columns)
    if name is not None:
        ids = as_ids(cells.contiguous(table[name]))
        if not ids.null_count and _are_unique(ids):
            return name, ids, table.drop_columns(name)
        if id_field:
            raise _bad_id(name, ids)
    return None, pa.array(np.arange(len(table))), table


def _are_unique(ids: pa.Array) -> bool:
    if pa.types.is_integer(ids.type):
        return bool(np.all(np.diff(np.sort(ids.to_numpy()))))
    return len(ids.unique()) == len(ids)


def _bad_id(name: str, ids: pa.Array) -> InputError:
    if ids.null_count:
        row = pc.index(ids.is_null(), True).as_py()
        return InputError(
            f"Row {row_number(row)} has no {name!r}, and every record needs an id.", field="id_field"
        )
    first = pc.index_in(ids, ids).to_numpy()
    row = int(np.argmax(first != np.arange(len(ids))))
    return InputError(
        f"Rows {row_number(first[row])} and {row_number(row)} have the same {name!r}, "
        f"{ids[row].as_py()!r:.60}. Make the ids unique, or leave id_field out to number the rows.",
        field="id_field",
    )


def row_of(ids: pa.Array, written: str) -> int:
    """The row of the record with this id. An earlier release may have stored it just as it is written."""
    for record_id in (written, id_of(written)):
        with suppress(pa.ArrowInvalid):
            row = pc.index(ids, pa.scalar(record_id).cast(ids.type)).as_py()
            if row >= 0 and str(ids[row].as_py()) == record_id:
                return row
    raise InputError(f"No record has the id {written!r:.80}.", code="unknown_id")


def rows_of(ids: pa.Array, given: list) -> np.ndarray:
    """As `row_of` for many JSON values, with -1 for one that names no record."""
    wanted = pa.array([*map(str, given), *ids_of(given)], pa.string())
    distinct = wanted.unique()
    places = pc.index_in(ids.cast(pa.string()), distinct).fill_null(-1).to_numpy()
    rows = np.full(len(distinct), -1, np.int32)
    rows[places[places >= 0]] = np.flatnonzero(places >= 0)
    as_written, usual = rows[pc.index_in(wanted, distinct).to_numpy()].reshape(2, -1)
    return np.where(as_written >= 0, as_written, usual)


def with_ids(table: pa.Table, ids: pa.Array) -> pa.Table:
    """One of a model's tables, led by `id` in place of any `row`."""
    if "row" in table.column_names:
        return table.drop_columns("row").add_column(0, "id", ids.take(table["row"]))
    return table.add_column(0, "id", ids)
