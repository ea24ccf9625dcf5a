"""The models that have one set of labels and no tree."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.sampling import total_by_label
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.distances.euclidean import in_fields
from isopleth.algorithms.hierarchy.cut import FITTED, Cut
from isopleth.algorithms.methods.data import Data
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.labelling import EXEMPLARS, UNCOMPARED, Labelling, by_size
from isopleth.algorithms.methods.models.model import Saved


@dataclass(frozen=True)
class FlatClusters:
    numbers: np.ndarray  # the label of each cluster, in the method's own order
    labels: np.ndarray
    probabilities: np.ndarray | None  # None if they are all 1
    exemplars: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class FlatModel(DistanceModel):
    outcome: FlatClusters
    # The method's own arrays, each with a row for each cluster, in the method's order.
    learned: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        data: Data,
        clusters: np.ndarray,
        costs: np.ndarray,
        probabilities: np.ndarray | None,
        **others: Any,
    ) -> Self:
        """From a cluster, a cost and a probability for each point of the space.

        No cluster may be empty. A cluster's exemplars are its points of lowest cost.
        """
        clusters, point_of_row = clusters.astype(np.int32), data.space.point_of_row
        count, labels = int(clusters.max()) + 1, lookup(clusters, point_of_row)
        probabilities = None if probabilities is None else probabilities[point_of_row]
        cheapest = lowest(clusters, np.ascontiguousarray(costs, float), count, EXEMPLARS)
        exemplars = np.where(cheapest < 0, cheapest, data.space.row_of_point[cheapest])
        # Records that were left out of the space are labelled as new ones are, before sizes are counted.
        unsorted = FlatClusters(np.arange(count, dtype=np.int32), labels, probabilities, exemplars)
        model = cls(data=data, outcome=unsorted, **others)
        if len(left_out := np.flatnonzero(point_of_row < 0)):
            labels[left_out], strengths = model.assign_points(data.points.take(left_out), FITTED)
            if probabilities is not None:
                probabilities[left_out] = strengths
        order, numbers = by_size(total_by_label(labels, data.weights, count))
        return replace(
            model, outcome=FlatClusters(numbers, lookup(numbers, labels), probabilities, exemplars[order])
        )

    @classmethod
    def restore(cls, saved: Saved, **others: Any) -> Self:
        learned, outcome = saved.part("learned"), FlatClusters(**saved.part("outcome"))
        data = Data.restore(saved, complete_only="centres" in learned)
        return cls(data=data, params=saved.params, outcome=outcome, learned=learned, **others)

    def parts(self) -> dict[str, State]:
        return super().parts() | {"learned": self.learned, "outcome": dict(vars(self.outcome))}

    def in_label_order(self, name: str) -> np.ndarray:
        return self.learned[name][np.argsort(self.outcome.numbers)]

    def label(self, resolved: Cut) -> Labelling:
        labels, exemplars, weights = self.outcome.labels, self.outcome.exemplars, self.data.weights
        labelling = Labelling(labels, total_by_label(labels, weights, len(exemplars)), weights)
        labelling.exemplars = exemplars
        if self.outcome.probabilities is not None:
            labelling.probabilities = self.outcome.probabilities
        return labelling

    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        """Each query takes the label and probability of the nearest fitted record."""
        space, outcome = self.data.space, self.outcome
        nearest = space.find(queries)
        if len(new := np.flatnonzero(nearest < 0)):
            nearest[new] = space.nearest(1, self.data.threads, queries=queries.take(new)).indices[:, 0]
        rows = space.row_of_point[nearest]
        labels = np.where(nearest >= 0, outcome.labels[rows], UNCOMPARED).astype(np.int32)
        return labels, np.ones(len(rows)) if outcome.probabilities is None else outcome.probabilities[rows]

    def centres(self, labelling: Labelling) -> list[Json]:
        """Those that the method learned, wherever the fields can show them; else the members' means."""
        if "centres" not in self.learned or self.data.reduction:
            return super().centres(labelling)
        own = in_fields(self.in_label_order("centres"), self.data.distance, self.data.points)
        return own or super().centres(labelling)
