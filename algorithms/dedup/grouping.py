"""A tree of merges, read at a threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.priors import SURE


class Doubts(NamedTuple):
    """The merges that are not sure, whether they were made or not."""

    pairs: Pairs
    probabilities: np.ndarray


@dataclass(frozen=True)
class Grouping:
    """The tree's points are `rows`, which are sorted, and a height is one less a probability."""

    rows: np.ndarray
    tree: MergeTree
    threshold: float

    @cached_property
    def groups(self) -> np.ndarray:
        return self.tree.components(1 - self.threshold)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """The probability of each row's first merge or, if it is alone, that it matches nothing."""
        edges, lowest = self.tree.edges, np.ones(len(self.rows))
        np.minimum.at(lowest, np.concatenate([edges.a, edges.b]), np.tile(edges.weights, 2))
        return np.where(lowest <= 1 - self.threshold, 1 - lowest, lowest)

    def doubts(self) -> Doubts:
        edges = self.tree.edges
        unsure = edges.weights > 1 - max(SURE, self.threshold)
        return Doubts(
            Pairs(self.rows[edges.a[unsure]], self.rows[edges.b[unsure]]), 1 - edges.weights[unsure]
        )

    def joining_heights(self, pairs: Pairs) -> np.ndarray:
        """The least height at which each pair of rows is in one entity; 1 if it never is."""
        tree, count = self.tree, len(self.rows)
        parents, steps = np.arange(count), np.full(count, len(tree.heights))
        parents[tree.absorbed], steps[tree.absorbed] = tree.into, np.arange(len(tree.heights))
        (a, b), last = self.rows.searchsorted([pairs.a, pairs.b]), np.zeros(len(pairs), int)
        # The one that was absorbed sooner moves on, until they meet or both are roots.
        while len(apart := np.flatnonzero((a != b) & (last < len(tree.heights)))):
            one, other = a[apart], b[apart]
            one, other = np.where(steps[one] < steps[other], (one, other), (other, one))
            a[apart], b[apart], last[apart] = parents[one], other, steps[one]
        return np.append(tree.heights, 1)[last]
