"""One cut of a tree, carried from its points to the fitted records and to new ones."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.sampling import total_by_label
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.hierarchy.node_table import finite
from isopleth.algorithms.hierarchy.partitions import Partition
from isopleth.algorithms.hierarchy.placement import Placement, QueryNeighbours
from isopleth.algorithms.methods.models.labelling import EXEMPLARS, UNCOMPARED, Labelling, by_size

TYPES = ["core", "boundary", "noise"]


class TreeLabelling(Labelling):
    """Numbers a partition's clusters by size, and gives each record the label of its point."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        partition: Partition,
        placement: Placement,
        weights: np.ndarray | None = None,
    ) -> None:
        self.hierarchy, self.partition, self.placement = hierarchy, partition, placement
        sizes = partition.sizes(hierarchy.tree.counts)
        self._left_out_probabilities: np.ndarray | float = 0.0
        if placement.left_out:
            joined, self._left_out_probabilities = self._predict(placement.left_out)
            theirs = None if weights is None else weights[placement.left_out_rows]
            sizes = sizes + total_by_label(joined, theirs, partition.count)
        self._order, self._numbers = by_size(sizes)
        labels = partition.by_row(self._numbers, placement)
        if placement.left_out:
            labels[placement.left_out_rows] = lookup(self._numbers, joined)
        super().__init__(labels, sizes.take(self._order), weights)

    @cached_property
    def point_labels(self) -> np.ndarray:
        return lookup(self._numbers, self.partition.labels)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.placement.by_row(self.partition.probabilities(), self._left_out_probabilities)

    def predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        """Their labels and probabilities."""
        clusters, probabilities = self._predict(queries)
        return lookup(self._numbers, clusters), probabilities

    def _predict(self, queries: QueryNeighbours) -> tuple[np.ndarray, np.ndarray]:
        clusters, probabilities = self.partition.predict(queries)
        clusters[~queries.comparable] = UNCOMPARED
        return clusters, probabilities

    def columns(self) -> dict[str, pa.Array]:
        measures = self.hierarchy.point_measures().items()
        columns = {name: finite(self.placement.by_row(values, np.nan)) for name, values in measures}
        if self.partition.core is not None:
            core = self.placement.by_row(self.partition.core, False)
            kinds = np.where(self.probabilities > 0, ~core, TYPES.index("noise"))
            columns["type"] = pa.array(TYPES).take(pa.array(kinds, mask=self.labels == UNCOMPARED))
        return columns

    @cached_property
    def exemplars(self) -> np.ndarray:
        """The densest records of each cluster."""
        densest = lowest(self.point_labels, self.hierarchy.sparseness, len(self.sizes), EXEMPLARS)
        return self.placement.first_rows[densest]

    def nodes(self) -> list[int | None]:
        nodes = self.partition.nodes()
        return [nodes[cluster] for cluster in self._order.tolist()]
