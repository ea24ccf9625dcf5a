"""Scores pairs and merges them into entities: the one rule for a whole table and for a corner of a feed."""

from dataclasses import dataclass, field

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup.comparison import RecordComparer
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.merger import ClusterMerger
from isopleth.algorithms.dedup.pairs import HOPELESS, PAIRS_PER_CHUNK, Pairs, one_to_one_penalty, probability
from isopleth.algorithms.dedup.weights import Weights

MIN_PROBABILITY = 0.05
WORTH_SPLITTING, SHARES = 20_000, 16  # rows, and into how many parts
# Log-odds. The surest merges come first, and the rest are judged again as their clusters grow.
BARS = (20, 12, 7, 4, 2, 1, 0, 0, -1, -2, np.log(MIN_PROBABILITY / (1 - MIN_PROBABILITY)))


@dataclass(frozen=True)
class Decisions:
    """Pairs of rows, as (pairs, 2) arrays, that people have judged."""

    together: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))
    apart: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))

    def within(self, rows: np.ndarray) -> "Decisions":
        both = self.together, self.apart
        return Decisions(
            *(pairs[np.isin(pairs, rows).all(axis=1)] if len(pairs) else pairs for pairs in both)
        )


@dataclass(frozen=True)
class Scored:
    pairs: Pairs
    log_odds: np.ndarray  # after the one-to-one penalty
    one_to_one_penalty: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Scored":
        return Scored(self.pairs[chosen], self.log_odds[chosen], self.one_to_one_penalty[chosen])


def log_odds(index: InvertedIndex, weights: Weights, pairs: Pairs, progress: Progress) -> np.ndarray:
    scale = weights.scale(index.size)

    def weigh(span: tuple[int, int]) -> np.ndarray:
        chunk = pairs[slice(*span)]
        return scale.log_odds(RecordComparer(index, weights.placeholders).outcomes(chunk.a, chunk.b))

    return np.concatenate(progress.map(weigh, spans(len(pairs), PAIRS_PER_CHUNK) or [(0, 0)]))


def score(index: InvertedIndex, weights: Weights, pairs: Pairs, progress: Progress) -> Scored:
    """Those of the distinct `pairs` that are not hopeless."""
    alone = log_odds(index, weights, pairs, progress) + weights.pairing
    lost = one_to_one_penalty(index.values, pairs, alone)
    return Scored(pairs, alone - lost, lost)[alone - lost > HOPELESS]


def _points(rows: np.ndarray, some: np.ndarray) -> np.ndarray:
    return some if len(rows) and rows[-1] == len(rows) - 1 else rows.searchsorted(some).astype(np.int32)


def clusters(index: InvertedIndex, weights: Weights, rows: np.ndarray, decisions: Decisions) -> ClusterMerger:
    """The sorted `rows`, merged only as was decided."""
    scale, comparer = weights.scale(index.size), RecordComparer(index, weights.placeholders)
    by_singles = (-weights.crowding, weights.joining, weights.pairing)
    made = ClusterMerger(comparer, scale, by_singles, rows, _points(rows, decisions.apart))
    made.force(np.ascontiguousarray(_points(rows, decisions.together)))
    return made


def merge(
    index: InvertedIndex,
    weights: Weights,
    rows: np.ndarray,
    scored: Scored,
    decisions: Decisions,
    progress: Progress,
) -> MergeTree:
    """The tree over `rows`, which are sorted and hold every pair's ends. A height is 1 - probability."""
    if len(rows) < WORTH_SPLITTING:
        return tree_of(_merges(index, weights, rows, scored, decisions), len(rows))
    # Rows that no chain of pairs connects cannot affect each other, so threads can share them out.
    links = np.concatenate([np.column_stack([scored.pairs.a, scored.pairs.b]), decisions.together])
    shares = clusters(index, weights, rows, Decisions(links)).founders() % SHARES
    share_of_pair = shares[_points(rows, scored.pairs.a)]

    def merge_share(share: int) -> tuple[np.ndarray, ...]:
        points = np.flatnonzero(shares == share)
        own = rows[points]
        edges = _merges(index, weights, own, scored[share_of_pair == share], decisions.within(own))
        return points[edges.a], points[edges.b], edges.weights

    found = progress.map(merge_share, range(SHARES))
    return tree_of(Edges(*map(np.concatenate, zip(*found, strict=True))), len(rows))


def _merges(
    index: InvertedIndex, weights: Weights, rows: np.ndarray, scored: Scored, decisions: Decisions
) -> Edges:
    merging = clusters(index, weights, rows, decisions)
    scored = scored[np.argsort(scored.pairs.hashes(index.values), kind="stable")]
    a, b, current = _points(rows, scored.pairs.a), _points(rows, scored.pairs.b), scored.log_odds
    judged_size = np.full(len(a), 2, np.int32)
    waiting = np.arange(len(a))
    for bar in BARS:
        waiting = waiting[current[waiting] > HOPELESS]
        if not len(waiting):
            break
        due = waiting[current[waiting] >= bar] if bar > 2 else waiting
        surest_first = due[np.argsort(-current[due], kind="stable")]
        merging.sweep(surest_first, a, b, scored.one_to_one_penalty, current, judged_size, bar)
    first, second, strength = merging.merges()
    return Edges(first, second, probability(-strength))


def tree_of(edges: Edges, records: int) -> MergeTree:
    return MergeTree.from_edges(edges, np.ones(records, np.int32), np.zeros(records))
