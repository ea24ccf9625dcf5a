"""The condensed tree (Campello, Moulavi and Sander, 2013): only splits into large enough pieces count."""

import numpy as np

from isopleth.algorithms.cached import cached_property
from isopleth.algorithms.hierarchy import _condensing, _painting
from isopleth.algorithms.hierarchy.merge_tree import MergeTree
from isopleth.algorithms.hierarchy.tallies import lookup


class CondensedTree:
    """Nodes are numbered from the top down. Each lives below its `top` height, down to its `bottom`."""

    def __init__(self, tree: MergeTree, min_size: int) -> None:
        self.tree = tree
        self._min_size = min_size
        heights, links = _condensing.condense(tree, tree.layout, min_size)
        self.tops: np.ndarray = heights[0]
        self.bottoms: np.ndarray = heights[1]
        self.stabilities: np.ndarray = heights[2]
        self.parents: np.ndarray = links[0]
        self.sizes: np.ndarray = links[1]
        self.child_counts: np.ndarray = links[2]
        self._founders = links[3]
        self.root_count = int(np.count_nonzero(self.parents < 0))

    def __len__(self) -> int:
        return len(self.parents)

    def labels_at(self, slots: np.ndarray, nodes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For each of these slots of the layout, the label (int32) of the node that holds it, or -1."""
        starts = self.tree.layout.slots.take(self._founders.take(nodes))
        return _painting.labels_at(slots, starts, self.sizes.take(nodes), labels, self.tree.records)

    @cached_property
    def homes(self) -> np.ndarray:
        """The node that each point falls from, or -1."""
        slots, steps = self.tree.layout.slots, np.zeros(self.tree.records + 1, np.int32)
        starts, rises = slots[self._founders], np.arange(len(self), dtype=np.int32) - self.parents
        np.add.at(steps, starts, rises)
        np.subtract.at(steps, starts + self.sizes, rises)
        return lookup(steps.cumsum(dtype=np.int32) - 1, slots)

    @cached_property
    def falls(self) -> np.ndarray:
        """The least height at which each point is in a node."""
        return _condensing.falls(self.tree, self._min_size)

    @cached_property
    def peaks(self) -> np.ndarray:
        """The lowest bottom of each node and its descendants."""
        return _condensing.least_beneath(self.parents, self.bottoms)

    def outermost(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen nodes with no chosen ancestor, and for each node which of those holds it, or -1."""
        return _condensing.outermost(self.parents, chosen)

    def glosh(self) -> np.ndarray:
        """From 0 to 1: how early each point falls, against the last to fall beneath the same node."""
        deepest = np.append(self.peaks, 0)[self.homes]
        return 1 - np.maximum(deepest, self.tree.resolution) / np.maximum(self.falls, self.tree.resolution)
