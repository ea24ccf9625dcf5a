"""Text: padding, accents, the spellings of a missing value, and booleans."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.tables import cells, limits
from isopleth.algorithms.tables.headings import suggests

# Case matters, because Null, Nan and Na are names.
MISSING_TEXT = frozenset(
    {"NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "<NA>", "\\N", "?", "-"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Among numbers, times and booleans these too say "no value", in any case.
MISSING_VALUE = frozenset(
    {spelling.lower() for spelling in MISSING_TEXT}
    | {"n.a.", "nil", "nat", "missing", "undefined", "(null)", "(blank)", ".", "..", "--", "–", "—"}
    | {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞", "nan")}
)
BOOLEANS = {"true": True, "false": False}
DECLARED_BOOLEANS = BOOLEANS | {"yes": True, "y": True, "t": True, "1": True, "1.0": True}
DECLARED_BOOLEANS |= {"no": False, "n": False, "f": False, "0": False, "0.0": False}
# In UTF-8, nothing that NFC changes starts with a lower byte than U+0300 does.
_FIRST_ACCENT = 0xCC
_PADDING = " \t\r\n\0\x1a\ufeff\u200b\u3000"

# A text field's metadata says which spellings are values in it, so that later records are read alike.
KEEPS = b"keeps"
_MISSING_BY_KEEPS = {None: MISSING_TEXT, b"NA": MISSING_TEXT - {"NA"}, b"all": frozenset[str]()}


def tidy(name: str, column: pa.Array) -> pa.Array:
    """Without padding, with composed accents and plain spaces; null where nothing is left."""
    content = np.frombuffer(cells.text_bytes(column), np.uint8)
    if len(content) > limits.MAX_TEXT_BYTES:
        too_long = pc.greater(pc.binary_length(column), limits.MAX_TEXT_BYTES)
        if cells.any_true(too_long):
            problem = f"is past the limit of {limits.MAX_TEXT_BYTES:,} bytes in a value. Shorten it."
            raise cells.bad_cell(name, column, too_long, problem)
    highest = content.max(initial=0)
    if highest >= _FIRST_ACCENT:
        # As one Python string, of up to four bytes to a letter, and a normalised copy of that.
        reserve(12 * len(content) + 40 * len(column))
    if highest >= _FIRST_ACCENT and not unicodedata.is_normalized(
        "NFC", str(content.data, "utf-8", "ignore")
    ):
        column = pc.utf8_normalize(column, "NFC")
    if highest > 127 and cells.holds(column, r"\xc2\xa0"):
        column = pc.replace_substring(column, "\xa0", " ")
    column = pc.utf8_trim(column, _PADDING)
    return cells.without(column, pc.equal(pc.binary_length(column), pa.scalar(0, pa.int32())))


def is_tidy(value: str) -> bool:
    """True if `tidy` would leave the value alone, and it is no spelling of a missing one."""
    return (
        0 < len(value) <= limits.MAX_TEXT_BYTES // 4
        and value.strip(_PADDING) == value
        and value not in MISSING_TEXT
        and (value.isascii() or ("\xa0" not in value and unicodedata.is_normalized("NFC", value)))
    )


def kept_spellings(name: str, column: pa.Array) -> bytes | None:
    """`NA` is Namibia or North America in a column that is named for places or holds such codes."""
    others = [value for value in cells.sample(column) if value not in MISSING_TEXT]
    codes = sum(2 <= len(value) <= 5 and value.isalpha() and value.isupper() for value in others)
    is_codes = codes > 0.9 * len(others) and any(len(value) == 2 for value in others)
    return b"NA" if is_codes or suggests(name, "region") else None


def known_text(column: pa.Array, keeps: bytes | None) -> pa.Array:
    return cells.without(column, pc.is_in(column, pa.array(_MISSING_BY_KEEPS[keeps], pa.string())))


def known_values(column: pa.Array) -> pa.Array:
    return cells.without(column, pc.is_in(pc.ascii_lower(column), pa.array(MISSING_VALUE, pa.string())))


def booleans(column: pa.Array, spellings: dict[str, bool]) -> pa.Array:
    """Null where a value is none of the spellings."""
    position = pc.index_in(pc.ascii_lower(column), pa.array(list(spellings)))
    return pa.array(list(spellings.values())).take(position)
