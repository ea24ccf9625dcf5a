"""The minimum spanning forest under mutual reachability."""

import math
from functools import partial

from isopleth.algorithms.indexes.index import Index
from isopleth.algorithms.indexes.results import Edges, Neighbours
from isopleth.algorithms.indexes.simd.boruvka import Boruvka
from isopleth.algorithms.progress import Progress, spans

BOOKKEEPING_CHUNK = 2**14
# Once components are large, a search from a few of their points bounds the search from the rest.
PILOT_STEP = 61
LARGE_COMPONENT = 256
# Where pairs are costly, looking a little past what a round needs spares points the later rounds.
COSTLY_SLACK = 1.25


def spanning_forest(
    index: Index, neighbours: Neighbours, has_copies: bool, max_distance: float, progress: Progress
) -> Edges:
    size, search = index.tree.size, neighbours.search
    forest = Boruvka(
        index,
        COSTLY_SLACK if index.costly else 1.0,
        search,
        has_copies or search.indices.shape[1] > neighbours.k,
        index.finish.limit(max_distance),
    )
    chunks, bookkeeping = index.chunks(size, 1), spans(size, BOOKKEEPING_CHUNK)
    progress.between(0, 0).map(forest.begin, bookkeeping)
    forest.join()
    first_count, end = forest.component_count, 0.0
    while forest.component_count > 1:
        # A round at least halves the components, bar those that nothing is left to join.
        start = max(end, 1 - math.log(forest.component_count, first_count))
        end = max(start, 1 - math.log(forest.component_count / 2, first_count))
        waiting = progress.between(start, start)
        waiting.map(forest.refresh, bookkeeping)
        forest.summarise_nodes()
        found = False
        if forest.component_count * LARGE_COMPONENT < size:
            pilot_chunks = spans(size, chunks[0][1] * 8)
            found = forest.choose(waiting.map(partial(forest.search, PILOT_STEP), pilot_chunks))
        found |= forest.choose(progress.between(start, end).map(partial(forest.search, 1), chunks))
        if not found:
            break
        forest.join()
    count = forest.edge_count
    return Edges(forest.a[:count], forest.b[:count], index.finish.distances(forest.edge_keys[:count]))
