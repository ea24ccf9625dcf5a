"""The automatic cut of a table whose rows have weights, or many copies.

A point with `min_samples` copies is infinitely dense, so each heavy row looks like a peak. But one row is
one observation of where clusters lie, however heavy. So the clusters are chosen in a second tree, which
counts each point once. The cut is the one that best gives those clusters in the tree of all the copies.
"""

import math
from dataclasses import replace

import numpy as np

from isopleth.algorithms.auto.density_cut import best_density_cut, sizes_between
from isopleth.algorithms.auto.density_params import default_landscape, has_many_duplicates, vary_smoothly
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.noise_height import height_between
from isopleth.algorithms.auto.priors import (
    MAX_PILES,
    MAX_UNWEIGHTED_POINTS,
    MIN_POINTS_FOR_SHAPE,
    MIN_SIZE_SHARE,
    NEGLIGIBLE_MISMATCH,
    SHARE_POWER,
)
from isopleth.algorithms.auto.resolution import TOLERANCE
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.tallies import lowest
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.partitions import Partition
from isopleth.algorithms.neighbors.planner import PRUNING_WIDTH
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.alignment import contingency


def best_weighted_cut(landscape: Landscape, progress: Progress) -> Cut | None:
    """None where copies are rare, or are themselves what shows the clusters."""
    if not _has_heavy_points(landscape):
        return None
    sample = evenly(len(landscape.tree.counts), MAX_UNWEIGHTED_POINTS)
    points = landscape.points.take(landscape.row_of_point[sample])
    space = Space(points, progress)
    sample = sample[space.row_of_point]
    unweighted, _ = default_landscape(space, points, landscape.is_layout, progress)
    cut = best_density_cut(unweighted)
    chosen = unweighted.hierarchy.partition(cut, cut.min_cluster_size or 1)
    labels = unweighted.tree.flood(chosen.labels, math.inf)
    if vary_smoothly(_within_clusters(landscape.tree.counts[sample], labels), space, progress):
        return None
    if cut.allow_single_cluster and np.count_nonzero(landscape.tree.counts > 1) <= MAX_PILES:
        return None
    return _carried_over(cut, chosen, unweighted.hierarchy, landscape.hierarchy, sample)


def _has_heavy_points(landscape: Landscape) -> bool:
    """Only among many points that are quick to search again. On a grid, copies are the density itself."""
    tree, resolution, parts = landscape.tree, landscape.resolution, landscape.points.parts
    if (
        not has_many_duplicates(tree)
        or len(tree.heights) < MIN_POINTS_FOR_SHAPE
        or not resolution.has_places
        or landscape.hierarchy.max_distance < math.inf
        or any(part.comparer for part in parts)
        or (width := sum(part.coordinates.shape[1] for part in parts)) > PRUNING_WIDTH
    ):
        return False
    # Neighbours on a grid are at least a step apart, and at most a step in every field.
    steps, typical = resolution.steps, tree.heights[len(tree.heights) // 2]
    return not (len(steps) and steps[0] * (1 - TOLERANCE) < typical < steps[-1] * width * (1 + TOLERANCE))


def _within_clusters(counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each count over the geometric mean of its cluster's. That one cluster is heavy shows no peak in it."""
    labels, logs = labels + 1, np.log(counts)
    means = np.bincount(labels, logs)[labels] / np.bincount(labels)[labels]
    # Or the means' rounding errors, which neighbours share, would pass for a smooth rise.
    return np.exp((logs - means).round(9))


def _carried_over(
    cut: Cut, chosen: Partition, unweighted: Hierarchy, weighted: Hierarchy, sample: np.ndarray
) -> Cut | None:
    """The cut of `weighted` that is most like this cut of `unweighted`, a tree of its points `sample`.

    `chosen` is the partition that this cut gives.
    """
    tree, size, reach = weighted.tree, cut.min_cluster_size, cut.max_epsilon
    if not size or not reach:
        return None
    wanted, size = unweighted.tree.flood(chosen.labels, reach), size * tree.records // len(sample)
    cut = Cut("eom", size, reach, allow_single_cluster=True)
    if chosen.count > 1:
        peaks = sample[lowest(chosen.labels, unweighted.sparseness, chosen.count, 1)[:, 0]]
        cut = Cut("eom", epsilon=min(_lowest_meeting(tree, peaks), reach))
        masses, least = chosen.sizes(tree.counts[sample]) * (len(tree.counts) / len(sample)), math.inf
        for tried in sizes_between(MIN_SIZE_SHARE * masses.min(), masses.max(), min(size, int(masses.min()))):
            found = tree.flood(weighted.partition(cut, tried).labels, math.inf)[sample]
            if (mismatch := _mismatch(wanted, found)) < least - NEGLIGIBLE_MISMATCH:
                size, least = tried, mismatch
            if least < NEGLIGIBLE_MISMATCH:
                break
        if not weighted.partition(cut, size).count:
            return None  # heavy points join all those clusters, so the tree has no such cut
    # As many points are noise as in the unweighted tree.
    exits = weighted.condense_tree(size).exit_distances[sample]
    last = np.sort(exits[np.isfinite(exits)])[: np.count_nonzero(wanted >= 0)].max(initial=tree.resolution)
    height = height_between(last, exits[exits > last].min(initial=math.inf))
    return replace(cut, min_cluster_size=size, max_epsilon=height, noise="nearest", noise_distance=height)


def _lowest_meeting(tree: MergeTree, points: np.ndarray) -> float:
    """The greatest height at which all these points are still apart."""
    seeds = np.full(len(tree.counts), -1, np.int32)
    seeds[points] = np.arange(len(points))
    basins = tree.flood(seeds, math.inf)
    return math.nextafter(tree.heights[basins[tree.edges.a] != basins[tree.edges.b]].min(initial=math.inf), 0)


def _mismatch(wanted: np.ndarray, found: np.ndarray) -> float:
    """The mean Jaccard distance from each wanted cluster to the found one that is most like it."""
    own, other, shared = contingency(wanted, found)
    sizes, others = np.bincount(wanted + 1)[1:], np.bincount(other, shared)
    likeness = np.zeros(len(sizes))
    np.maximum.at(likeness, own, shared / (sizes[own] + others[other] - shared))
    return float(np.average(1 - likeness, weights=sizes**SHARE_POWER))
