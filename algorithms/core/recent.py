"""Keeps the last few results, for a caller who pages through one cut or goes back and forth between two."""

from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
KEPT = 3


class Recent(Generic[Key, Value]):
    """Threads may share it: the entries are replaced whole, and a race only repeats work."""

    def __init__(self) -> None:
        self._entries: list[tuple[Key, Value]] = []  # the latest first

    def get(self, key: Key, make: Callable[[Key], Value]) -> Value:
        entries = self._entries
        for place, (known, value) in enumerate(entries):
            if known is key or known == key:
                self._entries = [entries[place], *entries[:place], *entries[place + 1 :]]
                return value
        value = make(key)
        self._entries = [(key, value), *self._entries[: KEPT - 1]]
        return value
