"""Lines a body's columns up with those that a model, feed or monitor expects."""

import re
from collections.abc import Collection
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number, unknown
from isopleth.algorithms.tables import names, nested, values
from isopleth.algorithms.tables.columns import column_type, vector_column

Columns = dict[str, pa.Array | list]


def matched(columns: Columns, expected: pa.Schema) -> Columns:
    """The columns under the expected names, where they are those but for case, spacing or packing."""
    wanted = expected.names
    absent = [name for name in wanted if name not in columns]
    if not absent:
        return columns
    spare = columns.keys() - wanted
    if not spare:
        return columns
    if len(columns) == 1 and names.VECTOR in spare:
        return _unpacked(columns[names.VECTOR], expected)
    if absent == wanted != [names.VECTOR] and list(columns) == list(map(names.unnamed, range(len(wanted)))):
        return dict(zip(wanted, columns.values(), strict=True))
    renamed = {found: name for name in absent if (found := names.find(name, spare))}
    columns = {renamed.get(name, name): column for name, column in columns.items()}
    absent = [name for name in absent if name not in columns]
    others = [name for name in columns if name not in wanted and name.casefold() != "id"]
    if wanted == absent == [names.VECTOR] and (packed := _packed(columns, others, expected)):
        return packed
    if len(absent) == len(wanted) and others:
        raise unknown("column", others[0], wanted)
    refuse_misspelt(others, absent)
    return columns


def refuse_misspelt(others: list[str], absent: Collection[str]) -> None:
    """Refuses a column that was not expected, and whose name is nearly that of one that is absent."""
    for name in others[:100] if absent else ():
        # Names that differ only in their digits, as x1 and x2 do, are no typos.
        close = get_close_matches(name, absent, n=1, cutoff=0.8)
        if close and re.sub(r"\d", "", close[0]) != re.sub(r"\d", "", name):
            raise unknown("column", name, close)


def _unpacked(vectors: pa.Array | list, expected: pa.Schema) -> Columns:
    """Arrays of numbers fill the number columns in order, or else the one vector column."""
    kinds = [column_type(kind) for kind in expected.types]
    if kinds.count("vector") == 1 and "number" not in kinds:
        return {expected.names[kinds.index("vector")]: vectors}
    fields = [name for name, kind in zip(expected.names, kinds, strict=True) if kind == "number"]
    if not fields:
        raise InputError(f"Send the records as objects with the fields {expected.names!r:.300}.")
    if not isinstance(vectors, list) and column_type(vectors.type) != "vector":
        raise unknown("column", names.VECTOR, fields)
    lengths = (
        map(len, vectors)
        if isinstance(vectors, list)
        else pc.list_value_length(vectors).fill_null(0).to_numpy()
    )
    for row in np.flatnonzero(np.fromiter(lengths, np.int64, len(vectors)) != len(fields))[:1]:
        raise InputError(
            f"Row {row_number(row)} must have {len(fields)} numbers, for the fields {fields!r:.300}."
        )
    if isinstance(vectors, list):
        return {name: list(column) for name, column in zip(fields, zip(*vectors, strict=True), strict=True)}
    items = nested.vectors(vectors, pa.float64()).flatten().to_numpy(zero_copy_only=False)
    return {name: pa.array(items[at :: len(fields)]) for at, name in enumerate(fields)}


def _packed(columns: Columns, fields: list[str], expected: pa.Schema) -> Columns | None:
    """Number columns, in order, for a model that was fitted on arrays of as many numbers."""
    if len(fields) != getattr(expected.types[0], "list_size", None):
        return None
    arrays = [values.to_arrow(each) if isinstance(each := columns[name], list) else each for name in fields]
    try:
        matrix = np.column_stack(
            [array.cast(pa.float64()).to_numpy(zero_copy_only=False) for array in arrays]
        )
    except pa.ArrowException:
        return None
    return {name: columns[name] for name in columns if name not in fields} | {
        names.VECTOR: vector_column(matrix)
    }
