"""The minimum spanning forest under mutual reachability, by Borůvka's algorithm on the k-d tree.

In each round, every component finds its lightest edge to another component, and those edges join them.
"""

import math
from functools import partial

from isopleth.algorithms.core.merge_tree import Edges
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.index import Index
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.simd.boruvka import Boruvka

BOOKKEEPING_CHUNK = 2**14
# From this mean size of a component, a pilot search from a few points first tightens the upper bounds.
LARGE_COMPONENT = 256
# Where distances are costly, searching this much farther than a round needs saves searches in later rounds.
COSTLY_SLACK = 1.25


def spanning_forest(index: Index, neighbours: Neighbours, max_distance: float, progress: Progress) -> Edges:
    size, slack = index.tree.size, COSTLY_SLACK if index.costly else 1.0
    boruvka = Boruvka(index, slack, neighbours.search, index.surrogate.cutoff(max_distance))
    forest = boruvka.forest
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
            pilot_chunks = spans(size, chunks[0][1] * 8)
            found = boruvka.keep_lightest(no_progress.map(partial(boruvka.search, True), pilot_chunks))
        proposals = progress.between(start, end).map(partial(boruvka.search, False), chunks)
        found |= boruvka.keep_lightest(proposals)
        if not found:
            break
        boruvka.join()
    ends, surrogates = forest.ends[:, : forest.edge_count], forest.surrogates[: forest.edge_count]
    return Edges(ends[0], ends[1], index.surrogate.to_distances(surrogates))
