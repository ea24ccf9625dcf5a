"""The minimum spanning forest under mutual reachability, by Borůvka's algorithm on the k-d tree.

In each round, every component finds its lightest edge to another component, and those edges join them.
"""

import math
from typing import Protocol

import numpy as np

from isopleth.algorithms.core.merge_tree import Edges
from isopleth.algorithms.core.points import LANES
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.sharing import Basis, RowTask, Span
from isopleth.algorithms.neighbors.index import Index
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.simd.boruvka import Boruvka
from isopleth.algorithms.neighbors.simd.nearest import NearestSearch

BOOKKEEPING_CHUNK = 2**14
# From this mean size of a component, a pilot search from a few points first tightens the upper bounds.
LARGE_COMPONENT = 256
# Where distances are costly, searching this much farther than a round needs saves searches in later rounds.
COSTLY_SLACK = 1.25


class Indexed(Basis, Protocol):
    index: Index


def spanning_forest(space: Indexed, neighbours: Neighbours, max_distance: float, progress: Progress) -> Edges:
    index, size = space.index, space.index.tree.size
    boruvka = _boruvka(index, neighbours.search, max_distance)
    forest = boruvka.forest

    def search(chunks: list[Span], progress: Progress, pilot: bool) -> bool:
        ends = np.zeros(size // LANES + 1, np.int32)
        progress.share(_round_task(space, chunks, boruvka, max_distance, pilot, ends))
        return boruvka.keep_lightest([(start, ends[start // LANES]) for start, _ in chunks])

    chunks, bookkeeping = index.chunks(size, 1), spans(size, BOOKKEEPING_CHUNK)
    progress.between(0, 0).map(boruvka.first_edges, bookkeeping)
    boruvka.join_first()
    first_count, end = forest.count, 0.0
    while forest.count > 1:
        # Progress: a round at least halves the number of components that can still be joined.
        start = max(end, 1 - math.log(forest.count, first_count))
        end = max(start, 1 - math.log(forest.count / 2, first_count))
        no_progress = progress.between(start, start)
        no_progress.map(boruvka.update_bounds, bookkeeping)
        boruvka.summarise_nodes()
        found = False
        if forest.count * LARGE_COMPONENT < size:
            found = search(spans(size, chunks[0][1] * 8), no_progress, pilot=True)
        found |= search(chunks, progress.between(start, end), pilot=False)
        if not found:
            break
        boruvka.join()
    ends, surrogates = forest.ends[:, : forest.edge_count], forest.surrogates[: forest.edge_count]
    return Edges(ends[0], ends[1], index.surrogate.to_distances(surrogates))


def _boruvka(index: Index, search: NearestSearch, max_distance: float) -> Boruvka:
    return Boruvka(index, COSTLY_SLACK if index.costly else 1.0, search, index.surrogate.cutoff(max_distance))


def _round_task(
    space: Indexed, chunks: list[Span], boruvka: Boruvka, max_distance: float, pilot: bool, ends: np.ndarray
) -> RowTask:
    """The search of one round. At each chunk's first leaf, `ends` gets where the chunk's proposals end."""

    def run(span: Span) -> None:
        ends[span[0] // LANES] = boruvka.search(pilot, span)[1]

    def rows(span: Span) -> list[np.ndarray]:
        _, by_point, by_leaf = boruvka.search_arrays()
        points, leaves = slice(*span), slice(span[0] // LANES, math.ceil(span[1] / LANES))
        return [array[points] for array in by_point] + [array[leaves] for array in (*by_leaf, ends)]

    def arguments() -> dict:
        return {"max_distance": max_distance, "pilot": pilot, "state": boruvka.search_arrays()[0]}

    return RowTask("round", space, chunks, run, arguments, rows, reads_rows=True)


def restore_round(
    space: Indexed, chunks: list[Span], max_distance: float, pilot: bool, state: list[np.ndarray]
) -> RowTask:
    """A round's search reads no lists of neighbours, so empty ones will do."""
    index = space.index
    boruvka = _boruvka(index, NearestSearch(index, index.own, None, 1, 1, math.inf), max_distance)
    for view, values in zip(boruvka.search_arrays()[0], state, strict=True):
        view[: len(values)] = values
    ends = np.zeros(index.tree.size // LANES + 1, np.int32)
    return _round_task(space, chunks, boruvka, max_distance, pilot, ends)
