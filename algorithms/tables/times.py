"""Dates and times as people write them, and the one policy for reading them.

- With slashes or dashes, day and month are in the order that the caller states, else the order that the
  column's days above 12 show, else that of the file's other columns. With dots, the day is first.
- A year of two digits is from 1969 to 2068, or from 1930 to 2029 in a column of birth dates.
- Months' names are English, and only their first three letters count.
- A time with no zone is UTC.
- A value with no column to go by, as when deduplication compares text, has its day first if it can, and may
  be a birth date.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.headings import suggests

MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTHS = [name[:3] for name in MONTH_NAMES]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
_EITHER_ORDER = rf"(?P<first>\d\d?)[/-](?P<middle>\d\d?)[/-]{_YEAR}"
_DATES = [
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    _EITHER_ORDER,
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    rf"{_WEEKDAY}{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
    rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
]
DATE_LIKE = re.compile("(?i)(?:" + "|".join(re.sub(r"\?P<\w+>", "?:", date) for date in _DATES) + ").{0,32}")
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?P<zone>Z|[+-]\d\d:\d\d)?)?", re.A)
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# The years 1 to 9999. Nanoseconds cannot leave those, and their infinity is the largest integer.
_FINITE_TICKS = {
    unit: (max(-62_135_596_800 * ticks, 2 - 2**63), min(253_402_300_800 * ticks, 2**63 - 1) - 1)
    for unit, ticks in TICKS_PER_SECOND.items()
}
_SPREADSHEET_DAYS_TO_1970 = 25_569
# Years of two digits from these on are in the 1900s.
_PIVOT_YEAR, BIRTH_PIVOT_YEAR = 69, 30


def iso(column: pa.Array) -> pa.Array | None:
    """The quick way for ISO 8601; None if any value needs a closer look."""
    found = [ISO.fullmatch(value) for value in cells.sample(column)]
    if not found or not found[0] or not all(found):
        return None
    try:
        return in_range(column.cast(TIME if found[0]["zone"] else pa.timestamp("us")))
    except pa.ArrowInvalid:
        return None


def in_range(times: pa.Array) -> pa.Array:
    """Dates or times in microseconds. Null outside the years 1 to 9999, as databases write infinity."""
    if pa.types.is_date(times.type):
        times = times.cast(pa.timestamp("ms"), safe=False)
    ticks, (earliest, latest) = times.cast(pa.int64()), map(pa.scalar, _FINITE_TICKS[times.type.unit])
    times = cells.without(times, pc.or_(pc.less(ticks, earliest), pc.greater(ticks, latest)))
    return times.cast(TIME, safe=False)


def date_order(columns: Iterable[pa.Array]) -> str | None:
    """The order that most dates with a day above 12 are in."""
    lead, above_12 = 0, "(?:1[3-9]|2[0-9]|3[01])"
    for column in columns:
        lead += cells.matches(column, rf"{above_12}[/-]\d\d?[/-]\d\d.*").true_count
        lead -= cells.matches(column, rf"\d\d?[/-]{above_12}[/-]\d\d.*").true_count
    return "day_first" if lead > 0 else "month_first" if lead < 0 else None


def parse(name: str, column: pa.Array, stated: str | None, usual: Callable[[], str | None]) -> pa.Array:
    """Null where a value is no time. `usual` gives the order of the file's other dates."""
    encoded = column.dictionary_encode()
    distinct = pc.ascii_lower(encoded.dictionary)
    times = pa.nulls(len(distinct), TIME)
    pivot_year = BIRTH_PIVOT_YEAR if suggests(name, "birth") else _PIVOT_YEAR
    for date in _DATES:
        found = pc.extract_regex(cells.without(distinct, times.is_valid()), f"^{date}{_CLOCK}$")
        if not cells.known_count(found):
            continue
        parts = dict(zip(found.type.names, found.flatten(), strict=True))
        if date is _EITHER_ORDER:
            order = stated or date_order([column]) or usual()
            first, middle = _integers(parts["first"]), _integers(parts["middle"])
            if order is None and (doubtful := (first != middle) & (np.maximum(first, middle) <= 12)).any():
                problem = "may have the day or the month first. Pass dates=day_first or dates=month_first."
                raise cells.bad_cell(name, column, pa.array(doubtful).take(encoded.indices), problem)
            day, month = ("middle", "first") if order == "month_first" else ("first", "middle")
            parts |= {"day": parts[day], "month": parts[month]}
        times = pc.coalesce(times, _assemble(parts, pivot_year))
        if not times.null_count:
            break
    return in_range(times).take(encoded.indices)


