"""The name of a column, whatever its case or spacing."""

from collections.abc import Collection


def folded(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def find(name: str, names: Collection[str]) -> str | None:
    """`name` itself, else the one name that differs from it only in case or spacing."""
    if name in names:
        return name
    wanted = folded(name)
    alike = [candidate for candidate in names if folded(candidate) == wanted]
    return alike[0] if len(alike) == 1 else None
