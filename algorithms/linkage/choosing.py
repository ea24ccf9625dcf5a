"""The automatic cut of a linkage tree."""

from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.merge_tree import MergeTree

MOST_LINKAGE_CLUSTERS = 50


def widest_gap(tree: MergeTree) -> Cut:
    """For a linkage: the count at which the next merge is the most times higher than the last."""
    heights = tree.heights[-min(MOST_LINKAGE_CLUSTERS, max(len(tree.counts) // 3, 3)) :]
    heights = heights[heights > 0]
    rises = heights[1:] / heights[:-1]
    undone = len(rises) - int(rises.argmax()) if rises.max(initial=1) > 1 else 0
    return Cut("count", 1, k=len(tree.roots) + undone)
