"""A merge tree and what its heights mean: it answers every cut."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, partial
from typing import ClassVar, cast

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.hierarchy import selection
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.hierarchy._nodes import excess_of_mass, undo_splits_below
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree
from isopleth.algorithms.hierarchy.cut import RECENT_CUTS, TAKES, Cut
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries
from isopleth.algorithms.hierarchy.partitions import (
    LinkagePartition,
    NodePartition,
    Partition,
    RadiusPartition,
)


class Hierarchy:
    """HDBSCAN's hierarchy: a height is a distance, up to `max_distance`. Its level is lambda, 1 / height."""

    cuts: ClassVar[tuple[str, ...]] = tuple(kind for kind in TAKES if kind != "threshold")
    node_partition: ClassVar[type[NodePartition]] = NodePartition

    def __init__(self, tree: MergeTree, max_distance: float = math.inf) -> None:
        self.tree = tree
        self.max_distance = max_distance

    @cached_property
    def condense_tree(self) -> Callable[[int], CondensedTree]:
        """From a `min_cluster_size` to the condensed tree."""
        return lru_cache(RECENT_CUTS)(partial(CondensedTree, SlotLayout(self.tree)))

    def point_measures(self) -> dict[str, np.ndarray]:
        """What the tree knows of each point's density, by name."""
        return {"core_distance": self.tree.core_distances}

    def levels(self, heights: np.ndarray) -> np.ndarray:
        return 1 / np.maximum(heights, self.tree.resolution)

    def log_levels(self, heights: np.ndarray) -> np.ndarray:
        return -np.log(np.maximum(heights, self.tree.resolution))

    @property
    def sparseness(self) -> np.ndarray:
        """A number for each point that is lowest where the points are densest."""
        return self.tree.core_distances

    def masses(self, heights: np.ndarray) -> np.ndarray:
        """The share of the records that are no denser than each height."""
        ordered, denser = self._by_density
        return (self.tree.records - denser[ordered.searchsorted(heights)]) / self.tree.records

    def presence(self, condensed: CondensedTree) -> np.ndarray:
        """The least height at which an upper level set holds each point."""
        return condensed.exit_distances

    def ends(self, condensed: CondensedTree) -> np.ndarray:
        """The height at which each node stops being a cluster of an upper level set."""
        return condensed.deaths

    def leaves(self, condensed: CondensedTree) -> np.ndarray:
        """A tree that never splits has none, as in scikit-learn."""
        return condensed.leaves() if len(condensed) > 1 else np.zeros(len(condensed), bool)

    def partition(self, cut: Cut, min_cluster_size: int, boundaries: Boundaries | None = None) -> Partition:
        """The clusters of a resolved cut. With `boundaries`, those at a radius take their boundary points."""
        if cut.eps is not None:
            if cut.eps > self.max_distance:
                raise self._past_the_top("eps")
            return RadiusPartition(
                self.tree,
                boundaries,
                cut.eps,
                cut.min_cluster_size,
                lambda: self.condense_tree(min_cluster_size),
            )
        condensed, k = self.condense_tree(min_cluster_size), cast(int, cut.k)
        match cut.cut:
            case "eom" | "leaf":
                return self._select_clusters(condensed, cut)
            case "level" | "mass":
                return self._upper_level_set(condensed, cut)
            case "k_level":
                return self.node_partition(condensed, selection.k_level(condensed, self.ends(condensed), k))
            case "first_k":
                return self.node_partition(condensed, selection.first_k(condensed, k))
        return self.node_partition(condensed, selection.exactly(condensed, k))

    def selected(self, condensed: CondensedTree, cut: Cut) -> np.ndarray:
        """HDBSCAN's cluster selection. `epsilon` is scikit-learn's `cluster_selection_epsilon`."""
        if cut.cut == "eom":
            chosen = excess_of_mass(condensed, cut.max_cluster_size, cut.allow_single_cluster)
        else:
            chosen = self.leaves(condensed)
        if cut.epsilon:
            undo_splits_below(condensed, chosen, cut.epsilon, cut.allow_single_cluster)
        return chosen

    def _select_clusters(self, condensed: CondensedTree, cut: Cut) -> Partition:
        chosen = self.selected(condensed, cut)
        # A point that leaves its cluster above this height is noise.
        highest = math.inf if cut.max_epsilon is None else cut.max_epsilon
        if cut.allow_single_cluster and condensed.root_count == 1 and chosen[0]:
            highest = min(highest, cut.epsilon or condensed.deaths[0])
        if highest == math.inf:
            return self.node_partition(condensed, chosen)
        below = condensed.exit_distances, math.nextafter(highest, math.inf)
        return self.node_partition(condensed, chosen & (condensed.peaks <= highest), below)

    def _upper_level_set(self, condensed: CondensedTree, cut: Cut) -> Partition:
        height = self.height_of(cut)
        if height > math.nextafter(self.max_distance, math.inf):
            raise self._past_the_top(str(cut.cut))
        alive = selection.alive(condensed, self.ends(condensed), height)
        return self.node_partition(condensed, alive, (self.presence(condensed), height))

    @cached_property
    def _by_density(self) -> tuple[np.ndarray, np.ndarray]:
        """The points' sparseness in rising order, and how many records come before each and in all."""
        order = self.sparseness.argsort()
        return self.sparseness[order], np.append(0, self.tree.counts[order].cumsum())

    def height_of(self, cut: Cut) -> float:
        """The least height that a `level` or `mass` cut leaves out."""
        if cut.mass is None:
            return self._height_of_level(cut)
        dropped = round(cut.mass * self.tree.records)
        ordered, denser = self._by_density
        return (
            float(ordered[denser.searchsorted(self.tree.records - dropped, "right") - 1])
            if dropped
            else math.inf
        )

    def _height_of_level(self, cut: Cut) -> float:
        """Bisects on the height's bits, so that a level copied from the `tree` table cuts exactly there."""
        levels, level = (
            (self.levels, cut.level) if cut.log_level is None else (self.log_levels, cut.log_level)
        )
        if cut.level == 0:
            return math.inf

        def is_low_enough(bits: int) -> bool:
            return bool(levels(np.array([bits]).view(float))[0] <= level)

        infinity = int(np.array(np.inf).view(np.int64))
        return float(np.array(bisect_left(range(infinity), True, key=is_low_enough)).view(float))

    def _past_the_top(self, name: str) -> InputError:
        return InputError(
            f"This {name} lies past the fit's max_distance of {self.max_distance!r}, where the tree stops. "
            "It offers radius, level and mass below that, and auto, eom, leaf, count, first_k and k_level. "
            "For more, fit again with a larger max_distance.",
            field=name,
            code="invalid_cut",
        )


