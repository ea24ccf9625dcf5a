"""Chooses the settings of a tree's cut, by one rule for all data.

It starts from excess of mass at the square root of the records, and asks of each node whether it stands out
more than chance would make it. Densities are compared in logarithms, in the data's local dimension.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from isopleth.algorithms.cached import cached_property
from isopleth.algorithms.hierarchy import _condensing, selection
from isopleth.algorithms.hierarchy.condensed import CondensedTree
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.densities import ISLAND_GAP, SMALLEST_ISLAND, background_edge, quantile
from isopleth.algorithms.hierarchy.hierarchies import Hierarchy
from isopleth.algorithms.hierarchy.merge_tree import MergeTree

SAMPLED_POINTS = 4096
SMALLEST_CLUSTER = 8
MOST_LINKAGE_CLUSTERS = 50
# In multiples of the contrast that chance gives: what marks a clump of noise, what shows that leaves are
# distinct, on average, and what shows a small cluster.
CLUMP = 0.5
DISTINCT = 0.85
UNMISTAKABLE = 2.0
# Among few records a wide gap comes by chance: this, over their number, adds to an island's.
CHANCE_GAP = 25
# A background is all joined up within this much log density of its edge.
BACKGROUND = 3.0
# Noise is the clusters' own skirt, not a background, if its log density is this near their fringe and middle.
SKIRT_TO_FRINGE = 1.0
SKIRT_TO_MIDDLE = 3.0
# A record is remote when it is this much less dense, in logarithms, than the upper quartile.
REMOTE = 4.0


@dataclass(frozen=True)
class Chooser:
    """`step` is that of rounded numbers, or 0: the splits below it are the rounding's, not the data's."""

    hierarchy: Hierarchy
    neighbours: int
    dimension: float
    step: float

    def best_cut(self) -> Cut:
        if islands := self._islands():
            return islands
        size = self._size()
        condensed, cut = self.hierarchy.condensed(size), Cut("eom", size, self.step or None)
        if not len(condensed):
            return cut
        evidence = self._evidence(condensed)
        # The more dimensions, the more rarely chance splits off a large piece at all.
        by_chance = min(max(3 / self.dimension, 0.3), 1)
        if condensed.root_count == 1 and _clearest_split(condensed, evidence) < by_chance:
            return self._one_cluster(size, condensed)
        nodes, holders = self._most_stable(condensed)
        # Excess of mass guards against chance splits. If the leaves it joins stand out, they are real.
        leaves = condensed.child_counts == 0
        joined = evidence[leaves & ~leaves[nodes][holders]]
        if len(joined) and joined.mean() >= DISTINCT and not self.step:
            cut, nodes = Cut("leaf", size), np.flatnonzero(leaves)
        if edge := self._background(condensed, nodes, evidence[nodes]):
            return replace(cut, max_epsilon=edge)
        return self._with_skirt(cut, condensed, nodes)

    def _islands(self) -> Cut | None:
        """Groups too small to show a density are still clusters, if most records lie in such, far apart."""
        tree, size = self.hierarchy.tree, max(self.neighbours, SMALLEST_ISLAND)
        far = tree.heights.searchsorted(ISLAND_GAP * self._typical_distance)
        gaps = np.count_nonzero(tree.sizes[far:] >= size) + len(tree.roots)
        if self.step or size >= SMALLEST_CLUSTER or 2 * gaps * SMALLEST_CLUSTER < tree.records:
            return None
        condensed = self.hierarchy.condensed(size)
        nodes, _ = self._most_stable(condensed)
        sizes = condensed.sizes[nodes]
        gap = ISLAND_GAP + CHANCE_GAP / tree.records
        apart = (condensed.tops[nodes] > gap * condensed.bottoms[nodes]) & (sizes < SMALLEST_CLUSTER)
        return Cut("eom", size) if 2 * sizes[apart].sum() > tree.records else None

    def _one_cluster(self, size: int, condensed: CondensedTree) -> Cut:
        falls = np.append(condensed.falls[self._sample], condensed.bottoms[0])
        remote = self._remote(max(quantile(falls[falls < np.inf], 0.75), self.step))
        first_split = math.nextafter(condensed.bottoms[0], math.inf) if condensed.bottoms[0] else 0
        edge = self._background_edge(is_certain=False)
        edge = edge if edge and condensed.peaks[0] < edge else None
        return Cut("eom", size, max(remote, first_split), allow_single_cluster=True, max_epsilon=edge)

    def _most_stable(self, condensed: CondensedTree) -> tuple[np.ndarray, np.ndarray]:
        cut = Cut(epsilon=self.step)
        return condensed.outermost(
            selection.undo_low_splits(condensed, selection.excess_of_mass(condensed, cut), cut)
        )

    def _background(self, condensed: CondensedTree, nodes: np.ndarray, evidence: np.ndarray) -> float | None:
        """The edge of an even background, if the real clusters all rise out of it and meet in it."""
        real, clumps = nodes[evidence >= 1], nodes[evidence < CLUMP]
        if not len(real):
            return None
        peak = condensed.peaks[real].max()
        sparse_clumps = np.count_nonzero(condensed.peaks[clumps] > peak * math.exp(1 / self.dimension))
        edge = self._background_edge(is_certain=bool(sparse_clumps >= 2))
        if edge and peak < edge < condensed.tops[real].max() < edge * math.exp(BACKGROUND / self.dimension):
            return edge
        return None

    def _background_edge(self, is_certain: bool) -> float | None:
        return background_edge(self.hierarchy.tree.births[self._sample], self.dimension, is_certain)

    def _evidence(self, condensed: CondensedTree) -> np.ndarray:
        """How much denser each node is than the level where it begins, over what uniform data would show."""
        excess = _condensing.total_beneath(condensed.parents, condensed.stabilities) / condensed.sizes
        contrast = self.dimension * np.log1p(condensed.tops * (excess + np.finfo(float).tiny))
        # On a line one chance gap is enough to split, and few neighbours make a rough density.
        roughness = max(2 / self.dimension**2, 1) * math.sqrt(6 * self._repeats / self.neighbours)
        by_chance = roughness * (0.5 + 2.5 * np.sqrt(self._repeats / condensed.sizes))
        return np.where(condensed.tops > self.step, contrast / by_chance, 0)

    def _size(self) -> int:
        """The root of the records, or less where that finds more small clusters than it invents."""
        tree = self.hierarchy.tree
        usual, smallest = max(round(math.sqrt(tree.records)), 2), max(SMALLEST_CLUSTER, self.neighbours)
        if usual < 1.5 * smallest:
            return usual
        fine = self.hierarchy.condensed(smallest)
        # Copies of one record inside a cluster are dense too, but they do not lie apart.
        apart = fine.tops > self._typical_distance * math.exp(UNMISTAKABLE / self.dimension)
        small = apart & (fine.sizes < usual) & (self._evidence(fine) >= UNMISTAKABLE)
        sizes = fine.sizes[fine.outermost(small)[0]]
        for share in (0, 0.5) if len(sizes) else ():
            size = max(int(0.75 * quantile(sizes, share)), smallest)
            condensed = self.hierarchy.condensed(size)
            nodes, _ = self._most_stable(condensed)
            evidence = self._evidence(condensed)[nodes[condensed.sizes[nodes] < usual]]
            if np.count_nonzero(evidence >= UNMISTAKABLE) > 2 * np.count_nonzero(evidence < 1):
                return size
        return usual

    def _with_skirt(self, cut: Cut, condensed: CondensedTree, nodes: np.ndarray) -> Cut:
        """Where clusters overlap, what lies between them belongs to them."""
        sample = self._sample
        slots = condensed.tree.layout.slots[sample]
        held = condensed.labels_at(slots, nodes, np.zeros(len(nodes), np.int32)) >= 0
        if held.all() or not held.any():
            return cut
        births = condensed.tree.births[sample]
        members, noise = np.maximum(births[held], self.step), quantile(births[~held], 0.5)
        for share, limit in ((0.9, SKIRT_TO_FRINGE), (0.5, SKIRT_TO_MIDDLE)):
            if noise >= quantile(members, share) * math.exp(limit / self.dimension):
                return cut
        return replace(cut, noise="nearest", noise_distance=self._remote(quantile(members, 0.75)))

    def _remote(self, upper_quartile: float) -> float:
        return upper_quartile * min(max(math.exp(REMOTE / self.dimension), 1.5), 6.0)

    @cached_property
    def _repeats(self) -> float:
        """How often a typical record is repeated, which adds no evidence, unless it is dense by itself."""
        counts = self.hierarchy.tree.counts
        repeats = quantile(counts[:: len(counts) // SAMPLED_POINTS + 1], 0.5)
        return repeats if repeats < self.neighbours and not self.step else 1

    @cached_property
    def _typical_distance(self) -> float:
        return max(quantile(self.hierarchy.tree.births[self._sample], 0.5), self.step)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Points spread evenly over the records, so that one with copies is drawn as often as they are."""
        tree = self.hierarchy.tree
        ranks = np.arange(0, tree.records, tree.records // SAMPLED_POINTS + 1)
        return (
            ranks if tree.records == len(tree.counts) else tree.counts.cumsum().searchsorted(ranks, "right")
        )


def _clearest_split(condensed: CondensedTree, evidence: np.ndarray) -> float:
    """Both sides must stand out: a peak does so against any chance clump on its slope."""
    order = np.lexsort((evidence, condensed.parents))[condensed.root_count :]
    parents, ranked = condensed.parents[order], evidence[order]
    products = ranked[:-1] * np.minimum(ranked[1:], UNMISTAKABLE)
    return math.sqrt(products[parents[:-1] == parents[1:]].max(initial=0))


def widest_gap(tree: MergeTree) -> Cut:
    """For a linkage: the count at which the next merge is the most times higher than the last."""
    heights = tree.heights[-min(MOST_LINKAGE_CLUSTERS, max(len(tree.counts) // 3, 3)) :]
    heights = heights[heights > 0]
    rises = heights[1:] / heights[:-1]
    undone = len(rises) - int(rises.argmax()) if rises.max(initial=1) > 1 else 0
    return Cut("count", 1, k=len(tree.roots) + undone)
