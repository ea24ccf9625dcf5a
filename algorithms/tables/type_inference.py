"""Type inference: each column gets the type that is asked for, or else the one that all its rows suggest."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.tables import cells, nested, numbers, text, times, values
from isopleth.algorithms.tables.columns import ColumnType, column_type
from isopleth.algorithms.tables.headings import suggests
from isopleth.algorithms.tables.odd_cells import NOUNS, OddCell
from isopleth.algorithms.tables.options import ReadOptions

# The share of a sample that must look like a type before all rows are parsed as it.
_MIN_SAMPLE_SHARE = 0.2


@dataclass(frozen=True)
class RawTable:
    """Columns before type inference."""

    columns: dict[str, pa.Array | list]
    rows: int
    # How much the format says of types: nothing (CSV, xlsx), some (JSON), or all (Parquet, Arrow, npy).
    kind: Literal["cells", "json", "typed"]
    # Between semicolons, or as text in a spreadsheet, 1.234 may well be a whole number.
    points_may_group: bool = False
    # Nanoseconds and decimals as the file has them, since `columns` has them rounded.
    unrounded: dict[str, pa.Array] = field(default_factory=dict)
    # The columns that the file has as dates, and `columns` as times.
    dates: tuple[str, ...] = ()


class TypeInference:
    """Types the columns of one table. A column in doubt takes the others' decimal mark and date order."""

    def __init__(self, raw: RawTable, options: ReadOptions) -> None:
        self.raw = raw
        self.options = options
        # Of the columns that `guess` has left as text.
        self.odd_cells: dict[str, OddCell] = {}

    def guess(self, name: str, column: pa.Array) -> pa.Array:
        """The column in its likeliest type. Text is tidied, but still has its spellings of missing."""
        column = self._guess_text(name, column) if pa.types.is_string(column.type) else _normalised(column)
        is_dated = self.raw.kind == "cells" and suggests(name, "date")
        if is_dated and column_type(column.type) == "number" and times.are_serial_days(column):
            return times.from_spreadsheet(column)
        return column

    def _guess_text(self, name: str, column: pa.Array) -> pa.Array:
        is_code = suggests(name, "digit_label")
        may_be_numbers = self.raw.kind == "cells" or (self.raw.kind == "json" and not is_code)
        if may_be_numbers and (quick := self._plain_numbers(column)) is not None:
            return numbers.finite(quick)
        column = text.tidy(name, column)
        if (sample := cells.sample(column)) and all(map(_is_only_text, sample)):
            return column
        known = text.known_values(column)
        sample = cells.sample(known)
        parsed = None
        may_be_odd = self.raw.kind == "typed" and not is_code
        if (may_be_numbers or may_be_odd) and _looks_like(sample, numbers.NUMBER_LIKE):
            parsed = self._guess_numbers(name, known)
            parsed = parsed if may_be_numbers else None
        if not sample or parsed is not None:
            return column if parsed is None else parsed
        if _looks_like(sample, times.DATE_LIKE):
            parsed = None if is_code else self._guess_times(name, known)
        elif self.raw.kind != "typed":
            parsed = self._guess_others(name, known, sample)
        return column if parsed is None else parsed

    def _plain_numbers(self, column: pa.Array) -> pa.Array | None:
        parsed = numbers.plain_whole(column)
        return numbers.plain_decimals(column, self.options.decimal) if parsed is None else parsed

    def _numbers(self, name: str, known: pa.Array) -> pa.Array:
        parsed = self._plain_numbers(known)
        return (
            numbers.parse(name, known, self.options.decimal, self._usual_mark) if parsed is None else parsed
        )

    def _guess_numbers(self, name: str, known: pa.Array) -> pa.Array | None:
        if (quick := self._plain_numbers(known)) is not None:
            return numbers.finite(quick)
        if numbers.are_digit_codes(known):
            return numbers.plain_whole(pc.replace_substring_regex(known, r"\.0+$", ""))
        parsed = self._despite_doubt(
            known,
            lambda: numbers.parse(name, known, self.options.decimal, self._usual_mark),
            lambda: numbers.parse(name, known, "point", self._usual_mark),
        )
        if parsed.null_count == known.null_count:
            return numbers.finite(parsed)
        if cells.known_count(parsed) and numbers.unparsed_are_mistakes(name, known, parsed):
            self.odd_cells[name] = OddCell.first(known, cells.unparsed(known, parsed), "number")
        return None

    def _despite_doubt(
        self, known: pa.Array, parse: Callable[[], pa.Array], parse_leniently: Callable[[], pa.Array]
    ) -> pa.Array:
        """`1,234` or `01/02/2024` need not be settled in a column that stays text either way."""
        try:
            return parse()
        except InputError:
            parsed = parse_leniently()
            if parsed.null_count == known.null_count and self.raw.kind != "typed":
                raise
            return parsed

    def _times(self, name: str, known: pa.Array) -> pa.Array:
        parsed = times.iso(known)
        return (
            times.parse(name, known, self.options.dates, lambda: self._usual_order)
            if parsed is None
            else parsed
        )

    def _guess_times(self, name: str, known: pa.Array) -> pa.Array | None:
        if (quick := times.iso(known)) is not None:
            return quick
        parsed = self._despite_doubt(
            known, lambda: self._times(name, known), lambda: times.parse_leniently(name, known)
        )
        if parsed.null_count == known.null_count:
            return None if self.raw.kind == "typed" else parsed
        unparsed = cells.unparsed(known, parsed)
        # Dates that people typed, such as birthdays, have typos that a text comparison can still match.
        are_typos = cells.all_match(known.filter(unparsed), r".*\d.*") and not cells.any_match(known, ".*:.*")
        if not are_typos and cells.known_count(parsed) >= numbers.MIN_PARSED_SHARE * cells.known_count(known):
            self.odd_cells[name] = OddCell.first(known, unparsed, "time")
        return None

    def _guess_others(self, name: str, known: pa.Array, sample: list[str]) -> pa.Array | None:
        parsed = None
        if all(value.lower() in text.BOOLEANS for value in sample):
            parsed = text.booleans(known, text.BOOLEANS)
        elif cells.share_matching([value for value in sample if value != "[]"], nested.VECTOR_LIKE) >= 0.5:
            parsed = nested.parse(known, "vector")
            if 0.5 <= cells.known_count(parsed) / cells.known_count(known) < 1:
                raise OddCell.first(known, cells.unparsed(known, parsed), "vector").error(name)
        elif all(map(nested.JSON_LIKE.fullmatch, sample)):
            parsed = nested.guess(known)
        return None if parsed is None or parsed.null_count > known.null_count else _normalised(parsed)

    def convert(self, name: str, column: pa.Array, wanted: pa.DataType, *, declared: bool) -> pa.Array:
        """The column as the `wanted` kind, or an error that names the first row that is not one."""
        kind = column_type(wanted)
        if not pa.types.is_string(column.type):
            column = _normalised(column, wanted)
            found = column_type(column.type)
            if found == kind:
                return _like(column, wanted)
            if (found, kind) == ("number", "time"):
                return self._number_times(name, column, declared)
            if (found, kind) == ("vector", "list"):
                return nested.lists(column)
            column = values.as_text(column)
        column = text.tidy(name, column)
        if kind == "text":
            return column
        known = text.known_values(column)
        if not cells.known_count(known):
            return pa.nulls(len(known), wanted)
        parsed = self._parse(name, known, kind, declared)
        if parsed.null_count > known.null_count:
            raise _type_error(name, kind, known, parsed)
        return _like(_normalised(parsed, wanted), wanted)

    def _parse(self, name: str, known: pa.Array, kind: ColumnType, declared: bool) -> pa.Array:
        if kind == "number":
            return self._numbers(name, known)
        if kind == "boolean":
            return text.booleans(known, text.DECLARED_BOOLEANS)
        if kind == "time":
            if cells.all_match(known, r"-?\d+(?:\.\d+)?"):
                return self._number_times(name, numbers.whole_if_possible(known), declared)
            return self._times(name, known)
        return nested.parse(known, kind)

    def _number_times(self, name: str, column: pa.Array, declared: bool) -> pa.Array:
        column = column.cast(pa.float64()) if pa.types.is_string(column.type) else column
        is_spreadsheet = declared and self.raw.kind == "cells"
        parsed = times.from_spreadsheet(column) if is_spreadsheet else times.from_epoch(column)
        if parsed.null_count > column.null_count:
            raise _type_error(name, "time", column, parsed)
        return parsed

    def _usual_mark(self, doubtful: str) -> str | None:
        return self._file_mark or ("point" if "." in doubtful and not self.raw.points_may_group else None)

    @cached_property
    def _file_mark(self) -> str | None:
        mark = numbers.decimal_mark(map(numbers.bare, self._columns_like(numbers.NUMBER_LIKE)))
        has_decimals = any(pa.types.is_floating(column.type) for column in self._arrays())
        return mark or ("point" if has_decimals and self.raw.kind == "cells" else None)

    @cached_property
    def _usual_order(self) -> str | None:
        return times.date_order(self._columns_like(times.DATE_LIKE))

    def _arrays(self) -> Iterable[pa.Array]:
        return (
            values.to_arrow(each) if isinstance(each, list) else each for each in self.raw.columns.values()
        )

    def _columns_like(self, pattern: re.Pattern[str]) -> Iterator[pa.Array]:
        for column in self._arrays():
            if pa.types.is_string(column.type):
                column = pc.ascii_trim_whitespace(column)
                if cells.share_matching(cells.sample(column), pattern) > 0.5:
                    yield column


