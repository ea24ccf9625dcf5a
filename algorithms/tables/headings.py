"""What a column's heading hints about its values. Every word that the product looks for is in `_PATTERNS`."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal

Hint = Literal[
    "key", "row_label", "code", "digit_label", "date", "birth", "event_time", "epoch", "calendar", "counter",
    "region", "latitude", "longitude", "given_name", "surname", "full_name",
    "company", "address", "contact", "amount", "locality", "money", "part", "currency", "electronic",
    "usual",
]  # fmt: skip


def words(heading: str) -> list[str]:
    """In lower case, from snake case, camel case or prose. A run of digits is a word, and so is `#`."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|#", heading)]


def _last_word(heading: str) -> list[str]:
    return [word for word in words(heading) if word != "#"][-1:]


def _last_before_digits(heading: str) -> list[str]:
    return [word for word in words(heading) if not word.isdigit()][-1:]


def _phrase(heading: str) -> list[str]:
    return [" ".join(words(heading))]


def _whole(heading: str) -> list[str]:
    return [heading]


# For each hint, the parts of a heading to look at, and the pattern that one of them must match.
_PATTERNS: dict[Hint, tuple[Callable[[str], list[str]], str]] = {
    # Identifies its record, if the values are unique. The second is pandas' name for a saved index.
    "key": (_last_word, "id|uuid|guid|key|index|unnamed"),
    "row_label": (_whole, "Unnamed:.*"),
    # Whole numbers that have no order.
    "code": (_last_word, "id|code|zip|zipcode|postcode"),
    # Digits that may be a label, so a word among them is no mistake. Unlike a code, `flat` may be ordered.
    "digit_label": (
        _last_before_digits,
        r"id|key|zip|postal|plz|cep|no|nr|#|ref|sku|ssn|isbn|ean|upc|tel|fax|mobile|house|flat|apt|unit|account"
        r"|(zip|post|postal|bar)?code|(tele)?phone|(house|street|phone)?number|\w*nummer",
    ),
    # Numbers that may be a spreadsheet's days.
    "date": (words, "date|datum|datetime|dob|birthday|birthdate"),
    # Dates that lie in the past, which settles a year of two digits.
    "birth": (words, r"dob|born|birth\w*|geburts\w*"),
    # When a monitor's record was measured, and a running count that it watches by its rate.
    "event_time": (_whole, "(?i)time|@?timestamp|ts|datetime|date"),
    "counter": (_whole, ".*_total"),
    # Numbers that may count from 1970.
    "epoch": (words, "time|timestamp|ts|datetime|date|epoch|unix|unixtime|utc|at|created|updated|modified"),
    # A part of the date, which moves on though it was the same throughout a table.
    "calendar": (_whole, "(?i)year|quarter|month|week|(week)?day|day.?of.?(week|month|year)|date|dt|hour"),
    # Text in which `NA` is Namibia or North America.
    "region": (words, "country|continent|region|iso|cc|land|pays|pais|nation|market"),
    "latitude": (words, "lat|latitude"),
    "longitude": (words, "lon|lng|long|longitude"),
    # Parts of a person's name, and the whole.
    "given_name": (
        _phrase,
        r".*\b((first|given|middle|fore|nick|f) ?names?|first|given|initials?|vorname|prenom)",
    ),
    "surname": (_phrase, r".*\b((last|family|maiden|sur|l) ?name|last|nachname)"),
    "full_name": (_whole, "(?i)((full|customer|client|person|patient|member|employee).?)?name"),
    "company": (
        _phrase,
        r".*\b(company|firm|business|organi[sz]ation|vendor|supplier|employer|manufacturer)( name)?",
    ),
    "address": (words, "address|addr|street|flat|apartment|house"),
    # A way to reach someone, which a household or an office may share.
    "contact": (words, "e?mail|(tele)?phone|tel|mobile|cell|fax|website|url"),
    "amount": (words, "amount|price|cost|total|value|balance|weight|height|length|duration|quantity|age"),
    # With `address` and `region`, the parts of an address; a sum and its currency; words for a part.
    "locality": (
        words,
        r"city|town|suburb|village|district|county|state|province|postal|plz|(zip|post|postal)(code)?"
        r"|(house|street)(number|no)|building|apt|suite|strasse|ort",
    ),
    "money": (words, "amount|price|currency|ccy"),
    "currency": (words, "currency|ccy"),
    "part": (words, r"\d+|#|code|line|name|number|num|no|nr|middle|family|f|l"),
    # An address that is no place.
    "electronic": (words, "e?mail|ip|ipv|mac|web|wallet"),
    # Far more often a column's name than one of its values.
    "usual": (
        _phrase,
        r"(\w+ ){0,2}((first|last|full|sur|user|file|host)?name|text|title|description|id)s?"
        r"|(x|col(umn)?|field|address)( \d+)?"
        r"|(summary|label|message|comment|content|keyword|query|value|type|category|status|code|url|email|body"
        r"|line|log|note|review|question|answer|sentence|subject|topic|term|word|tag|item|product|brand|model"
        r"|company|customer|vendor|supplier|merchant|person|user|author|city|town|street|state|country|place"
        r"|location|path|source|kind|class|group|colou?r|data|string)s?",
    ),
}


@lru_cache(maxsize=4096)
def suggests(heading: str, hint: Hint) -> bool:
    parts, pattern = _PATTERNS[hint]
    return any(re.fullmatch(pattern, part) for part in parts(heading))


def coordinate(heading: str) -> tuple[Hint, tuple[str, ...]] | None:
    """The axis that a heading names, and its other words: `pickup_lng` gives ("longitude", ("pickup",))."""
    both: tuple[Hint, ...] = ("latitude", "longitude")
    axes = [(axis, word) for word in words(heading) for axis in both if suggests(word, axis)]
    if len(axes) != 1:
        return None
    axis, named = axes[0]
    return axis, tuple(word for word in words(heading) if word not in (named, "#"))


def coordinate_pairs(headings: Iterable[str]) -> list[list[str]]:
    """Each latitude with the longitude whose other words are the same."""
    found = {axis: heading for heading in headings if (axis := coordinate(heading))}
    return [
        [heading, found["longitude", rest]]
        for (axis, rest), heading in found.items()
        if axis == "latitude" and ("longitude", rest) in found
    ]
