"""Approximate neighbours under any distance, in close to linear time, and a spanning forest from them.

Each round orders the points by a random tree of pivots, so that neighbours in the order are near each other.
A point is compared with those around it, and then searches the graph of the round before, as in NN-descent
(Dong, Charikar and Li, 2011). Rounds end when a sample's lists agree with the exact search.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.index import LANES
from isopleth.algorithms.neighbors.planner import PRUNING_WIDTH, Plan, name_index
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.simd.graph_search import Graph, nearest_pivots
from isopleth.algorithms.neighbors.simd.nearest import NearestSearch
from isopleth.algorithms.neighbors.simd.pairwise import fill_pairs
from isopleth.algorithms.neighbors.space import Space

SPARE_NEIGHBOURS = 8
MIN_LIST_SIZE = 18
# Links per point. A few suffice for most data, and later rounds follow more.
FIRST_DEGREE, DEGREE = 7, 14
WINDOW = 96
# With fewer points than this per listed neighbour, the exact search is as quick.
POINTS_PER_NEIGHBOUR = 800
SAMPLE = 400
TARGET_RECALL = 0.96
MIN_GAIN = 0.002
# The first rounds only compare points that are near in the order: the graph does not yet lead anywhere new.
UNLINKED_ROUNDS = 7
MAX_ROUNDS = 16
POINTS_PER_PIVOT = 8
MAX_LEVELS = 12
CHUNK = 64 * LANES
BRIDGE_POINTS = 2000
WALK_STEPS = 8
FOREST_NEIGHBOURS = 12


class ApproximateSpace(Space):
    """Only the neighbours of the space's own points, and their forest, are approximate.

    `recall` is the share of a sample's true neighbours that were found; an equally near point counts too.
    """

    recall = 1.0
    _graph: Graph | None = None

    def plan(self, max_distance: float = math.inf) -> Plan:
        if self._graph is None:
            exact = super().plan(max_distance)
            return replace(exact, reason=f"{exact.reason} The exact search is quick enough here.", recall=1.0)
        reason = f"Approximate neighbours were asked for; recall is measured on {SAMPLE} records."
        return Plan("neighbour_graph", reason, recall=self.recall)

    def nearest(
        self, k: int, progress: Progress, max_distance: float = math.inf, queries: Points | None = None
    ) -> Neighbours:
        list_size = max(k + SPARE_NEIGHBOURS, MIN_LIST_SIZE)
        if queries is not None or (self._graph is None and self._exact_is_quick(list_size, max_distance)):
            return super().nearest(k, progress, max_distance, queries)
        if self._graph is None or self._graph.indices.shape[1] < k:
            self._graph = self._grow(k, list_size, max_distance, progress)
        limit = self.index.surrogate.cutoff(max_distance)
        search = NearestSearch(self.index, self.index.own, None, k, k, limit)
        listed = self._graph.surrogates[:, :k]
        search.surrogates[:] = np.where(listed < limit, listed, math.inf)
        search.indices[:] = np.where(search.surrogates < limit, self._graph.indices[:, :k], -1)
        last = (self.counts[search.indices].cumsum(axis=1) < k).sum(axis=1)
        search.cores[:] = search.surrogates[np.arange(self.size), last]
        return Neighbours(k, search, self.index.surrogate)

    def spanning_forest(
        self, neighbours: Neighbours, progress: Progress, max_distance: float = math.inf
    ) -> Edges:
        if self._graph is None:
            return super().spanning_forest(neighbours, progress, max_distance)
        cores, width = neighbours.core_distances, max(neighbours.k, FOREST_NEIGHBOURS)
        lists = self._graph.indices[:, 1:width]
        listed = lists >= 0
        a, b = np.repeat(np.arange(self.size, dtype=np.int32), listed.sum(axis=1)), lists[listed]
        distances = self.index.surrogate.to_distances(self._graph.surrogates[:, 1:width][listed])
        # Groups that lie apart list only their own members, so the graph has no edge between them.
        unweighted = MergeTree.from_edges(Edges(a, b, distances), self.counts, np.zeros(self.size))
        groups = unweighted.components(math.inf)
        bridges = self._bridges(np.where(np.isfinite(cores), groups, -1), self._graph.indices, progress)
        a, b, distances = Edges.concatenate([(a, b, distances), bridges])
        weights = np.maximum(distances, np.maximum(cores[a], cores[b]))
        kept = np.isfinite(weights) & (weights <= max_distance)
        return MergeTree.from_edges(Edges(a, b, weights).take(kept), self.counts, cores).edges

    def _bridges(self, groups: np.ndarray, lists: np.ndarray, progress: Progress) -> Edges:
        """The exact spanning tree of a few points of each group, its ends then walked towards each other."""
        members = np.random.default_rng(0).permutation(np.flatnonzero(groups >= 0))
        members = members[groups[members].argsort(kind="stable")]
        ranks = np.arange(len(members)) - groups[members].searchsorted(groups[members])
        chosen = members[ranks <= BRIDGE_POINTS // max((ranks == 0).sum(), 1)]
        few = Space(self._source.take(self.row_of_point[chosen]), progress.between(0, 0))
        spanning = few.spanning_forest(few.nearest(1, progress.between(0, 0.5)), progress.between(0.5, 1))
        a, b = (chosen[few.row_of_point[end]].astype(np.int32) for end in (spanning.a, spanning.b))
        apart = groups[a] != groups[b]
        a, b, distances = a[apart], b[apart], spanning.weights[apart]
        for _ in range(WALK_STEPS if len(a) else 0):
            steps = np.where((lists[b] >= 0) & (groups[lists[b]] == groups[b, None]), lists[b], b[:, None])
            lengths = np.empty(steps.shape)
            starts = np.repeat(a, steps.shape[1])
            pairing, surrogate = self.index.own.pairing, self.index.surrogate
            fill_pairs(pairing, surrogate, starts, steps.ravel(), math.inf, lengths.ravel())
            a, b, distances = steps[np.arange(len(b)), lengths.argmin(axis=1)], a, lengths.min(axis=1)
        return Edges(a, b, distances)

    def _exact_is_quick(self, list_size: int, max_distance: float) -> bool:
        filtered = name_index(self._source, max_distance) != name_index(self._source)
        pruned = not self.index.has_kernels and self.index.tree.width <= PRUNING_WIDTH
        return filtered or pruned or self.size < POINTS_PER_NEIGHBOUR * list_size

    def _grow(self, k: int, list_size: int, max_distance: float, progress: Progress) -> Graph:
        random = np.random.default_rng(0)
        # One half of the sample says when to stop, so only the other gives an unbiased recall.
        sample = random.choice(self.size, 2 * SAMPLE, replace=False)
        queries = self._source.take(self.row_of_point[sample])
        truth = super().nearest(max(k, 2), progress.between(0, 0.05), max_distance, queries).search.surrogates
        graph, reached = Graph(self.index.own.pairing, list_size), -1.0
        for number in range(MAX_ROUNDS):
            step = progress.between(1 - 0.95 * 0.85**number, 1 - 0.95 * 0.85 ** (number + 1))
            order = self._pivot_order(random, step.between(0, 0))
            if number >= UNLINKED_ROUNDS:
                graph.link(FIRST_DEGREE if number == UNLINKED_ROUNDS else DEGREE)
            step.map(partial(graph.improve, order, max(WINDOW, list_size)), spans(self.size, CHUNK))
            before, reached = reached, _recall(graph.surrogates[sample[:SAMPLE]], truth[:SAMPLE])
            if number >= UNLINKED_ROUNDS and (reached >= TARGET_RECALL or reached - before < MIN_GAIN):
                break
        self.recall = _recall(graph.surrogates[sample[SAMPLE:]], truth[SAMPLE:])
        return graph

    def _pivot_order(self, random: np.random.Generator, progress: Progress) -> np.ndarray:
        """Split the points by their nearest of up to 16 pivots, and each cell again until it is small."""
        order, starts = random.permutation(self.size).astype(np.int32), np.zeros(1, np.int64)
        for _ in range(MAX_LEVELS):
            lengths = np.diff(starts, append=self.size)
            cells = np.column_stack([starts, lengths, np.minimum(lengths // POINTS_PER_PIVOT, LANES)])
            firsts = np.union1d(starts, np.arange(0, self.size, CHUNK))
            runs = np.column_stack(
                [firsts, np.append(firsts[1:], self.size), cells[starts.searchsorted(firsts, "right") - 1]]
            )
            runs = runs[runs[:, 4] > 2].astype(np.int32)
            if not len(runs):
                break
            choices = np.zeros(self.size, np.uint8)
            chunks = np.split(runs, np.flatnonzero(np.diff(runs[:, 0] // (8 * CHUNK))) + 1)
            progress.map(partial(nearest_pivots, self.index.own.pairing, order, choices=choices), chunks)
            cell_of = np.repeat(starts, lengths) + choices
            moves = cell_of.argsort(kind="stable")
            order, starts = order[moves], np.flatnonzero(np.diff(cell_of[moves], prepend=-1))
        return order


def _recall(found: np.ndarray, truth: np.ndarray) -> float:
    """Both hold surrogate distances, nearest first. Column 0 is the point itself."""
    real = np.isfinite(truth[:, 1:])
    farthest = np.where(real, truth[:, 1:], -1).max(axis=1, keepdims=True)
    hits = (found[:, 1 : truth.shape[1]] <= farthest) & real
    return float(hits.sum() / real.sum()) if real.any() else 1.0
