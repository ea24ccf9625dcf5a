"""Column names: tidied, matched whatever their case, and read for what they say of the values."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.tables import limits
from isopleth.algorithms.tables.spelling import find as find
from isopleth.algorithms.tables.spelling import folded as folded

# The column that holds records sent as arrays of numbers.
VECTOR = "vector"

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#")
_CODE = re.compile(
    r"id|key|zip|postal|plz|cep|no|nr|#|ref|sku|ssn|isbn|ean|upc|tel|fax|mobile|house|flat|apt|unit|account"
    r"|(zip|post|postal|bar)?code|(tele)?phone|(house|street|phone)?number|\w*nummer"
)
_DATE = re.compile(r"date|datum|datetime|dob|birthday|birthdate", re.IGNORECASE)
_BIRTH = re.compile(r"dob|born|birth\w*|geburts\w*", re.IGNORECASE)
_PLACE = re.compile(r"country|continent|region|iso|cc|land|pays|pais|nation|market", re.IGNORECASE)


def tidy_names(given: Iterable[str]) -> list[str]:
    """The names without padding. A blank one is named by its position, from 0."""
    names: dict[str, None] = {}
    for position, written in enumerate(given):
        limits.check(len(written), limits.MAX_NAME_BYTES, "characters in a column's name")
        name = " ".join(unicodedata.normalize("NFC", written).split()) or unnamed(position)
        if name in names:
            raise InputError(
                f"Two columns are named {name!r}. Rename one, or pass header= with the row that names them.",
                field=name,
            )
        names[name] = None
    return list(names)


def unnamed(position: int) -> str:
    return f"x{position}"


def require(name: str, names: Collection[str], field: str) -> str:
    if (found := find(name, names)) is None:
        raise unknown("column", name, names, field=field)
    return found


@lru_cache(maxsize=1024)
def names_a_code(name: str) -> bool:
    """True for `zip`, `customerId` or `street_number`, whose digits label rather than measure."""
    words = _WORDS.findall(name)
    return bool(words and _CODE.fullmatch(words[-1].lower()))


def names_a_place(name: str) -> bool:
    return any(_PLACE.fullmatch(word) for word in _WORDS.findall(name))


def names_a_birth(name: str) -> bool:
    return any(_BIRTH.fullmatch(word) for word in _WORDS.findall(name))


def names_a_date(name: str) -> bool:
    return any(_DATE.fullmatch(word) for word in _WORDS.findall(name))
