"""The automatic cut of a linkage tree."""

import math

import numpy as np

from isopleth.algorithms.auto.priors import MAX_LINKAGE_CLUSTERS
from isopleth.algorithms.auto.trial import Candidate, Trial
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.hierarchy.cut import Cut


def best_linkage_cut(trial: Trial, tree: MergeTree) -> Cut:
    """`trial` is a sample of the tree's points."""
    # Stray records can hide the clusters, above all under single linkage. Then only large pieces count.
    large = max(math.isqrt(tree.records), 2)
    splits = {size: np.r_[np.inf, tree.heights[tree.sizes >= size][::-1], 0] for size in (1, large)}

    def attempt(count: int) -> list[Candidate]:
        found = []
        for size, heights in splits.items():
            # Merges at one height are undone together, so some counts have no cut.
            if count >= len(heights) or heights[count] == heights[count - 1] or count == 1 < size:
                continue
            labels = tree.components(math.nextafter(heights[count - 1], 0))
            cut = Cut("count", 1, k=len(tree.roots) + count - 1)
            if size > 1:
                is_large = np.bincount(labels, tree.counts)[labels] >= size
                labels = tree.flood(np.where(is_large, labels, np.int32(-1)), math.inf)
                cut = Cut("count", size, k=cut.k, noise="nearest")
            found.append(trial.candidate(count, labels[trial.indices], cut))
        return found

    return trial.best(trial.search(attempt, MAX_LINKAGE_CLUSTERS, SERIAL)).recipe
