"""Chooses the settings of a density tree's cut, by one rule for all data.

It starts from excess of mass at the square root of the records, and asks of each node whether it stands out
more than chance would make it. Densities are compared in logarithms, in the data's local dimension.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from isopleth.algorithms.auto._evidence import background_edge, clearest_split, evidence_of
from isopleth.algorithms.auto.density_params import ISLAND_GAP, SMALLEST_ISLAND
from isopleth.algorithms.auto.resolution import Resolution
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.sampling import quantile
from isopleth.algorithms.hierarchy._nodes import excess_of_mass, outermost, undo_splits_below
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy

SMALLEST_CLUSTER = 8
MANY_GROUPS = 10
# Clusters that hold over this share leave little as noise.
HELD_SHARE = 0.75
LARGEST_ISLAND = 24
# In multiples of the contrast that chance gives: what marks a clump of noise, what shows that leaves are
# distinct, on average, what shows a split that is finer than a rounded field, and what shows a small cluster.
CLUMP = 0.5
DISTINCT = 0.85
CLEAR = 1.5
UNMISTAKABLE = 2.0
# From here on, a cluster's node holds only its core, and most records are in none.
MANY_DIMENSIONS = 4
# Among few records a wide gap comes by chance: this, over their number, adds to an island's.
CHANCE_GAP = 25
# Rounding gives smooth counts. A record repeated this many times as often as the next is a common record.
COMMON = 5
# A background is all joined up within this much log density of its edge.
BACKGROUND = 3.0
# Noise is the clusters' own halo, not a background, if its log density is this near their fringe and middle.
HALO_TO_FRINGE = 1.0
HALO_TO_MIDDLE = 3.0
# A record is remote when it is this much less dense, in logarithms, than the upper quartile.
REMOTE = 4.0


@dataclass
class Candidate:
    cut: Cut
    condensed: CondensedTree
    evidence: np.ndarray  # for every node
    nodes: np.ndarray  # the clusters


def best_density_cut(
    hierarchy: Hierarchy, neighbours: int, dimension: float, points: Points, row_of_point: np.ndarray
) -> Cut:
    """`neighbours` set each point's core distance, and `dimension` is the points' intrinsic dimension."""
    resolution = Resolution.of(hierarchy.tree, neighbours, points, row_of_point)
    return CutChooser(hierarchy, neighbours, dimension, resolution).best_cut()


class CutChooser:
    def __init__(
        self, hierarchy: Hierarchy, neighbours: int, dimension: float, resolution: Resolution
    ) -> None:
        self._hierarchy, self._tree = hierarchy, hierarchy.tree
        self._neighbours, self._dimension, self._resolution = neighbours, dimension, resolution
        repeats = resolution.repeats if resolution.spacing else 1
        self._usual_size = max(round(math.sqrt(self._tree.records * repeats)), 2)
        self._least_size = max(SMALLEST_CLUSTER * repeats, neighbours)
        if resolution.spacing:
            self._least_size = max(self._least_size, min(int(self._tree.counts.max()) + 1, self._usual_size))
        # Splits up to the floor are undone. It covers each rounded field, unless that hides a real split.
        self._floor = resolution.spacing
        for low, high in resolution.steps:
            usual = self._candidate(self._usual_size)
            if clearest_split(usual.condensed, usual.evidence, UNMISTAKABLE, low) >= CLEAR:
                break
            self._floor = max(self._floor, high)
        self._typical_distance = max(resolution.cores[len(resolution.cores) // 2], self._floor)

    def best_cut(self) -> Cut:
        if islands := self._islands():
            return islands
        if cores := self._cores():
            return self._with_halo(cores)
        found = self._best_size()
        if not len(found.condensed):
            return found.cut
        if not self._is_split(found):
            return self._common_records(1) or self._many_small() or self._one_cluster(found.condensed)
        if common := self._common_records(len(found.nodes)):
            return common
        found = self._or_leaves(found)
        if edge := self._background(found):
            return replace(found.cut, max_epsilon=edge)
        return self._with_halo(found)

    def _candidate(self, size: int, kind: Literal["eom", "leaf"] = "eom") -> Candidate:
        condensed = self._hierarchy.condense_tree(size)
        chosen = excess_of_mass(condensed) if kind == "eom" else condensed.leaves()
        if self._floor:
            undo_splits_below(condensed, chosen, self._floor)
        cut = Cut(kind, size, self._floor or None)
        return Candidate(cut, condensed, self._evidence(condensed), outermost(condensed, chosen)[0])

    def _evidence(self, condensed: CondensedTree) -> np.ndarray:
        return evidence_of(
            condensed, self._dimension, self._neighbours, self._resolution.repeats, self._floor
        )

    def _is_split(self, found: Candidate) -> bool:
        # The more dimensions, the more rarely chance splits off a large piece at all.
        by_chance = min(max(3 / self._dimension, 0.3), 1)
        condensed = found.condensed
        return (
            condensed.root_count > 1 or clearest_split(condensed, found.evidence, UNMISTAKABLE) >= by_chance
        )

    def _islands(self) -> Cut | None:
        """Groups too small to show a density are still clusters, if most records lie in such, far apart."""
        tree, size = self._tree, max(self._neighbours, SMALLEST_ISLAND)
        if self._resolution.spacing or size >= SMALLEST_CLUSTER:
            return None
        far = tree.heights.searchsorted(ISLAND_GAP * self._typical_distance)
        if 2 * LARGEST_ISLAND * (np.count_nonzero(tree.sizes[far:] >= size) + len(tree.roots)) < tree.records:
            return None
        found, gap = self._candidate(size), ISLAND_GAP + CHANCE_GAP / tree.records
        condensed, sizes = found.condensed, found.condensed.sizes[found.nodes]
        apart = (condensed.births > gap * condensed.deaths)[found.nodes] & (sizes <= LARGEST_ISLAND)
        return found.cut if 2 * sizes[apart].sum() > tree.records else None

    def _cores(self) -> Candidate | None:
        """In many dimensions, as for embeddings: a finer cut, if its clusters have more evidence in all."""
        if self._dimension < MANY_DIMENSIONS:
            return None
        size, usual = self._usual_size, self._candidate(self._usual_size, "leaf")
        if len(usual.nodes) > 1 and self._holds_most(usual):
            return None
        best, most, rivals = None, self._worth(self._candidate(size)), [usual]
        while size > self._least_size:
            size = max(size * 2 // 3, self._least_size)
            rivals += [self._candidate(size), self._candidate(size, "leaf")]
        for rival in rivals:
            if (worth := self._worth(rival)) > most + CLUMP:
                best, most = rival, worth
        return best

    def _worth(self, found: Candidate) -> float:
        if len(found.nodes) < 2 or not self._is_split(found):
            return 0.0
        return float((np.minimum(found.evidence[found.nodes], UNMISTAKABLE) - CLUMP).sum())

    def _best_size(self) -> Candidate:
        """The usual size, or less where that finds more small clusters than it invents."""
        usual, least = self._usual_size, self._least_size
        if usual < 1.5 * least:
            return self._candidate(usual)
        fine = self._hierarchy.condense_tree(least)
        # Copies of one record inside a cluster are dense too, but they do not lie apart.
        apart = fine.births > self._typical_distance * math.exp(UNMISTAKABLE / self._dimension)
        small = outermost(fine, apart & (fine.sizes < usual) & (self._evidence(fine) >= UNMISTAKABLE))[0]
        sizes = sorted(fine.sizes.take(small).tolist())
        for size in dict.fromkeys(sizes and (sizes[0], sizes[(len(sizes) - 1) // 2])):
            found = self._candidate(max(size * 3 // 4, least))
            evidence = found.evidence[found.nodes[found.condensed.sizes[found.nodes] < usual]]
            if np.count_nonzero(evidence >= UNMISTAKABLE) > 2 * np.count_nonzero(evidence < 1):
                return found
        return self._candidate(usual)

    def _or_leaves(self, found: Candidate) -> Candidate:
        """Excess of mass guards against chance splits. If the leaves it joins stand out, they are real."""
        condensed, joined = found.condensed, found.condensed.leaves()
        joined[found.nodes] = False
        evidence = found.evidence[joined & (condensed.births > self._floor)]
        if evidence.sum() < DISTINCT * max(len(evidence), 1):
            return found
        return self._candidate(condensed.min_size, "leaf")

    def _common_records(self, found: int) -> Cut | None:
        """Variants fill the steps between common records of flags, so only their counts tell those apart."""
        if not self._resolution.steps or self._resolution.cores[0] > 0:
            return None
        counts = np.sort(self._tree.counts[self._tree.counts >= self._neighbours])[::-1]
        drops = np.flatnonzero(counts[:-1] >= np.maximum(COMMON * counts[1:], self._usual_size)) + 1
        return Cut("leaf", int(counts[drops[0]]) + 1) if len(drops) and drops[0] > found else None

    def _many_small(self) -> Cut | None:
        """Small groups that prove nothing one by one, but hold most records and are typically no clumps."""
        found = self._candidate(self._least_size, "leaf")
        if len(found.nodes) < MANY_GROUPS or not self._holds_most(found):
            return None
        return found.cut if quantile(found.evidence[found.nodes], 0.5) >= CLUMP else None

    def _holds_most(self, found: Candidate) -> bool:
        return bool(found.condensed.sizes[found.nodes].sum() > HELD_SHARE * self._tree.records)

    def _one_cluster(self, condensed: CondensedTree) -> Cut:
        exit_distances = np.append(
            condensed.exit_distances.take(self._resolution.sample), split := condensed.deaths[0]
        )
        remote = self._remote(max(quantile(exit_distances[exit_distances < np.inf], 0.75), self._floor))
        epsilon = max(remote, math.nextafter(split, math.inf) if split else 0)
        edge = self._background_edge(condensed.peaks[0], is_certain=False)
        return Cut("eom", condensed.min_size, epsilon, allow_single_cluster=True, max_epsilon=edge)

    def _background(self, found: Candidate) -> float | None:
        """The edge of an even background, if the real clusters all rise out of it and meet in it."""
        evidence, peaks = found.evidence.take(found.nodes), found.condensed.peaks.take(found.nodes)
        if not np.count_nonzero(real := evidence >= 1):
            return None
        peak = peaks[real].max()
        sparse_clumps = np.count_nonzero(peaks[evidence < CLUMP] > peak * math.exp(1 / self._dimension))
        if not (edge := self._background_edge(peak, is_certain=bool(sparse_clumps >= 2))):
            return None
        meeting = found.condensed.births[found.nodes[real]].max()
        return edge if edge < meeting < edge * math.exp(BACKGROUND / self._dimension) else None

    def _background_edge(self, peak: float, is_certain: bool) -> float | None:
        edge = background_edge(self._resolution.cores, self._dimension, is_certain)
        return edge if edge and edge > max(peak, self._floor) else None

    def _with_halo(self, found: Candidate) -> Cut:
        """Where clusters overlap, what lies between them belongs to them."""
        condensed, resolution = found.condensed, self._resolution
        slots = condensed.layout.slots.take(resolution.sample)
        held = condensed.labels_at(slots, found.nodes, np.zeros(len(found.nodes), np.int32)) >= 0
        members, noise = resolution.cores[held], resolution.cores[~held]
        if resolution.spacing:
            exit_distances = condensed.exit_distances.take(resolution.sample)
            members, noise = np.sort(exit_distances[held]), np.sort(exit_distances[~held])
        if not len(members) or not len(noise):
            return found.cut
        middle, upper, fringe = (
            max(members[int(at * (len(members) - 1))], self._floor) for at in (0.5, 0.75, 0.9)
        )
        # The halo starts at the fringe, or a step on if distances are tied there. In many dimensions its
        # density then falls far in a short way.
        flat = min(self._dimension, 3)
        for share, near, rise in (
            (0.1, fringe, HALO_TO_FRINGE / (flat if fringe == upper else self._dimension)),
            (0.5, fringe, HALO_TO_FRINGE / flat),
            (0.5, middle, HALO_TO_MIDDLE / flat),
        ):
            if noise[int(share * (len(noise) - 1))] >= max(near * math.exp(rise), near + self._floor):
                return found.cut
        return replace(found.cut, noise="nearest", noise_distance=self._remote(upper))

    def _remote(self, upper_quartile: float) -> float:
        return float(upper_quartile) * min(max(math.exp(REMOTE / self._dimension), 1.5), 6.0)
