"""Chooses the settings of a tree's cut, by one rule for all data.

It starts from excess of mass at the square root of the records, and asks of each node whether it stands out
more than chance would make it. Densities are compared in logarithms, in the data's local dimension.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from isopleth.algorithms.hierarchy import _condensing, selection
from isopleth.algorithms.hierarchy.condensed import CondensedTree
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchies import Hierarchy
from isopleth.algorithms.hierarchy.merge_tree import MergeTree

SAMPLED_POINTS = 4096
SMALLEST_CLUSTER = 8
MOST_LINKAGE_CLUSTERS = 50
# In multiples of the contrast that chance gives: what shows that leaves are distinct, on average, and what
# shows a small cluster.
DISTINCT = 0.85
UNMISTAKABLE = 2.0
# Noise is the clusters' own skirt, not a background, if its log density is this near their fringe and middle.
SKIRT_TO_FRINGE = 1.0
SKIRT_TO_MIDDLE = 3.0
# A record is remote when it is this much less dense, in logarithms, than the upper quartile.
REMOTE = 4.0


def local_dimension(distances: np.ndarray) -> float:
    """Levina and Bickel's estimate from rows of ascending neighbour distances; 2 where they show nothing."""
    if distances.shape[1] < 3:
        return 2.0
    rows = distances[(distances[:, 1] > 0) & (distances[:, -1] < np.inf), 1:]
    if not len(rows):
        return 2.0
    logs = np.log(rows)
    spread = (logs[:, -1].sum() * rows.shape[1] - logs.sum()) / (rows.size - len(rows))
    return min(max(1 / spread, 1.0), 50.0) if spread > 1e-9 else 2.0


@dataclass(frozen=True)
class Chooser:
    hierarchy: Hierarchy
    neighbours: int
    dimension: float

    def best_cut(self) -> Cut:
        size = self._size()
        condensed, cut = self.hierarchy.condensed(size), Cut("eom", size)
        if not len(condensed):
            return cut
        evidence = self._evidence(condensed)
        # The more dimensions, the more rarely chance splits off a large piece at all.
        by_chance = min(max(3 / self.dimension, 0.3), 1)
        if condensed.root_count == 1 and _clearest_split(condensed, evidence) < by_chance:
            falls = np.append(condensed.falls[self._sample()], condensed.bottoms[0])
            sparse = _quantile(falls[falls < np.inf], 0.75)
            first_split = math.nextafter(condensed.bottoms[0], math.inf) if condensed.bottoms[0] else 0
            return Cut("eom", size, max(self._remote(sparse), first_split), allow_single_cluster=True)
        chosen, leaves = selection.excess_of_mass(condensed, cut), condensed.child_counts == 0
        nodes, holders = condensed.outermost(chosen)
        # Excess of mass guards against chance splits. If the leaves it joins stand out, they are real.
        joined = evidence[leaves & ~leaves[nodes][holders]]
        if len(joined) and joined.mean() >= DISTINCT:
            cut, nodes = Cut("leaf", size), np.flatnonzero(leaves)
        return self._with_skirt(cut, condensed, nodes)

    def _evidence(self, condensed: CondensedTree) -> np.ndarray:
        """How much denser each node is than the level where it begins, over what uniform data would show."""
        excess = _condensing.total_beneath(condensed.parents, condensed.stabilities) / condensed.sizes
        contrast = self.dimension * np.log1p(condensed.tops * (excess + np.finfo(float).tiny))
        # On a line one chance gap is enough to split, and few neighbours make a rough density.
        roughness = max(2 / self.dimension**2, 1) * math.sqrt(6 / self.neighbours)
        return contrast / (roughness * (0.5 + 2.5 / np.sqrt(condensed.sizes)))

    def _size(self) -> int:
        """The root of the records, or less where that finds more small clusters than it invents."""
        tree = self.hierarchy.tree
        usual, smallest = max(round(math.sqrt(tree.records)), 2), max(SMALLEST_CLUSTER, self.neighbours)
        if usual < 1.5 * smallest:
            return usual
        fine = self.hierarchy.condensed(smallest)
        middle = _quantile(tree.births[self._sample()], 0.5)
        # Copies of one record inside a cluster are dense too, but they do not lie apart.
        apart = fine.tops > middle * math.exp(UNMISTAKABLE / self.dimension)
        small = apart & (fine.sizes < usual) & (self._evidence(fine) >= UNMISTAKABLE)
        sizes = fine.sizes[fine.outermost(small)[0]]
        for share in (0, 0.5) if len(sizes) else ():
            size = max(int(0.75 * _quantile(sizes, share)), smallest)
            condensed = self.hierarchy.condensed(size)
            nodes, _ = condensed.outermost(selection.excess_of_mass(condensed, Cut()))
            evidence = self._evidence(condensed)[nodes[condensed.sizes[nodes] < usual]]
            if np.count_nonzero(evidence >= UNMISTAKABLE) > 2 * np.count_nonzero(evidence < 1):
                return size
        return usual

    def _with_skirt(self, cut: Cut, condensed: CondensedTree, nodes: np.ndarray) -> Cut:
        """Where clusters overlap, what lies between them belongs to them."""
        sample = self._sample()
        held = (
            condensed.painted(nodes, np.zeros(len(nodes), np.int32))[condensed.tree.layout.slots[sample]] >= 0
        )
        if held.all() or not held.any():
            return cut
        births = condensed.tree.births[sample]
        members, noise = births[held], _quantile(births[~held], 0.5)
        for share, limit in ((0.9, SKIRT_TO_FRINGE), (0.5, SKIRT_TO_MIDDLE)):
            if noise >= _quantile(members, share) * math.exp(limit / self.dimension):
                return cut
        return replace(cut, noise="nearest", noise_distance=self._remote(_quantile(members, 0.75)))

    def _remote(self, upper_quartile: float) -> float:
        return upper_quartile * min(max(math.exp(REMOTE / self.dimension), 1.5), 6.0)

    def _sample(self) -> np.ndarray:
        """Points spread evenly over the records, so that one with copies is drawn as often as they are."""
        tree = self.hierarchy.tree
        ranks = np.arange(0, tree.records, tree.records // SAMPLED_POINTS + 1)
        return (
            ranks if tree.records == len(tree.counts) else tree.counts.cumsum().searchsorted(ranks, "right")
        )


def _clearest_split(condensed: CondensedTree, evidence: np.ndarray) -> float:
    """Both sides must stand out: a peak does so against any chance clump on its slope."""
    order = np.lexsort((evidence, condensed.parents))
    parents, ranked = condensed.parents[order], evidence[order]
    products = ranked[:-1] * np.minimum(ranked[1:], UNMISTAKABLE)
    return math.sqrt(products[parents[:-1] == parents[1:]].max(initial=0))


def _quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def widest_gap(tree: MergeTree) -> Cut:
    """For a linkage: the count at which the next merge is the most times higher than the last."""
    heights = tree.heights[-min(MOST_LINKAGE_CLUSTERS, max(math.isqrt(len(tree.counts)), 3)) :]
    heights = heights[heights > 0]
    rises = heights[1:] / heights[:-1]
    undone = len(rises) - int(rises.argmax()) if rises.max(initial=1) > 1 else 0
    return Cut("count", 1, k=len(tree.roots) + undone)
