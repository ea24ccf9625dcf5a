"""HDBSCAN's single-linkage tree: over max(core distance of a, core distance of b, distance of a and b)."""

from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.space import Space


def mutual_reachability_tree(
    space: Space, neighbours: Neighbours, max_distance: float, progress: Progress
) -> MergeTree:
    """`neighbours` are each point's `min_samples` nearest, the farthest of which sets its core distance."""
    forest = space.spanning_forest(neighbours, progress.stage("forest", 0, 1), max_distance)
    progress.stage("tree", 1, 1)
    return MergeTree.from_edges(forest, space.counts, neighbours.core_distances)
