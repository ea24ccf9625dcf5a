"""Places new records in a layout, such as UMAP's, that has no formula to apply to them."""

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.space import Space

# The nearest fitted points, of which a new record takes one's place.
CANDIDATES = 5


def central_neighbours(space: Space, places: np.ndarray, queries: Points) -> tuple[np.ndarray, np.ndarray]:
    """The point whose place each query takes, or -1, and how far its nearest point is. `places` are by row.

    A new record takes the medoid of its neighbours' places. Their mean could fall between two clusters.
    """
    neighbours, gaps = space.find(queries), np.zeros(len(queries))
    if len(new := np.flatnonzero(neighbours < 0)):
        found = space.nearest(min(CANDIDATES, space.size), Progress(), queries=queries.take(new))
        theirs = places[space.row_of_point[found.indices]]
        spreads = np.linalg.norm(theirs[:, :, None] - theirs[:, None], axis=3).sum(axis=2)
        neighbours[new] = found.indices[np.arange(len(new)), spreads.argmin(axis=1)]
        gaps[new] = found.distances[:, 0]
    return neighbours, gaps
