"""Which entity each row is in, and how entity ids last when rows are grouped afresh."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.chains import chain, chained_rows
from isopleth.algorithms.dedup.values import with_room

NONE = 0


class Entities:
    """Ids count from 1. An entity's rows are chained, so that its members are found without a scan."""

    def __init__(self) -> None:
        self.of_row = np.zeros(1, np.int64)
        self._first, self._next = np.zeros(1, np.int32), np.zeros(1, np.int32)

    def of(self, rows: np.ndarray) -> np.ndarray:
        self.of_row = with_room(self.of_row, rows.max(initial=0) + 1)
        return self.of_row[rows]

    def members(self, entities: np.ndarray) -> np.ndarray:
        """The rows of these entities, sorted."""
        firsts = _distinct(self._first[entities[entities < len(self._first)]])
        return np.sort(chained_rows(firsts, self._next))

    def assign(self, rows: np.ndarray, entities: np.ndarray) -> None:
        """`NONE` takes a row out."""
        touched = np.concatenate([self.of(rows), entities])
        chained = _distinct(np.append(self.members(touched), rows).astype(np.int32))
        self.of_row[rows] = entities
        self._first = with_room(self._first, touched.max(initial=0) + 1)
        self._next = with_room(self._next, len(self.of_row))
        self._first[touched] = 0
        chain(chained[self.of_row[chained] != NONE], self.of_row, self._first, self._next)


def _distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique` hashes, which takes many times as long."""
    values, is_first = np.sort(values), np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]


@dataclass(frozen=True)
class Naming:
    entities: np.ndarray  # of each row
    successors: dict[int, int]  # of each id that is retired
    last_id: int


def name_groups(groups: np.ndarray, before: np.ndarray, last_id: int) -> Naming:
    """An id follows most of its rows. Where ids meet, the one with most rows lasts, then the oldest."""
    names, groups = np.unique(groups, return_inverse=True)
    overlaps, sizes = np.unique((before * len(names) + groups)[before != NONE], return_counts=True)
    ids, homes = np.divmod(overlaps[np.argsort(-sizes, kind="stable")], max(len(names), 1))
    named = np.zeros(len(names), np.int64)
    open_claims = np.arange(len(ids))
    while len(open_claims):
        claims = _firsts(_firsts(open_claims, ids), homes)
        named[homes[claims]] = ids[claims]
        is_free = (named[homes[open_claims]] == NONE) & ~np.isin(ids[open_claims], ids[claims])
        open_claims = open_claims[is_free]
    retired = _firsts(np.flatnonzero(~np.isin(ids, named)), ids)
    successors = dict(zip(ids[retired].tolist(), named[homes[retired]].tolist(), strict=True))
    new = np.flatnonzero(named == NONE)
    named[new] = last_id + 1 + np.arange(len(new))
    return Naming(named[groups], successors, last_id + len(new))


def _firsts(places: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The first of the places with each key, in their order."""
    return places[np.sort(np.unique(keys[places], return_index=True)[1])]
