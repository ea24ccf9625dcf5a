"""Approximate neighbours under any distance, in close to linear time, and a spanning forest from them.

Each round puts the points in a random order in which near ones come together, and compares each with those
around it. The first rounds take the order from a tree of pivots. Later ones take it from the graph so far,
and also search that graph, as in NN-descent (Dong, Charikar and Li, 2011). Rounds end when a sample's lists
agree with the exact search. They use the kernels' rough forms, so the lists are then measured exactly.
"""

import math
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.points import LANES, Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.planner import PRUNING_WIDTH, Plan, name_index
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.simd.graph_search import NeighbourGraph
from isopleth.algorithms.neighbors.simd.kd_tree import KdTree
from isopleth.algorithms.neighbors.simd.nearest import NearestSearch
from isopleth.algorithms.neighbors.simd.pairwise import fill_pairs
from isopleth.algorithms.neighbors.simd.pivots import PivotTree
from isopleth.algorithms.neighbors.space import Space

# Lists are longer than the caller needs, since the extra neighbours lead the search to more true ones.
SPARE_NEIGHBOURS = 4
MIN_LIST_SIZE = 18
# Links per point. A few suffice for most data, and later rounds follow more.
FIRST_DEGREE, DEGREE = 8, 14
# In a round, a point is compared with this many on each side of it in the round's order.
WINDOW = 96
# With fewer points than this per listed neighbour, the exact search is as quick.
POINTS_PER_NEIGHBOUR = 800
# Rounds stop when a sample of this many points has reached the target, or gained too little in a round.
SAMPLE = 400
TARGET_RECALL = 0.96
MIN_GAIN = 0.002
# The first rounds follow no links, as the graph is still poor. More points get more of these rounds.
MIN_PIVOT_ROUNDS, MAX_PIVOT_ROUNDS = 6, 16
SMOOTHING_STEPS, SMOOTHING_DEGREE = 12, 8
MAX_LINKED_ROUNDS = 9
MAX_LEVELS = 12  # of the tree of pivots
CHUNK = 64 * LANES
LARGE_CELL = 8 * CHUNK
# The sample whose exact spanning tree joins the graph's components, and the steps that shorten its edges.
BRIDGE_POINTS = 2000
WALK_STEPS = 8
# The forest is built from at least this many neighbours of each point.
FOREST_NEIGHBOURS = 12


class Lists(NamedTuple):
    """Each point, and then the nearest that were found, at their exact surrogate distances."""

    indices: np.ndarray
    surrogates: np.ndarray


class ApproximateSpace(Space):
    """Only the neighbours of the space's own points, and their forest, are approximate.

    `recall` is the share of a sample's true neighbours that were found; an equally near point counts too.
    """

    recall = 1.0
    _graph: Lists | None = None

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
        """Edges between the groups, from the exact spanning tree of a few points of each.

        Each edge is then shortened: its ends take turns to move to their neighbour nearest the other end.
        """
        members = np.random.default_rng(0).permutation(np.flatnonzero(groups >= 0))
        members = members[groups[members].argsort(kind="stable")]
        ranks = np.arange(len(members)) - groups[members].searchsorted(groups[members])
        chosen = members[ranks <= BRIDGE_POINTS // max((ranks == 0).sum(), 1)]
        few = Space(self.points_at(chosen), progress.between(0, 0))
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

    def _grow(self, k: int, list_size: int, max_distance: float, progress: Progress) -> Lists:
        """Runs the rounds, and sets `recall`."""
        # One half of the sample says when to stop, so only the other gives an unbiased recall.
        sample = np.random.default_rng(0).choice(self.size, 2 * SAMPLE, replace=False).astype(np.int32)
        queries = self.points_at(sample)
        truth = super().nearest(max(k, 2), progress.between(0, 0.05), max_distance, queries).search.surrogates
        pairing, rough = self.index.own.pairing, self.index.own.pairing.rough()
        shape = self.size, max(k, FOREST_NEIGHBOURS)
        graph, lists = NeighbourGraph(rough, list_size - 1), Lists(np.empty(shape, np.int32), np.empty(shape))
        measure, window = partial(graph.measure, pairing, *lists), max(WINDOW, list_size)
        rounds = min(max(round(0.4 * self.size**0.25), MIN_PIVOT_ROUNDS), MAX_PIVOT_ROUNDS)
        for number in range(rounds):
            step = progress.between(0.05 + 0.35 * number / rounds, 0.05 + 0.35 * (number + 1) / rounds)
            order = _pivot_order(PivotTree(rough, number), step.between(0, 0))
            step.map(partial(graph.improve, order, window), spans(self.size, CHUNK))
        reached = -1.0
        for number in range(MAX_LINKED_ROUNDS):
            step = progress.between(0.9 - 0.5 * 0.4**number, 0.9 - 0.5 * 0.4 ** (number + 1))
            order = _graph_order(graph, self.size, number, step.between(0, 0))
            graph.link(DEGREE if number else FIRST_DEGREE)
            step.map(partial(graph.improve, order, window), spans(self.size, CHUNK))
            measure(sample[:SAMPLE])
            before, reached = reached, _recall(lists.surrogates[sample[:SAMPLE]], truth[:SAMPLE])
            if reached >= TARGET_RECALL or reached - before < MIN_GAIN:
                break
        # Points that are near in the last order share neighbours, which are then in the cache.
        progress.between(0.9, 1).map(measure, [order[start:stop] for start, stop in spans(self.size, CHUNK)])
        self.recall = _recall(lists.surrogates[sample[SAMPLE:]], truth[SAMPLE:])
        return lists


def _pivot_order(tree: PivotTree, progress: Progress) -> np.ndarray:
    """Split the points by their nearest of up to 16 pivots, and each cell again until it is small."""
    large = [(0, len(tree.order))]
    for levels in reversed(range(MAX_LEVELS)):
        tasks = [
            ((a, b), (a + start, a + stop)) for a, b in large for start, stop in spans(b - a, LARGE_CELL)
        ]
        progress.map(tree.choose, tasks)
        cells = list(chain.from_iterable(progress.map(tree.split, large)))
        progress.map(partial(tree.finish, levels), [(a, b) for a, b in cells if b - a <= LARGE_CELL])
        large = [(a, b) for a, b in cells if b - a > LARGE_CELL]
    return tree.order


def _graph_order(graph: NeighbourGraph, size: int, seed: int, progress: Progress) -> np.ndarray:
    """Random places, smoothed over the graph, in the order of a k-d tree.

    Points that come together have many links in common, even where pivots are too noisy to find them.
    """
    places, sums = np.random.default_rng(seed).random((size, LANES)), np.empty((size, LANES))
    for _ in range(SMOOTHING_STEPS):
        progress.map(partial(graph.smooth, SMOOTHING_DEGREE, places, sums), spans(size, LARGE_CELL))
        places, sums = sums, places
    return KdTree(
        [places], np.arange(size, dtype=np.int32), np.ones(LANES), np.full(LANES, np.inf), progress
    ).order


def _recall(found: np.ndarray, truth: np.ndarray) -> float:
    """Both hold surrogate distances, nearest first. Column 0 is the point itself."""
    real = np.isfinite(truth[:, 1:])
    farthest = np.where(real, truth[:, 1:], -1).max(axis=1, keepdims=True)
    hits = (found[:, 1 : truth.shape[1]] <= farthest) & real
    return float(hits.sum() / real.sum()) if real.any() else 1.0
