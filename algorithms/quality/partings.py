"""HDBSCAN's soft membership: where a point parts from each cluster, and how near to its peaks it is."""

import numpy as np

from isopleth.algorithms.errors import InputError
from isopleth.algorithms.hierarchy.condensed import CondensedTree
from isopleth.algorithms.hierarchy.tallies import lowest
from isopleth.algorithms.quality.sampling import evenly

MOST_MEETINGS = 20_000_000
MOST_PEAK_POINTS = 64


class Partings:
    def __init__(self, condensed: CondensedTree, labels: np.ndarray, count: int) -> None:
        """`labels` has one for each point of the tree."""
        if len(condensed) * count > MOST_MEETINGS:
            raise InputError(
                f"{count:,} clusters are too many for soft membership. Raise min_cluster_size.", field="cut"
            )
        self._labels, self._homes, floor = labels, condensed.homes, condensed.tree.resolution
        self._falls = np.maximum(condensed.falls, floor)
        # A last entry serves the points that are in no node.
        self._bottoms = np.append(np.maximum(condensed.bottoms, floor), np.inf)
        anchors = lowest(labels, np.minimum(self._falls, np.finfo(float).max), count, 1)[:, 0]
        self._meetings = self._meet(condensed, self._homes[anchors])
        self._full_heights = self._own_bottoms(count)
        on_peak = np.append(condensed.child_counts == 0, False)[self._homes] & (labels >= 0)
        on_peak &= self._falls <= self._bottoms[self._homes]
        on_peak[anchors] = True
        points = np.flatnonzero(on_peak)
        points = points[np.argsort(labels[points], kind="stable")]
        peaks = np.split(points, np.cumsum(np.bincount(labels[points]))[:-1])
        self.peaks = [peak[evenly(len(peak), MOST_PEAK_POINTS)] for peak in peaks]

    def _meet(self, condensed: CondensedTree, nodes: np.ndarray) -> np.ndarray:
        """Nodes x clusters: the bottom of the lowest node above both."""
        above = np.zeros((len(condensed) + 1, len(nodes)), bool)
        while (nodes >= 0).any():
            above[nodes, np.arange(len(nodes))] = True
            nodes = np.append(condensed.parents, -1)[nodes]
        meetings = np.full(above.shape, np.inf)
        for node, parent in enumerate(condensed.parents.tolist()):
            meetings[node] = np.where(above[node], self._bottoms[node], meetings[parent])
        return meetings

    def _own_bottoms(self, count: int) -> np.ndarray:
        """The bottom of the highest node from which each cluster's points fall."""
        held = (self._labels >= 0) & (self._homes >= 0)
        bottoms = np.zeros(count)
        np.maximum.at(bottoms, self._labels[held], self._bottoms[self._homes[held]])
        return bottoms

    def shares(self, points: np.ndarray, nearness: np.ndarray) -> np.ndarray:
        """Rows sum to the chance of being in any cluster. A record outside the tree (-1) gets NaN."""
        falls, homes = self._falls[points, None], self._homes[points]
        heights = np.maximum(self._meetings[homes], falls)
        heights = np.where(self._labels[points, None] == np.arange(heights.shape[1]), falls, heights)
        shares = nearness * np.exp(np.exp(-heights / self._bottoms[homes, None]))
        closest = heights.argmin(axis=1)
        anywhere = np.minimum(falls[:, 0], self._full_heights[closest]) / heights.min(axis=1)
        return shares * np.where(points >= 0, anywhere / shares.sum(axis=1), np.nan)[:, None]