def parse_leniently(name: str, column: pa.Array) -> pa.Array:
    """A column of text on its own. It never raises: the day is first unless the column shows otherwise."""
    return parse(name, pc.utf8_trim_whitespace(column), None, lambda: "day_first")


def _integers(digits: pa.Array) -> np.ndarray:
    return pc.ascii_lpad(digits.fill_null(""), 1, "0").cast(pa.int64()).to_numpy()


def _assemble(parts: dict[str, pa.Array], pivot_year: int) -> pa.Array:
    year, day, hour, minute, second = (
        _integers(parts[part]) for part in ("year", "day", "hour", "minute", "second")
    )
    named = pc.index_in(parts["month"], pa.array(_MONTHS))
    month = named.fill_null(-1).to_numpy() + 1 if cells.known_count(named) else _integers(parts["month"])
    is_short = pc.binary_length(parts["year"]).fill_null(0).to_numpy() == 2
    year = year + is_short * np.where(year < pivot_year, 2000, 1900)
    half = pc.index_in(parts["half"], pa.array(["am", "pm"])).fill_null(-1).to_numpy()
    hour = np.where((half < 0) | (hour > 12), hour, hour % 12 + 12 * half)

    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    exists &= (hour < 24) & (minute < 60) & (second <= 60)

    sign = 1 - 2 * pc.equal(parts["sign"], "-").fill_null(False).to_numpy(zero_copy_only=False)
    zone_hours, zone_minutes = _integers(parts["hours"]), _integers(parts["minutes"])
    exists &= (zone_hours < 24) & (zone_minutes < 60)
    ahead = sign * (zone_hours * 60 + zone_minutes)
    seconds = (days.astype(np.int64) * 1440 + hour * 60 + minute - ahead) * 60 + second
    micros = _integers(pc.ascii_rpad(pc.utf8_slice_codeunits(parts["fraction"], 0, 6), 6, "0"))
    return pa.array(seconds * 10**6 + micros, TIME, mask=~exists)


def from_epoch(numbers: pa.Array) -> pa.Array:
    """Seconds since 1970, or milli-, micro- or nanoseconds where seconds would be past the year 5000."""
    values = numbers.fill_null(0).to_numpy()
    size = np.abs(values.astype(np.float64))
    too_large = size >= 2.0**63
    values = np.where(too_large, 0, values)
    scale = np.select([size < 1e11, size < 1e14], [10**6, 10**3], 1)
    micros = np.where(size < 1e17, values * scale, values // 1000)
    micros = micros if micros.dtype.kind == "i" else np.rint(micros).astype(np.int64)
    missing = too_large | numbers.is_null().to_numpy(zero_copy_only=False)
    return in_range(pa.array(micros, TIME, mask=missing))


def _all_between(numbers: pa.Array, low: int, high: int) -> bool:
    smallest, largest = (bound.as_py() or 0 for bound in pc.min_max(numbers).values())
    return low <= smallest and largest < high


def are_serial_days(numbers: pa.Array) -> bool:
    """True if all could be a spreadsheet's days since 1900, between 1910 and 2064."""
    return _all_between(numbers, 3_654, 60_000)


def from_spreadsheet(numbers: pa.Array) -> pa.Array:
    """Days since 1900, or digits such as 20240131, where the whole column is in that range; else epochs."""
    if are_serial_days(numbers):
        days = pc.subtract(numbers.cast(pa.float64()), _SPREADSHEET_DAYS_TO_1970)
        return from_epoch(pc.round(pc.multiply(days, 86_400), 0))
    if _all_between(numbers, 1800_00_00, 2200_00_00):
        dashed = pc.replace_substring_regex(numbers.cast(pa.string()), r"^(....)(..)", r"\1-\2-")
        return parse_leniently("", dashed)
    return from_epoch(numbers)


def to_text(times: pa.Array) -> pa.Array:
    """ISO 8601 in UTC, with a fraction only where there is one."""
    written = times.cast(pa.timestamp("us"), safe=False).cast(pa.string())
    written = pc.replace_substring(pc.binary_replace_slice(written, 10, 11, "T"), ".000000", "")
    return pc.binary_join_element_wise(written, "Z", "")
