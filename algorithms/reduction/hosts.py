"""How a record finds its place in a layout that has no formula."""

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.space import Space

VOTERS = 5


def central_hosts(space: Space, places: np.ndarray, queries: Points) -> tuple[np.ndarray, np.ndarray]:
    """The point whose place each query takes, or -1, and how far its nearest point is. `places` are by row.

    A new record takes the most central of its neighbours' places; their mean could fall in a gap.
    """
    hosts, gaps = space.find(queries), np.zeros(len(queries))
    if len(new := np.flatnonzero(hosts < 0)):
        voters = space.nearest(min(VOTERS, space.size), Progress(), queries=queries.take(new))
        theirs = places[space.row_of_point[voters.indices]]
        spreads = np.linalg.norm(theirs[:, :, None] - theirs[:, None], axis=3).sum(axis=2)
        hosts[new] = voters.indices[np.arange(len(new)), spreads.argmin(axis=1)]
        gaps[new] = voters.distances[:, 0]
    return hosts, gaps
