"""The condensed tree (Campello, Moulavi and Sander, 2013): only splits into large enough pieces count."""

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.tallies import lookup
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.hierarchy._nodes import Nodes


class CondensedTree(Nodes):
    """Its nodes are the candidate clusters, numbered from the root down.

    Heights are distances, the inverse of the paper's lambda. A node is born where its parent splits, and
    dies where it splits itself or has fewer than `min_size` records left.
    """

    def __init__(self, layout: SlotLayout, min_size: int) -> None:
        self.layout, self.tree, self.min_size = layout, layout.tree, min_size
        super().__init__(*layout.condense(min_size), self.tree.records)

    @cached_property
    def exit_nodes(self) -> np.ndarray:
        """The last node that holds each point, or -1."""
        steps, rises = (
            np.zeros(self.records + 1, np.int32),
            np.arange(len(self), dtype=np.int32) - self.parents,
        )
        np.add.at(steps, self.starts, rises)
        np.subtract.at(steps, self.starts + self.sizes, rises)
        return lookup(steps.cumsum(dtype=np.int32) - 1, self.layout.slots)

    @cached_property
    def exit_distances(self) -> np.ndarray:
        """The height below which each point is noise: 1 / lambda_p in the paper."""
        return self.layout.exit_distances(self.min_size)

    def glosh(self) -> np.ndarray:
        """The outlier score, from 0 to 1: how early each point leaves, against the last beneath its node."""
        deepest = np.append(self.peaks, 0)[self.exit_nodes]
        return 1 - np.maximum(deepest, self.tree.resolution) / np.maximum(
            self.exit_distances, self.tree.resolution
        )
