"""Reads any column as the text that a person would have typed."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.dedup import abridging
from isopleth.algorithms.dedup.letters import MAX_GROWTH, WHOLE_LETTERS
from isopleth.algorithms.dedup.values import AXIS_MARK, Values
from isopleth.algorithms.distances.text import normalized, utf8
from isopleth.algorithms.tables import _text_facts, cells
from isopleth.algorithms.tables.values import as_text, as_texts

UNREADABLE = ("vector", "dict")


def column(records: pa.Table, *names: str) -> pa.ChunkedArray:
    """The text of one column, or of a place's two. A column that the records lack is blank."""
    if len(names) > 1:
        axes = (column(records, name) for name in names)
        return pc.binary_join_element_wise(*axes, AXIS_MARK, null_handling="replace")
    if records.schema.get_field_index(names[0]) < 0:
        return pa.chunked_array([pa.nulls(len(records), pa.string())])
    text = as_text(records[names[0]], for_matching=True)
    return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])


def folded(columns: Sequence[pa.ChunkedArray]) -> pa.Array:
    """One column after another, without case, accents or foreign symbols."""
    text = pa.chunked_array([piece for each in columns for piece in each.chunks], pa.string())
    return normalized(text, fold_case=True, fold_accents=True, blank_symbols=True)


def abridged(text: pa.Array) -> pa.Array:
    """With each long value as `Values` would abridge it, so that it reads the same from either."""
    may_be_long = pc.greater(pc.binary_length(text), WHOLE_LETTERS // MAX_GROWTH).fill_null(False)
    if not may_be_long.true_count:
        return text
    some = text.filter(may_be_long)
    values = folded([pa.chunked_array([some.cast(pa.string())])]).cast(pa.large_binary()).to_pylist()
    shorter = pa.array(map(abridging.abridged, values), pa.binary()).cast(text.type)
    return pc.replace_with_mask(text, may_be_long, pc.coalesce(shorter, some))


def append(values: Values, text: pa.Array, sources: np.ndarray) -> None:
    """Takes what `folded` gave."""
    data = utf8(text)
    values.append(data.values, data.offsets, sources)


def hashes(text: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Of each value as it is written. A null is an empty text."""
    text = text.cast(pa.large_string()).fill_null("")
    return _text_facts.hashes(
        *cells.utf8(cells.contiguous(text) if isinstance(text, pa.ChunkedArray) else text)
    )


def combined(first: np.ndarray, more: np.ndarray) -> np.ndarray:
    """One hash, which is never 0, of `first` and of what lies along the last axis of `more`."""
    for part in np.moveaxis(more, -1, 0):
        first = (first ^ first >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15) + part
    return first * np.uint64(2) + np.uint64(1)


def _letter_hashes(text: pa.Array, is_number: bool, month_first: bool = False) -> np.ndarray:
    """Of folded text, read as a code or a number; 0 for blanks and placeholders."""
    values = Values(["number" if is_number else "code"], [month_first])
    append(values, text, np.full(len(text), -1, np.int32))
    return values.value_hashes[:, 0]


def are_blank(text: pa.Array, *, is_number: bool) -> np.ndarray:
    return _letter_hashes(folded([pa.chunked_array([text])]), is_number) == 0


def exact_hashes(text: pa.ChunkedArray, *, is_number: bool, month_first: bool) -> np.ndarray:
    """Equal for values that differ only in case, accents, spaces, punctuation or the form of a date."""
    # pandas writes a column of whole numbers with `.0` if it has a gap.
    plain = pc.replace_substring_regex(abridged(folded([text])), r"^(\s*-?\d+)\.0(\s*)$", r"\1\2")
    letters = _letter_hashes(plain, False, month_first)
    if is_number:
        letters = _letter_hashes(plain, True) * (letters != 0)
    # The letters lack an email's punctuation, and two characters beyond ASCII may share a letter. So these
    # are hashed too.
    is_whole = pc.match_substring(plain, "@")
    foreign = pc.replace_substring_regex(
        pc.if_else(pc.string_is_ascii(plain), None, plain), "[[:ascii:]]+", ""
    )
    rest = pc.if_else(is_whole, pc.utf8_trim_whitespace(plain), foreign)
    return combined(letters, hashes(rest)[:, None]) * (letters != 0)


class Sources:
    """Numbers the values of the source field. A record without one is -1, and may join any other."""

    def __init__(self, field: str | None) -> None:
        self.field = field
        self._codes: dict[str, int] = {}

    def codes(self, records: pa.Table, to_keep: bool) -> np.ndarray:
        if self.field not in records.column_names:
            return np.full(len(records), -1, np.int32)
        text = column(records, str(self.field))
        names = text.drop_null().unique().sort()
        code_of = self._codes.setdefault if to_keep else self._codes.get
        codes = [code_of(name, len(self._codes)) for name in names.to_pylist()]
        return np.array([*codes, -1], np.int32)[pc.index_in(text, names).fill_null(-1).to_numpy()]


def text_rows(records: pa.Table) -> list[dict[str, str | None]]:
    return as_texts(records, for_matching=True).to_pylist()
