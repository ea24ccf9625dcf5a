"""The minimum spanning forest under mutual reachability."""

import math
from functools import partial

from isopleth.algorithms.core.edges import Edges
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.index import Index
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.simd.boruvka import Boruvka

BOOKKEEPING_CHUNK = 2**14
# Once components are large, a search from a few of their points bounds the search from the rest.
LARGE_COMPONENT = 256
# Where pairs are costly, looking a little past what a round needs spares points the later rounds.
COSTLY_SLACK = 1.25


def spanning_forest(index: Index, neighbours: Neighbours, max_distance: float, progress: Progress) -> Edges:
    size, slack = index.tree.size, COSTLY_SLACK if index.costly else 1.0
    boruvka = Boruvka(index, slack, neighbours.search, index.surrogate.cutoff(max_distance))
    forest = boruvka.forest
    chunks, bookkeeping = index.chunks(size, 1), spans(size, BOOKKEEPING_CHUNK)
    progress.between(0, 0).map(boruvka.begin, bookkeeping)
    boruvka.join_first()
    first_count, end = forest.count, 0.0
    while forest.count > 1:
        # A round at least halves the components, bar those that nothing is left to join.
        start = max(end, 1 - math.log(forest.count, first_count))
        end = max(start, 1 - math.log(forest.count / 2, first_count))
        waiting = progress.between(start, start)
        waiting.map(boruvka.refresh, bookkeeping)
        boruvka.summarise_nodes()
        found = False
        if forest.count * LARGE_COMPONENT < size:
            pilot_chunks = spans(size, chunks[0][1] * 8)
            found = boruvka.choose(waiting.map(partial(boruvka.search, True), pilot_chunks))
        found |= boruvka.choose(progress.between(start, end).map(partial(boruvka.search, False), chunks))
        if not found:
            break
        boruvka.join()
    ends, surrogates = forest.ends[:, : forest.edge_count], forest.surrogates[: forest.edge_count]
    return Edges(ends[0], ends[1], index.surrogate.to_distances(surrogates))
