"""The distinct points of a table, and the searches over them."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import Edges, MergeTree
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import MAX_COPIES, total_by_label
from isopleth.algorithms.core.sharing import RowTask, Span, fingerprint_of
from isopleth.algorithms.core.state import State
from isopleth.algorithms.core.tallies import lookup
from isopleth.algorithms.neighbors.canonical import DistinctRows, content_hashes
from isopleth.algorithms.neighbors.forest import spanning_forest
from isopleth.algorithms.neighbors.index import Index, Queries
from isopleth.algorithms.neighbors.planner import Plan, plan
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.simd.nearest import NearestSearch
from isopleth.algorithms.neighbors.simd.within import PAIR, pairs_under

# Neighbours past the k-th cost little to keep, and give Borůvka many edges without another search.
MIN_LIST_SIZE = 4
MIN_COSTLY_LIST_SIZE = 12


class Space:
    """Identical rows are one point, weighted by `counts`. The points' order depends on their content alone.

    With `weights`, each row counts as that many copies. `counts` is int32, or float64 for weights that are
    fractions or too large. `point_of_row` is -1 for a row that weighs 0 or lacks too many values.
    """

    # If set, other processes can build the same space from it, and take over part of a search.
    recipe: Callable[[], State] | None = None

    def __init__(self, points: Points, progress: Progress, weights: np.ndarray | None = None) -> None:
        self._source = points
        kept = None if points.is_complete else points.comparable()
        if weights is not None:
            kept = points.comparable() & (weights > 0)
        self._copies = DistinctRows(points, kept)
        rows, starts = self._copies.rows, self._copies.starts
        self.size = len(starts) - 1
        self._has_copies = self.size < len(rows)
        self.index = Index(points, rows[starts[:-1]] if self._has_copies else rows, progress.between(0, 0))
        self.row_of_point = self.index.rows
        self.counts, self.point_of_row = self._copies.number(self.index.order)
        if weights is not None:
            # Lightest first, so that the order of rows changes no bit of a sum of fractions.
            rows = rows[np.argsort(weights[rows], kind="stable")]
            totals = total_by_label(self.point_of_row[rows], weights[rows], self.size)
            self._has_copies = totals.dtype.kind == "i" and totals.sum() <= MAX_COPIES
            self.counts = totals.astype(np.int32 if self._has_copies else float)

    @cached_property
    def fingerprint(self) -> str:
        """Of the points in the index's order, and of how they are measured."""
        terms = [(float(part.weight), float(part.factor)) for part in self._source.parts]
        return fingerprint_of(content_hashes(self._source)[self.row_of_point], self.counts, np.array(terms))

    @cached_property
    def records(self) -> int:
        """How many take part, counting every copy."""
        return int(self.counts.sum())

    @cached_property
    def points(self) -> Points:
        return self._source.take(self.row_of_point)

    def points_at(self, chosen: np.ndarray) -> Points:
        """`points.take(chosen)`, without a copy of all the others."""
        return self._source.take(self.row_of_point[chosen])

    def plan(self, max_distance: float = math.inf) -> Plan:
        return plan(self._source, max_distance, self.size)

    def find(self, queries: Points) -> np.ndarray:
        """For each query, the point with the same content, or -1."""
        return lookup(self.point_of_row, self._copies.find(queries))

    def nearest(
        self, k: int, progress: Progress, max_distance: float = math.inf, queries: Points | None = None
    ) -> Neighbours:
        """The k nearest neighbours and the core distance of each query.

        With no queries, of the space's own points. As in scikit-learn, each counts as its own neighbour.
        """
        if queries is None:
            plan(self._source, max_distance, self.size)  # refuses what would take too long
        index, asked = self.index, self.index.queries(queries)
        min_size = MIN_COSTLY_LIST_SIZE if index.costly else MIN_LIST_SIZE
        list_size = k if queries is not None else max(k, min_size)
        list_size = max(min(list_size, self.size), 1)
        search = self._search(asked, k, list_size, max_distance)
        if not self.size:
            search.indices[:], search.surrogates[:], search.cores[:] = -1, math.inf, math.inf
        elif queries is None:
            progress.share(
                self.nearest_task(index.chunks(self.size, list_size), k, list_size, max_distance, search)
            )
        else:
            progress.map(search.run, index.chunks(asked.pairing.queries.size, list_size))
        return Neighbours(k, search, index.surrogate)

    def _search(self, queries: Queries, k: int, list_size: int, max_distance: float) -> NearestSearch:
        counts, limit = self.counts if self._has_copies else None, self.index.surrogate.cutoff(max_distance)
        return NearestSearch(self.index, queries, counts, k, list_size, limit)

    def nearest_task(
        self,
        chunks: list[Span],
        k: int,
        list_size: int,
        max_distance: float,
        search: NearestSearch | None = None,
    ) -> RowTask:
        """The search for the neighbours of the space's own points."""
        search = search or self._search(self.index.own, k, list_size, max_distance)
        found = (search.indices, search.surrogates, search.cores, search.last_listed)
        return RowTask(
            "nearest",
            self,
            chunks,
            search.run,
            arguments=lambda: {"k": k, "list_size": list_size, "max_distance": max_distance},
            rows=lambda span: [array[slice(*span)] for array in found],
        )

    def within(self, radius: float | np.ndarray, progress: Progress, queries: Points | None = None) -> Edges:
        """Every (query, point) at or within the radius, which may differ by query, sorted by query."""
        index, asked = self.index, self.index.queries(queries)
        count = asked.pairing.queries.size
        work = partial(
            pairs_under, index, asked, np.full(count, np.vectorize(index.surrogate.cutoff, [float])(radius))
        )
        found = progress.map(work, index.chunks(count if self.size else 0, 1))
        pairs = np.concatenate([np.empty(0, PAIR), *found])
        edges = Edges(pairs["query"], pairs["point"], index.surrogate.to_distances(pairs["surrogate"]))
        return edges.take(edges.a.argsort(kind="stable"))

    def spanning_forest(
        self, neighbours: Neighbours, progress: Progress, max_distance: float = math.inf
    ) -> Edges:
        """The minimum spanning forest under mutual reachability, max(core a, core b, distance).

        No edge is longer than `max_distance`, and `neighbours` must have been searched at least that far.
        """
        return spanning_forest(self, neighbours, max_distance, progress)

    def density_tree(self, neighbours: Neighbours, progress: Progress) -> MergeTree:
        """The single-linkage tree under mutual reachability."""
        forest = self.spanning_forest(neighbours, progress)
        return MergeTree.from_edges(forest, self.counts, neighbours.core_distances)
