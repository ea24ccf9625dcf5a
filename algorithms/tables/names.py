"""Column names: tidied, and matched whatever their case or spacing."""

import unicodedata
from collections.abc import Collection, Iterable

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.tables import limits

# The column that holds records sent as arrays of numbers.
VECTOR = "vector"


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


def folded(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def find(name: str, names: Collection[str]) -> str | None:
    """`name` itself, else the one name that differs from it only in case or spacing."""
    if name in names:
        return name
    wanted = folded(name)
    alike = [candidate for candidate in names if folded(candidate) == wanted]
    return alike[0] if len(alike) == 1 else None


def require(name: str, names: Collection[str], field: str) -> str:
    if (found := find(name, names)) is None:
        raise unknown("column", name, names, field=field)
    return found


def unused(name: str, taken: Collection[str]) -> str:
    """With as many underscores after it as make it new."""
    return unused(f"{name}_", taken) if name in taken else name
