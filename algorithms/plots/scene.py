"""A model under one cut, as every picture of it needs it: labels, colours and branches."""

from collections.abc import Mapping

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.hierarchy._nodes import outermost
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import LevelSets
from isopleth.algorithms.methods.models.dedup_model import DedupModel
from isopleth.algorithms.methods.models.model import Model
from isopleth.algorithms.methods.models.tree_model import TreeModel
from isopleth.algorithms.methods.outliers import OutliersModel
from isopleth.algorithms.plots.branches import DrawnBranches, branches_of
from isopleth.algorithms.plots.sample import sample_of

# The last is for noise, so that the label -1 finds it.
PALETTE = (
    *("#2a6fdb", "#f08c1a", "#1fa37a", "#d9435f", "#8a5cd6", "#19b3d1", "#c9a50e"),
    *("#e070b8", "#6aa82f", "#9a5b34", "#27407f", "#ff8b78", "#0b6b66", "#8f2470"),
    "#c3c9d2",
)
COLOURS = len(PALETTE) - 1
ALARM = PALETTE.index("#d9435f")


class Scene:
    """Clusters go by their rank in size. `numbers` turns a rank into the label that callers see."""

    def __init__(self, model: Model, cut: Cut, names: Mapping[int, str] | None = None) -> None:
        self.model, self.cut, self.labelling = model, model.resolve(cut), model.labelling(cut)
        self.sizes, self.names = self.labelling.sizes, names
        self.numbers = model.renumber(np.arange(len(self.sizes)), cut)

    @cached_property
    def sampled_ranks(self) -> np.ndarray:
        """-1 for noise, and -2 for a record that could not be compared."""
        return self.labelling.labels[sample_of(self.model).rows]

    @property
    def noise_name(self) -> str:
        return "outliers" if isinstance(self.model, OutliersModel) else "noise"

    @property
    def has_tree(self) -> bool:
        return isinstance(self.model, TreeModel)

    @property
    def tree_model(self) -> TreeModel:
        return self.model.as_kind(TreeModel, "tree to draw")

    @property
    def min_size(self) -> int:
        return self.cut.min_cluster_size or self.tree_model.min_size

    @cached_property
    def condensed(self) -> CondensedTree:
        return self.tree_model.hierarchy.condense_tree(self.min_size)

    @cached_property
    def branches(self) -> DrawnBranches:
        return branches_of(self.tree_model.hierarchy, self.condensed)

    @cached_property
    def nodes(self) -> np.ndarray:
        """Each cluster's node, or -1."""
        return np.array([-1 if node is None else node for node in self.labelling.nodes()], np.intp)

    @cached_property
    def height(self) -> float | None:
        """Where the cut crosses the tree, if it is one level line."""
        if self.cut.cut in ("level", "mass"):
            return self.tree_model.hierarchy.height_of(self.cut)
        return self.cut.eps

    @property
    def is_level_set_tree(self) -> bool:
        return isinstance(self.tree_model.hierarchy, LevelSets)

    @cached_property
    def colours(self) -> np.ndarray:
        """Each cluster's place in the palette, and then those of the ranks -2 and -1.

        A cluster keeps the colour of its branch as the cut moves, unless a larger one has taken it.
        """
        if isinstance(self.model, OutliersModel):
            return np.append(np.full(len(self.sizes) + 1, -1), ALARM)
        colours = np.arange(len(self.sizes)) % COLOURS
        if isinstance(self.model, DedupModel):
            colours[self.sizes == 1] = -1
        elif self.has_tree:
            preferred = np.append(self.branches.lines, -1)[self.nodes[:COLOURS]].tolist()
            free = [colour for colour in range(COLOURS) if colour not in preferred]
            for rank, colour in enumerate(preferred):
                colours[rank] = (
                    colour if 0 <= colour < COLOURS and colour not in preferred[:rank] else free.pop(0)
                )
        return np.append(colours, [-1, -1])

    def branch_clusters(self) -> tuple[np.ndarray, np.ndarray]:
        """The rank of the cluster that each branch ends in, or -1, and the height at which it enters it."""
        branches, ranks = self.branches, np.full(len(self.condensed) + 1, -1)
        # The smallest first, so that a node that is named twice goes to the larger cluster.
        ranks[self.nodes[::-1]] = np.arange(len(self.nodes))[::-1]
        chosen, holders = outermost(self.condensed, ranks[:-1] >= 0)
        held_by = np.append(chosen, -1)[holders[branches.last_nodes]]
        entries = np.minimum(branches.starts, self.condensed.births[held_by])
        if self.height is not None:
            entries = np.minimum(entries, self.height)
        return np.where(held_by < 0, -1, ranks[held_by]), np.where(held_by < 0, branches.ends, entries)
