"""The models whose points appear at their core distance, and the fit that HDBSCAN and DBSCAN share."""

from functools import partial

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto._evidence import local_dimension
from isopleth.algorithms.auto.density_cut import Chooser
from isopleth.algorithms.auto.islands import island_size
from isopleth.algorithms.auto.resolution import Resolution
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.explain import neighbour_shares
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.neighbour_lists import Boundaries, NeighbourLists, pruned
from isopleth.algorithms.hierarchy.node_table import finite
from isopleth.algorithms.methods.fitted.tree_model import TreeModel
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.outliers.scorer import Scorer

MIN_SAMPLES = "The neighbours, itself included, that make a record a core point."
MAX_NEIGHBOURS = 10_000
SAMPLED_POINTS = 500


class DensityModel(TreeModel):
    # The fit's neighbours. What labels do not need of them waits for its first use.
    _neighbours: Neighbours | None = None

    def find_neighbours(self, count: int, progress: Progress) -> Neighbours:
        self.lap("index")
        found = self.space.nearest(min(count, len(self.points) + 1), progress, self.max_distance)
        self._neighbours = found
        self.report["term_shares"] = [1.0]
        if len(self.distance.terms) > 1:
            distance, points = self.unreduced
            self.report["term_shares"] = neighbour_shares(
                distance, points.take(self.space.row_of_point), found.indices
            )
        self.lap("neighbours")
        return found

    @cached_property
    def local_dimension(self) -> float:
        if not self._neighbours:
            return self.saved.part("density")["local_dimension"]
        return local_dimension(self._sampled_distances(self._neighbours))

    def island_size(self, count: int) -> int | None:
        """If most records lie in far-apart groups of fewer than `count`, the neighbours that suit those."""
        assert self._neighbours
        return island_size(self._sampled_distances(self._neighbours)[:, :count])

    def _sampled_distances(self, neighbours: Neighbours) -> np.ndarray:
        rows = np.arange(0, self.space.size, self.space.size // SAMPLED_POINTS + 1)
        return NeighbourLists.of_search(neighbours, rows).distances.reshape(len(rows), -1)

    @cached_property
    def resolution(self) -> Resolution:
        return Resolution.of(self.hierarchy.tree, self.neighbour_count, self.points, self.rows_of_points)

    def best_cut(self) -> Cut:
        return Chooser(self.hierarchy, self.neighbour_count, self.local_dimension, self.resolution).best_cut()

    def rows_of_points(self) -> np.ndarray:
        """The fit has them at hand; a restored model's space would be an index built for nothing."""
        return self.space.row_of_point if self._neighbours else self.placement.first_rows

    def parts(self) -> dict[str, State]:
        return super().parts() | {"density": {"local_dimension": self.local_dimension}}

    @cached_property
    def scorer(self) -> Scorer:
        distance, points = self.unreduced
        return Scorer(distance, self.records, points, progress=self.threads, labels=self._stored_labels)

    def _stored_labels(self) -> np.ndarray:
        return self.labelled(self.stored_cut).labels

    def outlier_columns(self) -> dict[str, pa.Array]:
        """The density rank is the share of the records that are no denser."""
        glosh = self.hierarchy.condensed(self.min_size).glosh()
        ranks = self.hierarchy.masses(self.hierarchy.tree.core_distances)
        return {
            "glosh": finite(self.placement.by_row(glosh, np.nan)),
            "density_rank": finite(self.placement.by_row(ranks, np.nan)),
        }


class ReachabilityModel(DensityModel):
    """The minimum spanning forest under mutual reachability."""

    @property
    def neighbour_count(self) -> int:
        return self.report["params"]["min_samples"]

    def read(self, tree: MergeTree) -> Hierarchy:
        return Hierarchy(tree, self.max_distance)

    def grow(self, neighbours: Neighbours, progress: Progress) -> None:
        forest = self.space.spanning_forest(neighbours, progress.between(0, 0.9), self.max_distance)
        self.lap("forest")
        tree = MergeTree.from_edges(forest, self.space.counts, neighbours.core_distances)
        self.plant(tree, progress.between(0.9, 1))

    @cached_property
    def boundaries(self) -> Boundaries:
        if self._neighbours:
            return partial(NeighbourLists.of_search, self._neighbours)
        return NeighbourLists(**self.saved.part("boundaries")).take

    def parts(self) -> dict[str, State]:
        lists = pruned(self.boundaries, self.hierarchy.tree.core_distances)
        return super().parts() | {"boundaries": dict(vars(lists))}