class Linkage(Hierarchy):
    """An agglomerative or divisive hierarchy: every point is there from height 0, and has no density."""

    cuts = tuple(kind for kind in Hierarchy.cuts if kind not in ("level", "mass"))
    node_partition = LinkagePartition

    def point_measures(self) -> dict[str, np.ndarray]:
        return {}

    @cached_property
    def sparseness(self) -> np.ndarray:
        first_merges = np.where(self.tree.counts > 1, 0, np.inf)
        for ends in (self.tree.absorbed, self.tree.into):
            np.minimum.at(first_merges, ends, self.tree.heights)
        return first_merges


class LevelSets(Hierarchy):
    """A level-set tree: a height is the radius that holds k records, and its level is their density."""

    cuts = tuple(kind for kind in Hierarchy.cuts if kind != "radius")

    def __init__(self, tree: MergeTree, k: int, dimension: int) -> None:
        super().__init__(tree)
        log_unit_ball = dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)
        self._log_unit_level = math.log(k / tree.records) - log_unit_ball
        self._dimension = dimension

    def point_measures(self) -> dict[str, np.ndarray]:
        return {"log_density": self.log_levels(self.tree.core_distances)}

    def levels(self, heights: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(self.log_levels(heights))

    def log_levels(self, heights: np.ndarray) -> np.ndarray:
        return self._log_unit_level + self._dimension * super().log_levels(heights)

    def presence(self, condensed: CondensedTree) -> np.ndarray:
        return self.tree.core_distances

    def ends(self, condensed: CondensedTree) -> np.ndarray:
        """A leaf lasts as long as any point of the pieces that it breaks into."""
        ends = condensed.deaths.copy()
        last_exits = np.append(np.where(condensed.child_counts == 0, ends, -1), -1)
        last = np.flatnonzero(condensed.exit_distances == last_exits[condensed.exit_nodes])
        np.minimum.at(ends, condensed.exit_nodes[last], self.tree.core_distances[last])
        return ends

    def leaves(self, condensed: CondensedTree) -> np.ndarray:
        return condensed.leaves()
