"""What the text of a column stands for, from some of its values first and its heading second."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from math import isnan
from statistics import median_low
from typing import Literal

from nicknames import name_triplets

from isopleth.algorithms.tables.date_text import days_of
from isopleth.algorithms.tables.headings import Hint, suggests
from isopleth.algorithms.tables.number_text import number_of

TextKind = Literal["text", "name", "company", "address", "code", "category", "number", "time", "place"]

LEGAL_FORMS = re.compile(
    r"\b(ltd|limited|inc|incorporated|ll[cp]|plc|corp|corporation|co|company|gmbh|ag|kg|[bn]v|sa|sarl|sas|srl"
    r"|spa|ab|oy|pt[ye]|group|holdings)\b"
)
STREET_WORDS = re.compile(
    r"\b(street|st|road|rd|avenue|ave?|lane|ln|drive|dr|boulevard|blvd|court|ct|place|pl|crescent|close|way"
    r"|highway|hwy|terrace|square|flat|apt|suite|unit|rue|via|calle|rua)\b|(strasse|straat)\b"
)
HINTED: dict[Hint, TextKind] = {
    "given_name": "name",
    "surname": "name",
    "company": "company",
    "address": "address",
    "amount": "number",
    "digit_label": "code",
}
# Deduplication's network was trained on kinds that were inferred with these numbers.
MAX_CATEGORIES = 12  # a category is no more varied than so many equally common values, such as the months
MAX_NAME_WORDS = 4  # a title, two given names and a surname
MIN_CODE_DIGITS = 4  # as in the shortest postcodes; shorter whole numbers are usually counts
# Shares of the values that must pass a test. Nearly all dates parse, but only some firms have a legal form.
NEARLY_ALL, MOST, MANY = 0.8, 0.5, 0.25


@cache
def given_names() -> frozenset[str]:
    return frozenset(name for full, _, short in name_triplets() for name in (full, short))


def infer(heading: str, values: Sequence[str]) -> TextKind:
    """The first kind that the values fit. They are in lower case, and none is blank."""
    hint = next((kind for name, kind in HINTED.items() if suggests(heading, name)), None)

    def fits(flags: Iterable[object], share: float) -> bool:
        return sum(map(bool, flags)) > share * len(values)

    are_times = fits((not isnan(days_of(value)) for value in values), NEARLY_ALL)
    if are_times and hint not in ("number", "code", "address"):
        return "time"
    if fits((not isnan(number_of(value)) for value in values), NEARLY_ALL):
        return hint if hint in ("number", "address") else _kind_of_numbers(values, hint == "code")
    if are_times:
        return "time"
    if fits(map(_is_code, values), MOST):
        return "address" if hint == "address" and not fits(("@" in v for v in values), MOST) else "code"
    equal_pairs = sum(count * (count - 1) for count in Counter(values).values())
    if hint != "name" and MAX_CATEGORIES * equal_pairs > len(values) ** 2 > MAX_CATEGORIES**2:
        return "category"
    if fits(map(STREET_WORDS.search, values), MOST):
        return "address"
    if fits(map(LEGAL_FORMS.search, values), MANY):
        return "company"
    words = [re.findall(r"[^\W_]+", value) for value in values]
    if fits((len(each) <= MAX_NAME_WORDS and not given_names().isdisjoint(each) for each in words), MANY):
        return "name"
    # No list holds every culture's names.
    if suggests(heading, "full_name") and fits(
        (len(w) in (2, 3) and w[-1].isalpha() for w in words), NEARLY_ALL
    ):
        return "name"
    return hint if hint in ("name", "company", "address") else "text"


def _kind_of_numbers(values: Sequence[str], is_headed_as_code: bool) -> TextKind:
    """Amounts have decimals or vary in length. Identifiers are long, whole and of one length."""
    lengths = [len(value) for value in values if value.isdecimal()]
    if len(lengths) <= MOST * len(values):
        return "number"
    usual = median_low(lengths)
    are_alike = usual >= MIN_CODE_DIGITS and lengths.count(usual) > MOST * len(lengths)
    return "code" if are_alike or is_headed_as_code else "number"


def _is_code(value: str) -> bool:
    """An email or web address, or a few words that nearly all hold a digit."""
    parts = value.split()
    if len(parts) == 1 and ("@" in value or "www." in value or "://" in value):
        return True
    return len(parts) <= 2 * MAX_NAME_WORDS and 2 * len(re.findall(r"\d\S*", value)) > len(parts)
