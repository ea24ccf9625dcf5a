"""A density tree in the terms that the cut's model reads, none of which depends on the distance's unit."""

import math

import numpy as np

from isopleth.algorithms.auto.resolution import Resolution, radii
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy

# The sample that gives the typical level. Like the numbers in the features, it is part of the fitted model.
SAMPLED_RECORDS = 2048


class Landscape:
    """A level is the logarithm of a height, over the typical record's radius.

    A difference of levels times `dimension` is the logarithm of a ratio of densities.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        neighbours: int,
        dimension: float,
        points: Points,
        row_of_point: np.ndarray,
        is_layout: bool,
    ) -> None:
        """`neighbours` set the core distances. `is_layout` says that the points are a graph's diffusion."""
        self.hierarchy, self.tree = hierarchy, hierarchy.tree
        self.neighbours, self.dimension, self.is_layout = neighbours, dimension, is_layout
        self.points, self.row_of_point = points, row_of_point
        tree = self.tree
        self.resolution = Resolution.of(tree.counts, points, row_of_point)
        # An infinite height, where a forest's trees would meet, counts as this.
        self.top = 2 * float(tree.heights[-1:].max(initial=tree.resolution))
        self.origin = 0.0
        levels = self.levels(radii(tree, neighbours, dimension))
        sample = evenly(tree.records, SAMPLED_RECORDS)
        if tree.records > len(levels):
            sample = tree.counts.cumsum().searchsorted(sample, "right")
        spread = np.sort(levels.take(sample))
        self.origin = float(spread[len(spread) // 2])
        self.point_levels, self.sampled_levels = levels - self.origin, spread - self.origin
        self.features = np.array(
            [
                math.log(tree.records / self.resolution.repeats),
                math.log(len(levels)),
                math.log(dimension),
                math.log(neighbours),
                math.log(self.resolution.repeats),
                math.log1p(len(self.resolution.steps)),
                self.resolution.has_places,
                is_layout,
                np.count_nonzero(tree.core_distances.take(sample) == 0) / len(sample),
                math.asinh(dimension * spread.std()),
            ]
        )

    def levels(self, heights: np.ndarray) -> np.ndarray:
        # The copies of a point may be spread over less than the tree's least height.
        return np.log(np.minimum(np.maximum(heights, self.tree.resolution / 4), self.top)) - self.origin

    def level_features(self, levels: np.ndarray) -> list[np.ndarray]:
        """Where levels lie among the records' own, among the steps of coarse fields, and in a layout."""
        steps = np.concatenate([[-np.inf], np.log(self.resolution.steps * 0.999) - self.origin, [np.inf]])
        above = steps.searchsorted(levels)
        return [
            np.arcsinh(self.dimension * levels),
            self.sampled_levels.searchsorted(levels) / len(self.sampled_levels),
            np.exp(2 * (steps[above - 1] - levels)),
            np.exp(2 * (levels - steps[above])),
            # A layout lies on the unit sphere, so its heights do mean something.
            np.maximum(levels + self.origin + 8, 0) * self.is_layout,
        ]

    def table(self, features: list[np.ndarray]) -> np.ndarray:
        """A row for each thing that has these features, followed by those of the whole tree."""
        own = np.vstack(features, dtype=np.float32)
        table = np.empty((own.shape[1], len(own) + len(self.features)), np.float32)
        table[:, : len(own)], table[:, len(own) :] = own.T, self.features
        return table
