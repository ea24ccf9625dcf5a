"""A tree of merges, read at a threshold."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree

DEFAULT_THRESHOLD = 0.5
SURE = 0.95


@dataclass(frozen=True)
class Grouping:
    """The tree's points are `rows`, and a height is one less a probability."""

    rows: np.ndarray
    tree: MergeTree
    threshold: float

    @cached_property
    def groups(self) -> np.ndarray:
        return self.tree.components(1 - self.threshold)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """That a row belongs with the first that it joined or, if it is alone, with none."""
        edges, lowest = self.tree.edges, np.ones(len(self.rows))
        np.minimum.at(lowest, np.concatenate([edges.a, edges.b]), np.tile(edges.weights, 2))
        return np.where(lowest <= 1 - self.threshold, 1 - lowest, lowest)

    def doubts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two rows and the probability of each merge that is not sure, whether it was made or not."""
        edges = self.tree.edges
        unsure = edges.weights > 1 - max(SURE, self.threshold)
        return self.rows[edges.a[unsure]], self.rows[edges.b[unsure]], 1 - edges.weights[unsure]
