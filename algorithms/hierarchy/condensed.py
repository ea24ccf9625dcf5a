"""The condensed tree (Campello, Moulavi and Sander, 2013): only splits into large enough pieces count."""

from functools import cached_property

import numpy as np

from isopleth.algorithms.hierarchy import _condensing
from isopleth.algorithms.hierarchy.merge_tree import MergeTree
from isopleth.algorithms.hierarchy.tallies import lookup


class CondensedTree:
    """Nodes are numbered from the top down. Each lives below its `top` height, down to its `bottom`."""

    def __init__(self, tree: MergeTree, min_size: int) -> None:
        self.tree = tree
        heights, links, self._places = _condensing.condense(tree, min_size)
        self.tops: np.ndarray = heights[0]
        self.bottoms: np.ndarray = heights[1]
        self.stabilities: np.ndarray = heights[2]
        self.parents: np.ndarray = links[0]
        self.sizes: np.ndarray = links[1]
        self.child_counts: np.ndarray = links[2]
        self._numbers = links[3]
        self.root_count = int(np.count_nonzero(self.parents < 0))

    def __len__(self) -> int:
        return len(self.parents)

    def spread(self, node_values: np.ndarray) -> np.ndarray:
        """For each point, the int32 value of the node that it falls from, or -1 if it is in none."""
        return lookup(node_values[self._numbers], self._places[:, 0])

    def homes_of(self, points: np.ndarray | slice) -> np.ndarray:
        """The node that each of some points falls from, or -1."""
        return lookup(self._numbers, self._places[points, 0])

    @cached_property
    def homes(self) -> np.ndarray:
        return self.homes_of(slice(None))

    @cached_property
    def falls(self) -> np.ndarray:
        """The least height at which each point is in a node."""
        return _condensing.falls(self._places[:, 1], self.tree.heights, self.tree.births)

    def outermost(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen nodes with no chosen ancestor, and for each node which of those holds it, or -1."""
        return _condensing.outermost(self.parents, chosen)

    def glosh(self) -> np.ndarray:
        """From 0 to 1: how early each point falls, against the last to fall beneath the same node."""
        deepest = np.append(_condensing.least_beneath(self.parents, self.bottoms), 0)[self.homes]
        return 1 - np.maximum(deepest, self.tree.resolution) / np.maximum(self.falls, self.tree.resolution)
