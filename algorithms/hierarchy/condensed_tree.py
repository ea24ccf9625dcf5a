"""The condensed tree (Campello, Moulavi and Sander, 2013): only splits into large enough pieces count."""

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.recent import Recent
from isopleth.algorithms.core.tallies import lookup
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.hierarchy._nodes import Nodes


class CondensedTree(Nodes):
    """Nodes are numbered from the top down. Each lives below its `top` height, down to its `bottom`."""

    def __init__(self, layout: SlotLayout, min_size: int) -> None:
        self.layout, self.tree, self.min_size = layout, layout.tree, min_size
        super().__init__(*layout.condense(min_size), self.tree.records)

    @cached_property
    def exit_nodes(self) -> np.ndarray:
        """The node that each point falls from, or -1."""
        steps, rises = (
            np.zeros(self.records + 1, np.int32),
            np.arange(len(self), dtype=np.int32) - self.parents,
        )
        np.add.at(steps, self.starts, rises)
        np.subtract.at(steps, self.starts + self.sizes, rises)
        return lookup(steps.cumsum(dtype=np.int32) - 1, self.layout.slots)

    @cached_property
    def exit_distances(self) -> np.ndarray:
        """The least height at which each point is in a node."""
        return self.layout.exit_distances(self.min_size)

    def glosh(self) -> np.ndarray:
        """From 0 to 1: how early each point falls, against the last to fall beneath the same node."""
        deepest = np.append(self.peaks, 0)[self.exit_nodes]
        return 1 - np.maximum(deepest, self.tree.resolution) / np.maximum(
            self.exit_distances, self.tree.resolution
        )


class Condenser:
    """Called with a `min_cluster_size`. A radius cut needs no layout, so that waits for the first call."""

    def __init__(self, tree: MergeTree) -> None:
        self._tree = tree
        self._recent: Recent[int, CondensedTree] = Recent()

    @cached_property
    def _layout(self) -> SlotLayout:
        return SlotLayout(self._tree)

    def __call__(self, min_size: int) -> CondensedTree:
        return self._recent.get(min_size, lambda size: CondensedTree(self._layout, size))
