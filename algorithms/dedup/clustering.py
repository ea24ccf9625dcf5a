"""Merges scored pairs into entities: the same rule for a whole table and for a part of a feed."""

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.dedup import links
from isopleth.algorithms.dedup.graph import Graph, Pairs
from isopleth.algorithms.dedup.linkage import AverageLinkage
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.priors import MIN_PROBABILITY, NEIGHBOURS
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.scoring import probability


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
    # A record is at least as surely the same as its copy as it is the same as any other.
    probabilities = np.concatenate(
        [best[originals[copies.a]], probability(log_odds[counted])], dtype=np.float32
    )
    pairs = Pairs.joined([copies, pairs[counted]])
    sets = links.unjoined(records, rows, decisions)
    decided = links.join_decided(sets, records, rows, decisions)
    matching = links.join_matching(sets, records, rows, records.keys.matching(rows), pairs)
    sizes = (originals == np.arange(len(rows))).astype(np.int32)
    made, strengths = AverageLinkage(pairs.a, pairs.b, probabilities, sizes, sets, MIN_PROBABILITY).merge()
    merges = Pairs.joined([decided, matching, pairs[made]])
    heights = np.append(np.zeros(len(decided) + len(matching)), 1 - strengths.astype(float))
    return tree_of(Edges(merges.a, merges.b, heights), len(rows))


def _chained_copies(records: Records, rows: np.ndarray, apart: np.ndarray) -> Pairs:
    """Pairs that chain each record's copies together, as places among `rows`.

    A decision may take a copy out of the chain. Such copies come last, and are linked to several before them.
    """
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


def tree_of(edges: Edges, records: int) -> MergeTree:
    return MergeTree.from_edges(edges, np.ones(records, np.int32), np.zeros(records))
