"""Columns that are parts of one thing, such as the lines of an address, as their headings suggest."""

from collections.abc import Sequence
from typing import Literal

from isopleth.algorithms.tables.headings import Hint, suggests, words

Whole = Literal["address", "name", "money"]
Compound = tuple[Whole, tuple[str, ...]]
_PARTS: dict[Whole, tuple[Hint, ...]] = {
    "address": ("address", "locality", "region", "latitude", "longitude"),
    "name": ("given_name", "surname"),
    "money": ("money",),
}


def compounds(headings: Sequence[str]) -> dict[str, Compound | None]:
    """What each column is part of, if anything.

    A bare `city` goes with `mailing_address` if that is the only street, and a bare `currency` with any sum.
    """
    found = {heading: _compound(heading) for heading in headings}
    streets = {
        found[each] for each in headings if suggests(each, "address") and not suggests(each, "electronic")
    }
    bare: dict[Compound | None, Compound | None] = {}
    if len(streets) == 1:
        bare[streets.pop()] = ("address", ())
    if any(suggests(each, "currency") and found[each] == ("money", ()) for each in headings):
        priced = {found[each] for each in headings if suggests(each, "currency")}
        bare |= {each: ("money", ()) for each in set(found.values()) - priced if each and each[0] == "money"}
    return {heading: bare.get(each, each) for heading, each in found.items()}


def _compound(heading: str) -> Compound | None:
    """What a column is part of, and whose: `billing_zip_code` gives ("address", ("billing",))."""
    for whole, hints in _PARTS.items():
        own = [word for word in words(heading) if any(suggests(word, hint) for hint in hints)]
        if own or any(suggests(heading, hint) for hint in hints):
            return whole, tuple(w for w in words(heading) if w not in own and not suggests(w, "part"))
    return None
