"""The automatic cut of a linkage tree: at a wide gap between merges, or lower if more clusters are apart."""

import math
from dataclasses import replace

import numpy as np

from isopleth.algorithms.auto.priors import MAX_LINKAGE_CLUSTERS, MIN_TOP_MERGES, TOP_MERGE_PARTS
from isopleth.algorithms.auto.resolution import are_few_duplicates
from isopleth.algorithms.auto.separation import Partition, counts_around, finest, first_counts
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.quality.scores import affordable_sample


def best_linkage_cut(tree: MergeTree, points: Points, row_of_point: np.ndarray) -> Cut:
    sample, weights = weighted_sample(tree.counts, affordable_sample(points))
    points = points.take(row_of_point[sample])
    distances = matrix(points, points)
    # Stray records can hide the clusters, above all under single linkage. Then only large pieces count.
    sizes = 1, max(math.isqrt(tree.records), 2)
    cuts = [TreeCuts(tree, size, sample, distances, weights) for size in sizes]
    counts = [each.best_count() for each in cuts]
    plain, large = (each.merit(count) for each, count in zip(cuts, counts, strict=True))
    if counts[1] > len(tree.roots) and (counts[0] == len(tree.roots) or large > plain):
        return Cut("count", sizes[1], k=counts[1], noise="nearest")
    cut = Cut("count", 1, k=counts[0])
    return replace(cut, k=len(tree.counts)) if counts[0] == 1 and are_few_duplicates(tree.counts) else cut


class TreeCuts:
    """The cuts of a tree into clusters of at least `size` records, as they divide a sample."""

    def __init__(
        self, tree: MergeTree, size: int, sample: np.ndarray, distances: np.ndarray, weights: np.ndarray
    ) -> None:
        self._tree, self._size, self._sample = tree, size, sample
        self._distances, self._weights = distances, weights
        self._partitions: dict[int, Partition] = {}
        heights = tree.heights[-max(len(tree.counts) // TOP_MERGE_PARTS, MIN_TOP_MERGES) :]
        if size > 1:
            heights = np.append(tree.heights[len(tree.heights) // 2 :][:1], tree.heights[tree.sizes >= size])
        # Undoing the first i of these gives i more clusters than there are roots.
        self._heights = heights[heights > 0][::-1][:MAX_LINKAGE_CLUSTERS]

    def best_count(self) -> int:
        undone = self._widest_gap()
        tried = sorted({undone, *filter(self._is_a_cut, first_counts(max(len(self._heights) - 1, 1)))})
        best = finest({each: self._partition(each) for each in tried}, undone)
        tried += filter(self._is_a_cut, counts_around(best, tried))
        return len(self._tree.roots) + finest({each: self._partition(each) for each in tried}, undone)

    def merit(self, count: int) -> float:
        """The clusters with valleys around them, less those without. Of equals, fewer clusters win."""
        partition = self._partition(count - len(self._tree.roots))
        return partition.parted - partition.unparted - count / (2 * MAX_LINKAGE_CLUSTERS)

    def _is_a_cut(self, undone: int) -> bool:
        """Merges at one height are undone together."""
        return undone < len(self._heights) and self._heights[undone] < self._heights[undone - 1]

    def _widest_gap(self) -> int:
        """How many merges lie above the widest gap. A gap that parts only a few strays is passed over."""
        ratios, undone = self._heights[:-1] / self._heights[1:], 0
        while ratios[undone:].max(initial=1) > 1:
            lower = undone + int(ratios[undone:].argmax()) + 1
            partition = self._partition(lower)
            if not partition.stands_apart:
                break
            if not partition.is_lopsided:
                return lower if partition.divides_the_bulk else undone
            undone = lower
        return undone

    def _partition(self, undone: int) -> Partition:
        if undone not in self._partitions:
            tree = self._tree
            labels = tree.components(math.nextafter(self._heights[undone - 1], 0) if undone else math.inf)
            if self._size > 1:
                is_large = np.bincount(labels, tree.counts)[labels] >= self._size
                labels = tree.flood(np.where(is_large, labels, np.int32(-1)), math.inf)
            self._partitions[undone] = Partition(self._distances, labels[self._sample], self._weights)
        return self._partitions[undone]
