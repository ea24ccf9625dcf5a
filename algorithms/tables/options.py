"""What a caller can say about a file that does not say it itself."""

from dataclasses import dataclass
from typing import Literal, cast, get_args

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.core.options import option
from isopleth.algorithms.tables.column_types import ColumnType


@dataclass(frozen=True)
class ReadOptions:
    types: str | None = option("Column types that replace the guessed ones, as `zip:text,seen:time`.", None)
    header: bool | int | None = option(
        "The row of a CSV or xlsx file that names the columns, from 1. `true` is the first; `false` is none.",
        None,
        minimum=0,
        maximum=100,
    )
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = option(
        "What separates the fields of a CSV file.", None
    )
    decimal: Literal["point", "comma"] | None = option("The decimal mark, which settles `1,234`.", None)
    dates: Literal["day_first", "month_first"] | None = option("The order that settles `01/02/2024`.", None)
    sheet: str | None = option("The name of the xlsx sheet to read.", None)
    charset: str | None = option("The encoding of CSV or JSON, such as `windows-1251`.", None)

    def declared_types(self) -> dict[str, ColumnType]:
        declared = {}
        for entry in self.types.split(",") if self.types else ():
            name, _, kind = (part.strip() for part in entry.rpartition(":"))
            if not name:
                raise InputError(
                    f"Write types as name:type, like zip:text, not {entry!r:.80}.", field="types"
                )
            if kind not in get_args(ColumnType):
                raise unknown("type", kind, get_args(ColumnType), field="types")
            declared[name] = cast(ColumnType, kind)
        return declared


DEFAULTS = ReadOptions()
