"""Keeps the last few results, for a caller who pages through one cut or goes back and forth between two."""

from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
KEPT = 3


class Recent(Generic[Key, Value]):
    """Threads may share it: the entries are replaced whole, and a race only repeats work."""

    def __init__(self) -> None:
        self._entries: dict[Key, Value] = {}  # the latest last

    def get(self, key: Key, make: Callable[[Key], Value]) -> Value:
        known = self._entries
        value = known[key] if key in known else make(key)
        others = [entry for entry in self._entries.items() if entry[0] != key]
        self._entries = dict([*others[1 - KEPT :], (key, value)])
        return value
