"""The condensed tree (Campello, Moulavi and Sander, 2013): only splits into large enough pieces count."""

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.hierarchy._nodes import label_slots, lowest_beneath

# A slot stands for one record, so heavy weights make many. With more slots than this for each one that is
# read, a binary search replaces the table of all slots.
MAX_SLOTS_PER_READ = 16


class CondensedTree:
    """Its nodes are the candidate clusters, numbered from the roots down: parents come first.

    Heights are distances, the inverse of the paper's lambda. A node is born where its parent splits, and
    dies where it splits itself or has fewer than `min_size` records left.
    """

    def __init__(self, layout: SlotLayout, min_size: int) -> None:
        self.layout, self.tree, self.min_size = layout, layout.tree, min_size
        heights, links = layout.condense(min_size)
        self.births, self.deaths, self.stabilities = heights
        # A node's records are one run of the layout's slots, from its start.
        self.parents, self.sizes, self.child_counts, self.starts = links
        self.root_count = int(np.count_nonzero(self.parents < 0))

    def __len__(self) -> int:
        return len(self.parents)

    def leaves(self) -> np.ndarray:
        return self.child_counts == 0

    @cached_property
    def peaks(self) -> np.ndarray:
        """The lowest death of each node and its descendants: where it is densest."""
        return lowest_beneath(self.parents, self.deaths)

    def labels_at(self, slots: np.ndarray, nodes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The label of the one of these nodes that holds each slot; -1 if none does, and for slot -1."""
        if self.tree.records > MAX_SLOTS_PER_READ * len(slots):
            order = self.starts[nodes].argsort()
            starts, ends = self.starts[nodes[order]], (self.starts + self.sizes)[nodes[order]]
            runs = starts.searchsorted(slots, "right") - 1
            return np.where(slots < np.append(ends, 0)[runs], np.append(labels[order], -1)[runs], -1).astype(
                np.int32
            )
        # The table is read in no order, so the narrower it is, the more of it stays in the cache.
        table = np.full(self.tree.records + 1, -1, np.min_scalar_type(-1 - len(nodes)))
        return label_slots(self, nodes, labels, slots, table)

    @cached_property
    def exit_nodes(self) -> np.ndarray:
        """The last node that holds each point, or -1."""
        # Over each node's run of slots, the running sum rises from its parent's number to its own.
        slots, starts, ends = self.layout.slots, self.starts, self.starts + self.sizes
        if self.tree.records > MAX_SLOTS_PER_READ * len(slots):
            slots, starts, ends = map(np.sort(slots).searchsorted, (slots, starts, ends))
        steps = np.zeros(max(slots.max(), ends.max(initial=0)) + 1, np.int32)
        rises = np.arange(len(self), dtype=np.int32) - self.parents
        np.add.at(steps, starts, rises)
        np.subtract.at(steps, ends, rises)
        return steps.cumsum(dtype=np.int32).take(slots) - 1

    @cached_property
    def exit_distances(self) -> np.ndarray:
        """The height below which each point is noise: 1 / lambda_p in the paper."""
        return self.layout.exit_distances(self.min_size)

    def glosh(self) -> np.ndarray:
        """The GLOSH outlier score, from 0 to 1: a point's density against the highest beneath its node."""
        deepest = np.maximum(np.append(self.peaks, 0)[self.exit_nodes], self.tree.resolution)
        return 1 - deepest / np.maximum(self.exit_distances, self.tree.resolution)
