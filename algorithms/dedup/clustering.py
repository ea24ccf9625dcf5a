"""Merges scored pairs into entities: the one rule for a whole table and for a corner of a feed."""

from dataclasses import dataclass, field

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.dedup.graph import NEIGHBOURS, Graph, Pairs
from isopleth.algorithms.dedup.linkage import AverageLinkage
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.scoring import probability

MIN_PROBABILITY = 0.05


@dataclass(frozen=True)
class Decisions:
    """Pairs of rows, as (pairs, 2) arrays, that people have judged."""

    together: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))
    apart: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))

    def contradictions(self) -> np.ndarray:
        """The pairs that are to be apart, and that those which are to be together connect."""
        rows = np.union1d(self.together, self.apart)
        first, second = rows.searchsorted(self.together).T.astype(np.int32, order="C")
        groups = tree_of(Edges(first, second, np.zeros(len(first))), len(rows)).components(1)
        a, b = groups[rows.searchsorted(self.apart)].T
        return self.apart[a == b]


def merge(graph: Graph, log_odds: np.ndarray, rows: np.ndarray, decisions: Decisions) -> MergeTree:
    """The tree over `rows`, which are the graph's with their copies. A height is 1 - probability."""
    records = graph.records
    a, b = records.places(rows, np.stack([graph.pairs.a, graph.pairs.b]))
    allowed = np.flatnonzero(graph.may_match(graph.pairs) & (b >= 0))
    pairs, log_odds = Pairs(a, b)[allowed], log_odds[allowed]
    best = np.full(len(rows), -np.inf, np.float32)
    np.maximum.at(best, pairs.a, log_odds)
    np.maximum.at(best, pairs.b, log_odds)
    best = probability(best)
    # A pair counts only between clusters that can merge at all.
    counted = np.flatnonzero(
        (np.minimum(best[pairs.a], best[pairs.b]) >= MIN_PROBABILITY) & (pairs.a != pairs.b)
    )
    counted = counted[np.argsort(-log_odds[counted], kind="stable")]
    originals = records.places(rows, records.originals(rows))
    copies = _chained_copies(records, rows, decisions.apart)
    together, apart = (_within(records, rows, each) for each in (decisions.together, decisions.apart))
    # A record is at least as surely the same as its copy as it is the same as any other.
    ranked = [(apart, -np.inf), (together, np.inf), (copies, best[originals[copies.a]])]
    ranked.append((pairs[counted], probability(log_odds[counted])))
    a, b = (np.concatenate(ends) for ends in zip(*((some.a, some.b) for some, _ in ranked), strict=True))
    chances = np.concatenate(
        [np.broadcast_to(chance, len(some)) for some, chance in ranked], dtype=np.float32
    )
    sizes = (originals == np.arange(len(rows))).astype(np.int32)
    made, strengths = AverageLinkage(
        a, b, chances, sizes, records.values.source_codes[rows], MIN_PROBABILITY
    ).merge()
    return tree_of(Edges(a[made], b[made], 1 - strengths.astype(float)), len(rows))


def _chained_copies(records: Records, rows: np.ndarray, apart: np.ndarray) -> Pairs:
    """Places among `rows`. Copies that a decision may take away come last, and have several links each."""
    equal = records.in_content_order(rows[records.copy_counts[records.originals(rows)] > 0])
    if not len(equal):
        return Pairs(equal, equal)
    groups, is_decided = (
        np.diff(records.originals(equal), prepend=-1).astype(bool).cumsum(),
        np.isin(equal, apart),
    )
    order = np.lexsort((is_decided, groups))
    places, decided = records.places(rows, equal[order]), np.flatnonzero(is_decided[order])
    steps = np.arange(2, NEIGHBOURS + 1)
    later = np.append(np.arange(len(equal)), decided.repeat(len(steps)))
    earlier = np.append(np.arange(len(equal)) - 1, decided[:, None] - steps)
    return Pairs(places[earlier.clip(0)], places[later])[
        (earlier >= 0) & (groups[earlier.clip(0)] == groups[later])
    ]


def _within(records: Records, rows: np.ndarray, pairs: np.ndarray) -> Pairs:
    a, b = records.places(rows, pairs).T
    return Pairs(a, b)[(a >= 0) & (b >= 0)]


def tree_of(edges: Edges, records: int) -> MergeTree:
    return MergeTree.from_edges(edges, np.ones(records, np.int32), np.zeros(records))