def _type_error(name: str, kind: ColumnType, column: pa.Array, parsed: pa.Array) -> InputError:
    problem = f"is not {NOUNS[kind]}, which the field must be. Correct it or leave it empty."
    return cells.bad_cell(name, column, cells.unparsed(column, parsed), problem)


def _looks_like(sample: list[str], pattern: re.Pattern[str]) -> bool:
    return cells.share_matching(sample, pattern) > _MIN_SAMPLE_SHARE


def _is_only_text(value: str) -> bool:
    patterns = numbers.NUMBER_LIKE, times.DATE_LIKE, nested.JSON_LIKE
    is_word = value.lower() in text.MISSING_VALUE or value.lower() in text.BOOLEANS
    return not is_word and not any(pattern.fullmatch(value) for pattern in patterns)


def _normalised(column: pa.Array, wanted: pa.DataType | None = None) -> pa.Array:
    kind = column_type(column.type)
    if kind == "vector":
        is_vector = wanted is not None and column_type(wanted) == "vector"
        return nested.vectors(column, wanted.value_type if wanted is not None and is_vector else None)
    if kind == "list":
        return nested.lists(column)
    return nested.dicts(column) if kind == "dict" else numbers.finite(column)


def _like(column: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Numbers in the wanted width, unless that would round them."""
    if pa.types.is_integer(wanted):
        return numbers.whole_if_possible(column)
    return column.cast(wanted, safe=False) if pa.types.is_floating(wanted) else column
