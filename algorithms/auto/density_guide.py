"""The automatic density cut of a sample, which guides the methods that must be told a number of clusters."""

from typing import NamedTuple

import numpy as np

from isopleth.algorithms.auto.density_cut import best_density_cut
from isopleth.algorithms.auto.density_params import default_landscape, needs_layout
from isopleth.algorithms.auto.priors import DENSITY_COORDINATES
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import as_copies, weighted_sample
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.diffusion import Diffusion


class Guide(NamedTuple):
    labels: np.ndarray  # of each sampled point; noise is -1
    neighbours: np.ndarray  # of each, among the sampled points
    dimension: float
    repeats: float  # how often a point is in the sample, on average


def density_guide(
    points: Points, rows: np.ndarray, counts: np.ndarray, size: int, progress: Progress
) -> Guide:
    """For `weighted_sample(counts, size)` of the points at `rows`."""

    def of_sample(size: int, step: Progress) -> tuple[np.ndarray, Guide]:
        indices, weights = weighted_sample(counts, size)
        copies = as_copies(counts) if len(counts) <= size else np.rint(weights / weights.min()).astype(int)
        return indices, _default_fit(points.take(rows[indices]), copies, step)

    indices, guide = of_sample(size, progress.between(0, 0.5))
    if len(counts) <= size or any(part.comparer for part in points.parts):
        return guide
    # Many clusters that touch need more points. A sample that is an odd multiple holds the smaller one.
    width = sum(part.coordinates.shape[1] for part in points.parts)
    if (times := DENSITY_COORDINATES // (size * width) | 1) == 1:
        return guide
    more, finer = of_sample(times * size, progress.between(0.5, 1))
    # Clusters that the smaller sample misses give up their numbers.
    labels = np.unique(np.append(finer.labels[more.searchsorted(indices)], -1), return_inverse=True)[1]
    return guide._replace(labels=labels[:-1].astype(np.int32) - 1)


def _default_fit(points: Points, copies: np.ndarray, progress: Progress) -> Guide:
    space = Space(points, progress.between(0, 0), copies)
    if is_layout := needs_layout(space, progress.between(0, 0)):
        points = Diffusion.learn(space, progress.between(0, 1)).place_fitted(points)
        space = Space(points, progress.between(1, 1), copies)
    landscape, found = default_landscape(space, points, is_layout, progress.between(1, 1))
    cut = best_density_cut(landscape)
    labels = landscape.hierarchy.partition(cut, cut.min_cluster_size or found.k).labels
    labels = landscape.tree.flood(labels, cut.noise_distance or 0)
    lists = np.where(found.indices < 0, np.arange(space.size)[:, None], found.indices)
    own = space.point_of_row
    return Guide(labels[own], space.row_of_point[lists[own]], landscape.dimension, float(copies.mean()))
