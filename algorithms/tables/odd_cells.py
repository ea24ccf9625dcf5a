"""A column of mostly numbers or times, with other text, is text. Its field remembers the first odd cell."""

from collections.abc import Iterable
from dataclasses import dataclass

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError, row_number
from isopleth.algorithms.tables.columns import ColumnType

_KEY = b"odd_cell"
_MAX_VALUE_LENGTH = 100
NOUNS = {
    "number": "a number",
    "boolean": "true or false",
    "time": "a date or time",
    "vector": "an array of numbers",
    "list": "an array of strings",
    "dict": "an object of numbers",
}


@dataclass(frozen=True)
class OddCell:
    row: int
    value: str
    # The type of most other cells.
    expected: ColumnType

    @classmethod
    def first(cls, column: pa.Array, mask: pa.Array, expected: ColumnType) -> "OddCell":
        index = pc.index(mask, True).as_py()
        return cls(row_number(index), column[index].as_py()[:_MAX_VALUE_LENGTH], expected)

    @classmethod
    def of(cls, field: pa.Field) -> "OddCell | None":
        stored = (field.metadata or {}).get(_KEY)
        return cls(**orjson.loads(stored)) if stored else None

    def metadata(self) -> dict[bytes, bytes]:
        return {_KEY: orjson.dumps(self)}

    def error(self, name: str) -> InputError:
        return InputError(
            f"Row {self.row}, field {name!r}: {self.value!r:.60} is not {NOUNS[self.expected]}, "
            f"as most of the column is. Correct it, empty it, or pass types={name}:text.",
            field=name,
        )


def odd_cells(schema: pa.Schema) -> dict[str, OddCell]:
    return {field.name: odd for field in schema if (odd := OddCell.of(field))}


def refuse_odd_cells(schema: pa.Schema, names: Iterable[str]) -> None:
    """For columns that are needed as numbers or times."""
    for name in names:
        if odd := OddCell.of(schema.field(name)):
            raise odd.error(name)
