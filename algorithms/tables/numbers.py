"""Numbers as people write them, and how to tell them from codes that are made of digits."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.headings import suggests

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_GROUPED = r"[1-9]\d{{0,2}}(?:(?:{0}\d\d)*{0}\d{{3}}|(?:{0}\d{{3}})+|(?:[ '’]\d{{3}})+)"
_WRITTEN = {
    "point": rf"[+-]?(?:(?:\d+|{_GROUPED.format(',')})(?:\.\d*)?|\.\d+){_EXPONENT}",
    "comma": rf"[+-]?(?:(?:\d+|{_GROUPED.format('[.]')})(?:,\d+)?|,\d+){_EXPONENT}",
}
_GROUP_MARKS = {"point": "[, '’]", "comma": "[. '’]"}
_CURRENCIES = "$€£¥₹"
_WHOLE = re.compile(r"-?\d+", re.ASCII)
_PLAIN = re.compile(rf"-?(?:\d+\.?\d*|\.\d+){_EXPONENT}", re.ASCII)
# More digits than a float keeps, as a database writes an id that it holds as a decimal.
_LONG_WHOLE = re.compile(r"\d{16,}\.0+")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# The end of a price or a code such as `1.50` or `1.10`, whose zero a number drops. pandas' `3.0` is not one,
# nor is a measurement that was printed with many decimals.
PADDED_DECIMAL = r"\.\d\d?0\b"
# If this share of a column is numbers or times, its other cells are taken for mistakes.
MIN_PARSED_SHARE = 0.75
UNIT = (
    r"(?:[kmµμ]?g|[kcmµμn]?m|[mµμn]?s|sec|min|h|lbs?|oz|ft|mi|m?l|[kMGT]B|yrs?|hp|kWh?|km/h|mph|m/s|°[CF]"
    r"|EUR|USD)"
)
NUMBER_LIKE = re.compile(
    rf"[-+−({_CURRENCIES} ]*[.,．]?\d[\d.,．'’\s]*{_EXPONENT}(?:[-%){_CURRENCIES} ]*|{UNIT})"
)

# A leading zero, an international phone number, or more digits than a number holds.
_DIGIT_CODE = r"0\d[\d ]*|\+\d[\d ]{7,}|\d{19,}"
_IP_ADDRESS = r"(?:[12]?\d?\d\.){3}[12]?\d?\d"
# 12a, 12 B, 12-14, 3/7, SW1A 1AA: each part has a digit or is a lone letter.
_CODE_PART = r"[\pL#/-]*\d[\pL\d/-]*"
_LETTER_CODE = rf"(?:\pL )?{_CODE_PART}(?: (?:{_CODE_PART}|\pL|bis|ter))*"
_WITH_UNIT = rf"\d+ ?(?:{UNIT}|k)"


def finite(column: pa.Array) -> pa.Array:
    """Null for NaN and infinity."""
    if not pa.types.is_floating(column.type):
        return column
    is_finite = pc.is_finite(column)
    return cells.without(column, pc.invert(is_finite)) if is_finite.false_count else column


def whole_if_possible(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.int64())
    except pa.ArrowInvalid:
        return column


def surely_decimals(values: list[str]) -> bool:
    """True if all are plain numbers, and one has a point that cannot be separating thousands."""
    has_point = any("." in value and not _EITHER_MARK.fullmatch(value) for value in values)
    return has_point and all(map(_PLAIN.fullmatch, values)) and not any(map(_LONG_WHOLE.fullmatch, values))


def plain_decimals(column: pa.Array, stated: str | None) -> pa.Array | None:
    """The quick way for decimals without thousands; None if any value needs a closer look."""
    sample = cells.sample(column)
    mark = stated or ("comma" if "," in "".join(sample) else "point")
    if not surely_decimals([value.replace(",", ".") for value in sample] if mark == "comma" else sample):
        return None
    if mark == "comma":
        if cells.holds(column, "[.]") or cells.any_true(pc.ends_with(column, ",")):
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        return column.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def plain_whole(column: pa.Array) -> pa.Array | None:
    """Whole numbers that would be written back exactly as they are; None if any value is not one."""
    if cells.share_matching(cells.sample(column), _WHOLE) < 1:
        return None
    padded = pc.and_(pc.starts_with(column, "0"), pc.not_equal(column, pa.scalar("0")))
    try:
        return None if cells.any_true(padded) else column.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


def bare(column: pa.Array) -> pa.Array:
    """With plain digits and signs, and without a currency or unit that the column shares. 5% is 0.05."""
    content = cells.text_bytes(column).to_pybytes()
    if not content.isascii():
        column = pc.replace_substring(pc.utf8_normalize(column, "NFKC"), "−", "-")
    if b"(" in content:
        column = pc.replace_substring_regex(column, r"^\((.+)\)$", r"-\1")
    column = pc.replace_substring_regex(column, r"^([\d.,]+)-$", r"-\1") if b"-" in content else column
    unit = re.search(rf"\d ?({UNIT})$", "".join(cells.sample(column)[:1]))
    if unit and cells.all_match(column, rf".*\d ?{unit[1]}"):
        column = pc.replace_substring_regex(column, f" ?{unit[1]}$", "")
    signs = [sign for sign in _CURRENCIES if sign.encode() in content]
    if len(signs) == 1:
        column = pc.replace_substring_regex(column, f" ?[{signs[0]}] ?", "")
    if b"%" in content:
        column = pc.replace_substring_regex(column, r"(\d) ?%$", r"\1e-2")
    return column


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark under which more values are numbers; None if both do equally well."""
    lead = 0
    for column in columns:
        lead += cells.matches(column, _WRITTEN["point"]).true_count
        lead -= cells.matches(column, _WRITTEN["comma"]).true_count
    return "point" if lead > 0 else "comma" if lead < 0 else None


