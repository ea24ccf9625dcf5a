"""The one rule for noise: a record is noise if it joins the tree only above some height."""

import math

import numpy as np

from isopleth.algorithms.auto.cut_model import Weights, probabilities
from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.priors import NOISE_MARGIN, NOISE_PROBABILITY
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree

# These numbers, and those in the features below, are part of the fitted model.
# Each band holds this many times the points of all the bands above it.
BAND_GROWTH = 1.25
# The share of the records that are sparser is also taken at these steps of log density from a band.
PROBES = np.array([[-4], [-2], [-1], [-0.4], [0.4], [1], [2], [4]])


class Bands:
    """The records by the height at which they join, from the highest down to the sparsest cluster's peak."""

    def __init__(self, landscape: Landscape, condensed: CondensedTree, clusters: np.ndarray) -> None:
        self._landscape, self._condensed, self._clusters = landscape, condensed, clusters
        tree, exits = landscape.tree, condensed.exit_distances
        if tree.records == len(exits):
            self._exits, self._sparser = np.sort(exits), np.arange(len(exits), -1, -1)
        else:
            order = exits.argsort()
            self._exits, self._sparser = (
                exits[order],
                tree.records - np.append(0, tree.counts[order].cumsum()),
            )
        self._peak = condensed.peaks[clusters].max()
        finite = self._exits[: self._exits.searchsorted(math.inf)]
        self._highest = float(finite[-1])
        ranks = np.unique((BAND_GROWTH ** np.arange(math.log(len(finite), BAND_GROWTH) + 1)).astype(int))
        lows = np.append(
            finite[-ranks[ranks <= len(finite)]], finite[finite.searchsorted(self._peak, "right") :][:1]
        )
        self.lows = np.unique(lows[lows > self._peak])[::-1]
        starts = self._exits.searchsorted(self.lows)
        self._below = self._exits[starts - 1]
        self.sizes = np.diff(self._sparser[starts], prepend=self._sparser[len(finite)])

    def features(self) -> np.ndarray:
        landscape, condensed, clusters = self._landscape, self._condensed, self._clusters
        dimension, records, levels = landscape.dimension, landscape.tree.records, landscape.levels(self.lows)
        sparser = self.sizes.cumsum()
        probed = self._sparser[self._exits.searchsorted(self.lows * np.exp(PROBES / min(dimension, 8)))]
        births, sampled = condensed.births[clusters], landscape.sampled_levels
        peaks = np.sort(condensed.peaks[clusters])
        heights = np.array([peaks[len(peaks) // 2], self._peak, births.min(), births.max(), self._highest])
        marks = np.append(landscape.levels(heights), sampled[len(sampled) * np.array([1, 5, 7, 9]) // 10])
        rises = np.vstack([levels - marks[:, None], levels - landscape.levels(self._below)])
        amounts = [sparser, sparser / records, *((probed + 0.5) / sparser)]
        wholes = [
            len(clusters),
            condensed.min_size / landscape.neighbours,
            condensed.sizes[clusters].sum() / records,
        ]
        return landscape.table(
            [
                *landscape.level_features(levels),
                np.arcsinh(2 * rises),
                np.arcsinh(dimension * rises),
                np.log(amounts),
                np.log(wholes)[:, None].repeat(len(levels), axis=1),
            ]
        )

    def height(self, weights: Weights) -> float:
        """The height whose mistakes cost least, by the model's chance that each band is noise."""
        if len(self.lows):
            gains = (
                self.sizes * (probabilities(weights, "noise", self.features()) - NOISE_PROBABILITY)
            ).cumsum()
            if gains[last := gains.argmax()] > 0:
                return height_between(self._below[last], self.lows[last])
        return NOISE_MARGIN * self._highest or self._landscape.tree.resolution


def height_between(member: float, noise: float) -> float:
    """From the heights at which the last member and the first noise record join."""
    return float(min(member + (noise - member) / 2, NOISE_MARGIN * member or noise / 2))
