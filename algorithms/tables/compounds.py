"""Columns that are parts of one thing, such as the lines of an address, as their headings suggest."""

from typing import Literal

from isopleth.algorithms.tables.headings import Hint, suggests, words

Whole = Literal["address", "name", "money"]
_PARTS: dict[Whole, tuple[Hint, ...]] = {
    "address": ("address", "locality", "region", "latitude", "longitude"),
    "name": ("given_name", "surname"),
    "money": ("money",),
}


def compound(heading: str) -> tuple[Whole, tuple[str, ...]] | None:
    """What a column is part of, and whose: `billing_zip_code` gives ("address", ("billing",))."""
    for whole, hints in _PARTS.items():
        own = [word for word in words(heading) if any(suggests(word, hint) for hint in hints)]
        if own or any(suggests(heading, hint) for hint in hints):
            return whole, tuple(w for w in words(heading) if w not in own and not suggests(w, "part"))
    return None
