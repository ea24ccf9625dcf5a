"""`match_on` and `must_agree`, and the keys by which records are equal under them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.values import with_room

MAX_RULES = 20
# New rows' keys are scanned. All are sorted again once those pass this number, and a sixteenth of the rows.
MIN_UNSORTED = 4096


@dataclass(frozen=True)
class Rules:
    match_on: tuple[tuple[str, ...], ...] = ()
    must_agree: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls, match_on: Sequence[Any] | None, must_agree: Sequence[Any] | None, path: str = ""
    ) -> "Rules":
        """From a caller's settings. `path` prefixes the field in errors."""
        for place, names in enumerate(match_on or ()):
            if not (names and _are_names(names)):
                detail = 'Each rule is a list of columns, as in [["tax_id"], ["email", "dob"]].'
                raise InputError(detail, field=f"{path}match_on[{place}]")
        if not _are_names(must_agree or ()):
            raise InputError('must_agree is a list of columns, such as ["dob"].', field=f"{path}must_agree")
        for name, listed in (("match_on", match_on), ("must_agree", must_agree)):
            if len(listed or ()) > MAX_RULES:
                raise InputError(f"{name} takes {MAX_RULES} entries at most.", field=path + name)
        return cls(_distinct([_distinct(names) for names in match_on or ()]), _distinct(must_agree or ()))

    def renamed(self, column: Callable[[str, str], str]) -> "Rules":
        """`column` takes a name and the setting that has it."""
        match_on = [[column(name, "match_on") for name in names] for names in self.match_on]
        return self.parse(match_on, [column(name, "must_agree") for name in self.must_agree])

    def check(self, roles: Sequence[str | None], path: str = "") -> None:
        for name in set(roles).intersection(self.columns):
            setting = "must_agree" if name in self.must_agree else "match_on"
            raise InputError(f"{name!r:.80} has another role, and cannot be in a rule.", field=path + setting)

    def shown(self) -> dict[str, Any]:
        """As a caller writes them."""
        return {
            "match_on": list(map(list, self.match_on)) or None,
            "must_agree": list(self.must_agree) or None,
        }

    @property
    def columns(self) -> tuple[str, ...]:
        return _distinct([*(name for names in self.match_on for name in names), *self.must_agree])


NO_RULES = Rules()


def _are_names(names: object) -> bool:
    return isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)


def _distinct(items: Sequence[Any]) -> tuple:
    return tuple(dict.fromkeys(items))


class RuleKeys:
    """For each row, a hash for each rule: 0 where a value is blank."""

    def __init__(self, rules: Rules, fields: Sequence[Field]) -> None:
        self.rules, self._fields = rules, fields
        self._width = len(rules.match_on) + len(rules.must_agree)
        self._keys, self._size = np.zeros(1, np.uint64), 0
        # The keys of the first rows in order, with their rows.
        self._sorted_size, self._sorted = 0, (self._keys[:0], np.zeros(0, np.int32))

    def matching(self, rows: np.ndarray) -> np.ndarray:
        """A column for each list of `match_on`. No two lists share a key."""
        return self._by_row()[rows, : len(self.rules.match_on)]

    def agreeing(self, rows: np.ndarray) -> np.ndarray:
        """A column for each field of `must_agree`."""
        return self._by_row()[rows, len(self.rules.match_on) :]

    def _by_row(self) -> np.ndarray:
        return self._keys[: self._size * self._width].reshape(self._size, self._width)

    def of(self, records: pa.Table) -> np.ndarray:
        """A row of keys for each record."""
        of_column = {name: exact_keys(records, name, self._fields) for name in self.rules.columns}
        keys = []
        for number, names in enumerate(self.rules.match_on):
            parts = np.column_stack([of_column[name] for name in names])
            keys.append(texts.combined(np.full(len(records), number, np.uint64), parts) * parts.all(axis=1))
        keys += map(of_column.__getitem__, self.rules.must_agree)
        return np.array(keys, np.uint64).reshape(self._width, len(records)).T

    def append(self, keys: np.ndarray) -> None:
        first, self._size = self._size, self._size + len(keys)
        self._keys = with_room(self._keys, self._size * self._width)
        self._by_row()[first:] = keys

    def truncate(self, size: int) -> None:
        self._size = size

    def clear(self, rows: np.ndarray) -> None:
        self._by_row()[rows] = 0

    def holders(self, keys: np.ndarray, size: int) -> np.ndarray:
        """Those of the first `size` rows that have one of these keys of `match_on`, sorted."""
        if not len(keys := np.unique(keys[keys != 0])):
            return np.zeros(0, np.int32)
        if size - self._sorted_size > max(MIN_UNSORTED, size // 16):
            held = self.matching(np.arange(size))
            rows, order = np.nonzero(held)[0].astype(np.int32), np.argsort(held[held != 0])
            self._sorted_size, self._sorted = size, (held[held != 0][order], rows[order])
        known, rows = self._sorted
        starts = known.searchsorted(keys)
        counts = known.searchsorted(keys, "right") - starts
        listed = rows[np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)]
        rows = np.append(np.unique(listed), np.arange(self._sorted_size, size, dtype=np.int32))
        return rows[np.isin(self.matching(rows), keys).any(axis=1)]


def exact_keys(records: pa.Table, name: str, fields: Sequence[Field]) -> np.ndarray:
    """A hash of each value, or 0 for a blank. It is read as a code, unless it is compared as a number."""
    field = next((each for each in fields if name in each.columns), Field((name,)))
    is_number = field.kind in ("number", "place")
    return texts.exact_hashes(texts.column(records, name), is_number=is_number, month_first=field.month_first)
