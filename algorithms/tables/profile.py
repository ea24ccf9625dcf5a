"""What a column holds, judged by its values first and its heading second. Facts are computed on demand."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.tables import _text_facts, cells, text_kinds
from isopleth.algorithms.tables.columns import ColumnType, column_type, column_types
from isopleth.algorithms.tables.headings import coordinate_pairs, suggests

ColumnKind = Literal["key", "code", "category", "place", "number", "text", "time", "vector", "list", "dict"]

# Fewer values than this may be unique by chance.
MIN_KEY_ROWS = 20
MIN_PROSE_WORDS = 6
MAX_SHORT_TEXT_LENGTH = 80
# Seconds since 1970, from 1990 to 2100. Milli-, micro- and nanoseconds are these times a power of 1,000.
EPOCH_SECONDS = 6.3e8, 4.1e9


@dataclass
class ColumnProfile:
    name: str
    column: pa.ChunkedArray | pa.Array
    # A latitude or longitude whose partner is in the same table.
    is_coordinate: bool = False

    def __post_init__(self) -> None:
        self.type: ColumnType = column_type(self.column.type)

    @property
    def kind(self) -> ColumnKind:
        """The first that applies. A column that is nothing more particular has its type as its kind."""
        if self.is_key:
            return "key"
        if self.is_code:
            return "code"
        if self.type == "boolean" or self.is_category:
            return "category"
        return "place" if self.is_coordinate else self.type

    @property
    def text_kind(self) -> text_kinds.TextKind:
        """What the values stand for, in a short sample of lower-case text without blanks."""
        return text_kinds.infer(self.name, self.column.to_pylist())

    @property
    def known(self) -> int:
        return cells.known_count(self.column)

    @cached_property
    def distinct(self) -> int:
        """Sorting is several times quicker than Arrow's hash table. Text is sorted by a 64-bit hash."""
        if self.type not in ("text", "number"):
            return pc.count_distinct(self.column).as_py()
        values = np.sort(_text_facts.hashes(*self._utf8) if self.type == "text" else self._finite_numbers())
        return len(values) and 1 + int(np.count_nonzero(values[1:] != values[:-1]))

    def distinct_texts(self, size: int) -> pa.Array:
        """A sample of the different values, chosen by their content."""
        hashes = _text_facts.hashes(*self._utf8)
        ordered = np.sort(hashes)
        lowest = ordered[np.r_[True, ordered[1:] != ordered[:-1]]][:size]
        rows = np.flatnonzero(hashes <= lowest[-1])
        return self.column.drop_null().take(rows[np.unique(hashes[rows], return_index=True)[1]])

    @cached_property
    def mean_words(self) -> float:
        return int(np.count_nonzero(self._utf8[1] == ord(" "))) / max(self.known, 1) + 1

    @cached_property
    def is_long_text(self) -> bool:
        limit = MAX_SHORT_TEXT_LENGTH * self.known
        return len(self._utf8[1]) > limit and pc.sum(pc.utf8_length(self.column)).as_py() > limit

    @property
    def is_prose(self) -> bool:
        return self.mean_words >= MIN_PROSE_WORDS

    @property
    def is_category(self) -> bool:
        """Short text that has two values at most, or whose values occur twice on average."""
        if self.type != "text" or not self.known or self.is_prose or self.is_long_text:
            return False
        return 2 * self.distinct <= self.known or self.distinct <= 2

    @property
    def is_common_label(self) -> bool:
        """Text of a word or two whose values occur four times on average, so one can describe a cluster."""
        return self.type == "text" and 4 * self.distinct <= self.known and self.mean_words < 3

    @property
    def is_code(self) -> bool:
        """Whole numbers that name things, and so have no order."""
        return pa.types.is_integer(self.column.type) and suggests(self.name, "code")

    @property
    def is_event_time(self) -> bool:
        """When each record happened: a time, or a count from 1970 headed as one. Not a date of birth."""
        if suggests(self.name, "birth"):
            return False
        if (
            self.type != "number"
            or not suggests(self.name, "epoch")
            or not len(values := self._finite_numbers())
        ):
            return self.type == "time"
        # The median, since 0 often stands for a time that is not known.
        typical, (first, last) = np.median(values), EPOCH_SECONDS
        return any(first <= typical / 1000**power <= last for power in range(4))

    @property
    def is_key(self) -> bool:
        """Unique values that only identify records: serial numbers, row numbers, or any headed as a key."""
        is_headed = suggests(self.name, "key") or suggests(self.name, "row_label")
        if self.type == "text":
            may_be_key = is_headed or (self.known >= MIN_KEY_ROWS and _text_facts.are_serials(*self._utf8))
            return may_be_key and 0 < self.known == self.distinct
        # The first value rules out most columns of decimals without a scan.
        if self.type != "number" or not self.known or 0 < (self.column[0].as_py() or 0) % 1 < 1:
            return False
        count, span = self._extent
        if not span or not (is_headed or (count >= MIN_KEY_ROWS and span == count - 1)):
            return False
        is_whole = pa.types.is_integer(self.column.type) or not (self._finite_numbers() % 1).any()
        return is_whole and self.distinct == self.known

    @property
    def is_mostly_empty(self) -> bool:
        return 2 * self.known < len(self.column) or not self.known

    @property
    def is_informative(self) -> bool:
        """False for a column that is mostly empty, constant, or a key."""
        if self.is_mostly_empty:
            return False
        if self.type in ("vector", "list", "dict"):
            lists = (
                self.column.cast(pa.list_(self.column.type.field(0))) if self.type == "dict" else self.column
            )
            return pc.max(pc.list_value_length(lists)).as_py() > 0
        if self.type == "text":
            return self.distinct > 1 and not self.is_key
        count, span = self._extent
        return 2 * count >= len(self.column) and span > 0 and not self.is_key

    @cached_property
    def _utf8(self) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and bytes of the known values of text."""
        column = cells.contiguous(self.column) if isinstance(self.column, pa.ChunkedArray) else self.column
        return cells.utf8(column.drop_null().cast(pa.large_string()))

    @cached_property
    def _extent(self) -> tuple[int, float]:
        """How many finite numbers there are, and the largest less the smallest."""
        values = self._finite_numbers()
        return len(values), float(values.max()) - float(values.min()) if len(values) else 0

    def _finite_numbers(self) -> np.ndarray:
        column = self.column if self.type == "number" else self.column.cast(pa.int64())
        values = column.drop_null().to_numpy(zero_copy_only=False)
        return values if (finite := np.isfinite(values)).all() else values[finite]


def profiles(table: pa.Table) -> dict[str, ColumnProfile]:
    numeric = (name for name, kind in column_types(table.schema).items() if kind == "number")
    coordinates = {name for pair in coordinate_pairs(numeric) for name in pair}
    columns = zip(table.column_names, table.columns, strict=True)
    return {name: ColumnProfile(name, column, name in coordinates) for name, column in columns}
