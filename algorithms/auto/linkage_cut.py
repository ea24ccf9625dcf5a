"""The automatic cut of a linkage tree: at the widest gap between merges, if its clusters stand apart."""

import math

import numpy as np

from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import is_lopsided, stand_apart
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import affordable_sample

MAX_CLUSTERS = 50
MAX_SAMPLED = 1000


def widest_gap(tree: MergeTree, points: Points, row_of_point: np.ndarray) -> Cut:
    sample, weights = weighted_sample(tree.counts, min(affordable_sample(points), MAX_SAMPLED))
    points = points.take(row_of_point[sample])
    distances, roots = matrix(points, points), len(tree.roots)
    last = tree.heights[-min(MAX_CLUSTERS, max(len(tree.counts) // 3, 3)) :]
    count = roots
    # Below a gap that only parts a few far records, the next one may part the rest.
    while undone := _above_gap(last):
        last = last[:-undone]
        labels = tree.components(last[-1])[sample]
        if not stand_apart(distances, labels, weights):
            break
        count += undone
        if not is_lopsided(labels, weights):
            break
    if count > roots:
        return Cut("count", 1, k=count)
    # Stray records can hide the gap, above all under single linkage. Then only merges of large pieces count.
    size = max(math.isqrt(tree.records), 2)
    typical = tree.heights[len(tree.heights) // 2 :][:1]
    large = np.append(typical, tree.heights[tree.sizes >= size])[-MAX_CLUSTERS:]
    if undone := _above_gap(large):
        founders = tree.components(math.nextafter(large[-undone], 0))
        held = np.where(np.bincount(founders, tree.counts)[founders] >= size, founders, np.int32(-1))
        if stand_apart(distances, tree.flood(held, math.inf)[sample], weights):
            return Cut("count", size, k=roots + undone, noise="nearest")
    return Cut("count", 1, k=len(tree.counts) if are_few_duplicates(tree.counts) else roots)


def _above_gap(heights: np.ndarray) -> int:
    """How many of these heights lie above the one that is the most times lower than the next."""
    heights = heights[heights > 0]
    rises = heights[1:] / heights[:-1]
    return len(rises) - int(rises.argmax()) if rises.max(initial=1) > 1 else 0
