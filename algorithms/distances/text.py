"""Text as the string metrics read it: normalised, folded, and as code points."""

import re
import unicodedata
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.points import Ragged, offsets_for
from isopleth.algorithms.distances.values import whole
from isopleth.algorithms.tables import cells

Column: TypeAlias = pa.Array | pa.ChunkedArray

# Diacritics, Hebrew points and Arabic vowel marks. The marks of other scripts are part of the spelling.
ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05c1\u05c2\u064b-\u0652]")
# Unicode does not decompose these.
STROKED = str.maketrans("ØøŁłĐđĦħŦŧı", "OoLlDdHhTti")
# Kana's voicing marks, as they combine with the letter before them.
VOICING_MARKS = "\u3099\u309a"
# To Unicode these are symbols, but they are part of the value: voicing marks that stand alone, and minuses.
MEANINGFUL_SYMBOLS = dict(zip("\u309b\u309c\u2212\uff0d", f"{VOICING_MARKS}--", strict=True))
SPACE = pa.scalar(" ", pa.large_string())
# No UTF-8 text holds this byte, so it can keep rows apart while they are folded as one string.
ROW_END = b"\xff"


class _Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, case: bool, accents: bool, symbols: bool) -> None:
        super().__init__({0xDCFF: ROW_END.decode(errors="surrogateescape")})
        self.case, self.accents, self.symbols = case, accents, symbols

    def __missing__(self, code_point: int) -> str:
        text = chr(code_point)
        if self.accents and text in MEANINGFUL_SYMBOLS:
            text = MEANINGFUL_SYMBOLS[text]
        elif self.symbols and code_point > 127 and unicodedata.category(text)[0] not in "LNM":
            text = " "
        if self.accents:
            bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(STROKED)
            text = unicodedata.normalize("NFC", bare)
        self[code_point] = text.casefold() if self.case else text
        return self[code_point]


_folding = cache(_Folding)


def utf8(strings: pa.Array) -> Ragged:
    """The bytes of a `large_string` array without nulls, not copied."""
    return Ragged(*cells.utf8(strings))


def normalized(
    column: Column, *, fold_case: bool = False, fold_accents: bool = False, blank_symbols: bool = False
) -> pa.Array:
    """The column in Unicode's composed form (NFC), as `large_string`, with null as the empty string.

    `blank_symbols` turns what is neither ASCII nor a letter, digit or mark into a space.
    """
    strings = whole(column if column.type == pa.large_string() else column.cast(pa.large_string()))
    if strings.null_count:
        strings = strings.fill_null("")
    rows = utf8(strings)
    # Arrow's ascii_lower misreads an array whose first offset is not 0, as a slice's is after a cast.
    strings = pa.LargeStringArray.from_buffers(
        len(rows), pa.py_buffer(rows.offsets), pa.py_buffer(rows.values)
    )
    if fold_case:
        strings = pc.ascii_lower(strings)
    if rows.values.max(initial=0) < 128:
        return strings
    beyond_ascii = pc.invert(pc.string_is_ascii(strings))
    others = pc.utf8_normalize(strings.filter(beyond_ascii), "NFC")
    if fold_case or fold_accents or blank_symbols:
        others = _translated(others, _folding(fold_case, fold_accents, blank_symbols))
    return pc.replace_with_mask(strings, beyond_ascii, others)


def _translated(strings: pa.Array, table: _Folding) -> pa.Array:
    rows = utf8(strings)
    text = str(np.insert(rows.values, rows.offsets[1:-1], ord(ROW_END)).data, "utf-8", "surrogateescape")
    text = text.translate(table)
    # Half-width kana and their voicing marks are folded one by one, and can be composed only now.
    if any(mark in text for mark in VOICING_MARKS):
        text = unicodedata.normalize("NFC", text)
    folded = pa.array([text.encode(errors="surrogateescape")], pa.large_binary())
    return pc.split_pattern(folded, ROW_END).flatten().view(pa.large_string())


def joined(columns: pa.Table) -> Column:
    """The fields of each row with a space between those that it has; null if it has none."""
    text = columns.column(0)
    for column in columns.columns[1:]:
        left, right = text.cast(pa.large_string()), column.cast(pa.large_string())
        text = pc.coalesce(pc.binary_join_element_wise(left, right, SPACE), left, right)
    return text


def code_points(strings: pa.Array) -> Ragged:
    """The characters of `normalized` strings, as uint32."""
    rows = utf8(strings)
    if rows.values.max(initial=0) < 128:
        return Ragged(rows.offsets, rows.values.astype(np.uint32))
    offsets = offsets_for(pc.utf8_length(strings).to_numpy())
    return Ragged(offsets, np.frombuffer(str(rows.values.data, "utf-8").encode("utf-32-le"), np.uint32))
