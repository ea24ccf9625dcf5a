"""HDBSCAN's soft membership, from where a point meets each cluster and how near its exemplars are."""

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.tallies import lowest
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree

# Bounds the table of nodes x clusters.
MAX_MEETINGS = 20_000_000
# The most exemplars of a cluster. They are the points that stay in its leaves to the end.
MAX_PEAK_POINTS = 64


class SoftMembership:
    def __init__(self, condensed: CondensedTree, labels: np.ndarray, count: int) -> None:
        """`labels` has one for each point of the tree."""
        if len(condensed) * count > MAX_MEETINGS:
            raise InputError(
                f"{count:,} clusters are too many for soft membership. Raise min_cluster_size.", field="cut"
            )
        self._labels, self._exit_nodes, floor = labels, condensed.exit_nodes, condensed.tree.resolution
        self._exit_distances = np.maximum(condensed.exit_distances, floor)
        # A last entry serves the points that are in no node.
        self._deaths = np.append(np.maximum(condensed.deaths, floor), np.inf)
        anchors = lowest(labels, np.minimum(self._exit_distances, np.finfo(float).max), count, 1)[:, 0]
        self._meetings = self._meet(condensed, self._exit_nodes[anchors])
        self._full_heights = self._own_deaths(count)
        on_peak = np.append(condensed.child_counts == 0, False)[self._exit_nodes] & (labels >= 0)
        on_peak &= self._exit_distances <= self._deaths[self._exit_nodes]
        on_peak[anchors] = True
        points = np.flatnonzero(on_peak)
        points = points[np.argsort(labels[points], kind="stable")]
        peaks = np.split(points, np.cumsum(np.bincount(labels[points]))[:-1])
        self.peaks = [peak[evenly(len(peak), MAX_PEAK_POINTS)] for peak in peaks]

    def _meet(self, condensed: CondensedTree, nodes: np.ndarray) -> np.ndarray:
        """Nodes x clusters: the height at which they merge, which is their lowest common ancestor's death."""
        above = np.zeros((len(condensed) + 1, len(nodes)), bool)
        while (nodes >= 0).any():
            above[nodes, np.arange(len(nodes))] = True
            nodes = np.append(condensed.parents, -1)[nodes]
        meetings = np.full(above.shape, np.inf)
        for node, parent in enumerate(condensed.parents.tolist()):
            meetings[node] = np.where(above[node], self._deaths[node], meetings[parent])
        return meetings

    def _own_deaths(self, count: int) -> np.ndarray:
        """The death of the highest node that each cluster's points leave."""
        held = (self._labels >= 0) & (self._exit_nodes >= 0)
        deaths = np.zeros(count)
        np.maximum.at(deaths, self._labels[held], self._deaths[self._exit_nodes[held]])
        return deaths

    def shares(self, points: np.ndarray, nearness: np.ndarray) -> np.ndarray:
        """Rows sum to the chance of being in any cluster. A record outside the tree (-1) gets NaN."""
        exit_distances, exit_nodes = self._exit_distances[points, None], self._exit_nodes[points]
        heights = np.maximum(self._meetings[exit_nodes], exit_distances)
        heights = np.where(self._labels[points, None] == np.arange(heights.shape[1]), exit_distances, heights)
        shares = nearness * np.exp(np.exp(-heights / self._deaths[exit_nodes, None]))
        closest = heights.argmin(axis=1)
        anywhere = np.minimum(exit_distances[:, 0], self._full_heights[closest]) / heights.min(axis=1)
        return shares * np.where(points >= 0, anywhere / shares.sum(axis=1), np.nan)[:, None]