def parse(name: str, column: pa.Array, stated: str | None, usual: Callable[[str], str | None]) -> pa.Array:
    """Null where a value is no number. `usual` gives the file's decimal mark, given a doubtful value."""
    written = bare(column)
    mark = stated or decimal_mark([written])
    if mark is None:
        doubtful = cells.matches(written, _EITHER_MARK.pattern)
        if not cells.any_true(doubtful):
            mark = "point"
        elif (mark := usual(written.filter(doubtful)[0].as_py())) is None:
            problem = "may have decimals or thousands. Pass decimal=point or decimal=comma."
            raise cells.bad_cell(name, column, doubtful, problem)
    written = cells.without(written, pc.invert(cells.matches(written, _WRITTEN[mark])))
    written = pc.replace_substring_regex(written, rf"^\+|{_GROUP_MARKS[mark]}", "")
    written = pc.replace_substring(written, ",", ".")
    if cells.all_match(written, _WHOLE.pattern):
        try:
            return written.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    return written.cast(pa.float64())


def are_digit_codes(column: pa.Array) -> bool:
    """True if reading the values as numbers would lose digits or dots that matter."""
    if cells.all_match(column, _IP_ADDRESS):
        return True
    if cells.all_match(column, r"\d+\.0+"):
        return cells.any_match(column, _LONG_WHOLE.pattern)
    return cells.any_match(column, _DIGIT_CODE) and not cells.any_match(column, r"-?\d*[.,]\d+")


def unparsed_are_mistakes(name: str, column: pa.Array, parsed: pa.Array) -> bool:
    """Whether this is a column of numbers with something wrong in it, rather than codes or text."""
    if suggests(name, "digit_label"):
        return False
    share = cells.known_count(parsed) / cells.known_count(column)
    values = parsed.drop_null().to_numpy()
    if pa.types.is_floating(parsed.type) and np.any(values != np.floor(values)):
        return share >= 0.5
    others = column.filter(cells.unparsed(column, parsed))
    are_codes = cells.all_match(others, _LETTER_CODE) and not cells.all_match(others, _WITH_UNIT)
    return share >= MIN_PARSED_SHARE and not (
        are_codes and pa.types.is_integer(parsed.type) and values.min() >= 0
    )
