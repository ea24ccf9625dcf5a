"""Each record's id: the chosen field, else a unique column named `id`, else its row number."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.tables import cells, names, numbers
from isopleth.algorithms.tables.values import as_text


def split_ids(table: pa.Table, id_field: str | None) -> tuple[str | None, pa.Array, pa.Table]:
    """The id column's name, the ids as int64 or text, and the other columns."""
    columns = table.column_names
    name = names.require(id_field, columns, "id_field") if id_field else names.find("id", columns)
    if name is not None:
        ids = as_ids(cells.contiguous(table[name]))
        if not ids.null_count and _are_unique(ids):
            return name, ids, table.drop_columns(name)
        if id_field:
            raise _bad_id(name, ids)
    return None, pa.array(np.arange(len(table))), table


def as_ids(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = numbers.whole_if_possible(column)
    return column if column.type in (pa.int64(), pa.string()) else as_text(column)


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
    """The row of the record whose id is written so."""
    try:
        row = pc.index(ids, pa.scalar(written).cast(ids.type)).as_py()
    except pa.ArrowInvalid:
        row = -1
    if row < 0 or str(ids[row].as_py()) != written:
        raise InputError(f"No record has the id {written!r:.80}.", code="unknown_id")
    return row


def with_ids(table: pa.Table, ids: pa.Array) -> pa.Table:
    """One of a model's tables, led by `id` in place of any `row`."""
    if "row" in table.column_names:
        return table.drop_columns("row").add_column(0, "id", ids.take(table["row"]))
    return table.add_column(0, "id", ids)
