"""Must-links and cannot-links: what decisions, rules and sources demand of the entities of some rows."""

from dataclasses import dataclass, field

import numpy as np

from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.constraints import ConstrainedSets, Rank
from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.graph import NO_PAIRS, Pairs
from isopleth.algorithms.dedup.records import Records


@dataclass(frozen=True)
class Decisions:
    """Pairs of rows, as (pairs, 2) arrays, that people have judged."""

    together: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))
    apart: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))

    def __len__(self) -> int:
        return len(self.together) + len(self.apart)

    def equals(self, other: "Decisions") -> bool:
        return np.array_equal(self.together, other.together) and np.array_equal(self.apart, other.apart)

    def labelled(self) -> tuple[Pairs, np.ndarray]:
        """All the pairs, and whether each is the same."""
        pairs = Pairs.of(np.concatenate([self.together, self.apart]))
        return pairs, np.arange(len(self)) < len(self.together)

    def contradictions(self) -> np.ndarray:
        """The pairs that are to be apart, and that those which are to be together connect."""
        rows = np.union1d(self.together, self.apart)
        sets = ConstrainedSets(self.apart[:0], np.full(len(rows), -1), np.zeros((len(rows), 0)))
        together = Pairs.of(rows.searchsorted(self.together))
        sets.join(together.a, together.b, Rank.DECIDED)
        a, b = sets.roots()[rows.searchsorted(self.apart)].T
        return self.apart[a == b]


def within(records: Records, rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Those pairs that have both of their rows among `rows`, as places there."""
    places = records.places(rows, pairs)
    return places[(places >= 0).all(axis=1)]


def unjoined(records: Records, rows: np.ndarray, decisions: Decisions) -> ConstrainedSets:
    """A set for each of the rows, whose points are places among them."""
    apart = within(records, rows, decisions.apart)
    return ConstrainedSets(apart, records.values.source_codes[rows], records.keys.agreeing(rows))


def join_decided(sets: ConstrainedSets, records: Records, rows: np.ndarray, decisions: Decisions) -> Pairs:
    """Joins the rows that were decided to be the same, and returns the pairs of places that did."""
    if not len(decisions.together):
        return NO_PAIRS
    together = Pairs.of(within(records, rows, decisions.together))
    return together[sets.join(together.a, together.b, Rank.DECIDED)]


def join_matching(
    sets: ConstrainedSets, records: Records, rows: np.ndarray, keys: np.ndarray, likeliest: Pairs = NO_PAIRS
) -> Pairs:
    """Joins the rows that have equal `keys` in one column, and returns the pairs of places that did.

    Where two holders of a key conflict, a third goes with the one that comes first in `likeliest`.
    """
    links = [NO_PAIRS]
    for column in keys.T:
        equal = likeliest[(column[likeliest.a] == column[likeliest.b]) & (column[likeliest.a] != 0)]
        links.append(equal[sets.join(equal.a, equal.b, Rank.MATCHED)])
        holders = records.places(rows, records.in_content_order(rows[column != 0]))
        holders = holders[np.lexsort((*records.keys.agreeing(rows[holders]).T, column[holders]))]
        partners = sets.join_equal(holders, column[holders])
        links.append(Pairs(partners, holders)[partners >= 0])
    return Pairs.joined(links)


class PairConstraints:
    """What decisions, rules and sources say of pairs, given the entities that their rows are in now."""

    def __init__(self, records: Records, decisions: Decisions, entities: Entities, pairs: Pairs) -> None:
        ends = np.stack([pairs.a, pairs.b])
        self._records, self._decisions = records, decisions
        self._rows = rows = np.union1d(entities.members(entities.of(ends)), ends).astype(np.int32)
        self._a, self._b = records.places(rows, ends)
        # A record that is only looked up is in no entity.
        self._entities = np.where(entities.of(rows) == NONE, -1 - rows, entities.of(rows)).astype(np.uint64)

    def may_join(self, rank: Rank) -> np.ndarray:
        """Whether each pair is in two entities that a link of this rank could join."""
        sets = unjoined(self._records, self._rows, self._decisions)
        _, firsts, groups = np.unique(self._entities, return_index=True, return_inverse=True)
        sets.join(firsts[groups].astype(np.int32), np.arange(len(groups), dtype=np.int32), Rank.DECIDED)
        return sets.are_open(self._a, self._b, rank)

    def may_part(self) -> np.ndarray:
        """Whether each pair is in one entity, and no chain of decisions and rules holds it there."""
        records, rows = self._records, self._rows
        sets, keys = unjoined(records, rows, self._decisions), records.keys.matching(rows)
        join_decided(sets, records, rows, self._decisions)
        join_matching(sets, records, rows, (keys != 0) * texts.combined(keys, self._entities[:, None, None]))
        roots = sets.roots()
        return (self._entities[self._a] == self._entities[self._b]) & (roots[self._a] != roots[self._b])
