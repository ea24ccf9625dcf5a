"""The models that have one set of labels and no tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.distances.euclidean import in_fields
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.hierarchy.placement import Placement
from isopleth.algorithms.methods.data import Data
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.labelling import EXEMPLARS, UNCOMPARED, Labelling, by_size
from isopleth.algorithms.methods.models.model import Saved

# From new points to their labels and probabilities, given those of the fitted records.
Assign = Callable[["Outcome", Points], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Outcome:
    numbers: np.ndarray  # the label of each cluster, in the method's own order
    labels: np.ndarray
    probabilities: np.ndarray | None  # None if they are all 1
    exemplars: np.ndarray

    @classmethod
    def of(
        cls,
        data: Data,
        clusters: np.ndarray,
        costs: np.ndarray,
        probabilities: np.ndarray | None = None,
        assign: Assign | None = None,
    ) -> "Outcome":
        """From values for each point of the space. No cluster is empty; exemplars cost the least."""
        clusters, placement = clusters.astype(np.int32), Placement(data.space.point_of_row)
        count, labels = int(clusters.max()) + 1, lookup(clusters, placement.point_of_row)
        probabilities = None if probabilities is None else probabilities[placement.point_of_row]
        exemplars = placement.first_rows[
            lowest(clusters, np.ascontiguousarray(costs, float), count, EXEMPLARS)
        ]
        if len(left_out := placement.left_out_rows):
            unsorted = cls(np.arange(count, dtype=np.int32), labels, probabilities, exemplars)
            assign = assign or partial(follow_nearest, data)
            labels[left_out], strengths = assign(unsorted, data.points.take(left_out))
            if probabilities is not None:
                probabilities[left_out] = strengths
        order, numbers = by_size(np.bincount(labels[labels >= 0], minlength=count))
        return cls(numbers, lookup(numbers, labels), probabilities, exemplars[order])


def follow_nearest(data: Data, outcome: Outcome, queries: Points) -> tuple[np.ndarray, np.ndarray]:
    """Each query takes the label and probability of the nearest fitted record."""
    nearest = data.space.find(queries).copy()
    if len(new := np.flatnonzero(nearest < 0)):
        nearest[new] = data.space.nearest(1, data.threads, queries=queries.take(new)).indices[:, 0]
    rows = data.space.row_of_point[nearest]
    labels = np.where(nearest >= 0, outcome.labels[rows], UNCOMPARED).astype(np.int32)
    return labels, np.ones(len(rows)) if outcome.probabilities is None else outcome.probabilities[rows]


@dataclass(frozen=True, eq=False, kw_only=True)
class FlatModel(DistanceModel):
    outcome: Outcome
    # The method's own arrays, each with a row for each cluster, in the method's order.
    learned: dict[str, np.ndarray]

    @classmethod
    def restore(cls, saved: Saved, **others: Any) -> Self:
        learned, outcome = saved.part("learned"), Outcome(**saved.part("outcome"))
        data = Data.restore(saved, complete_only="centres" in learned)
        return cls(data=data, params=saved.params, outcome=outcome, learned=learned, **others)

    def parts(self) -> dict[str, State]:
        return super().parts() | {"learned": self.learned, "outcome": dict(vars(self.outcome))}

    def in_label_order(self, name: str) -> np.ndarray:
        return self.learned[name][np.argsort(self.outcome.numbers)]

    def label(self, resolved: Cut) -> Labelling:
        labels, exemplars = self.outcome.labels, self.outcome.exemplars
        labelling = Labelling(labels, np.bincount(labels[labels >= 0], minlength=len(exemplars)))
        labelling.exemplars = exemplars
        if self.outcome.probabilities is not None:
            labelling.probabilities = self.outcome.probabilities
        return labelling

    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        return follow_nearest(self.data, self.outcome, queries)

    def centres(self, labelling: Labelling) -> list[Json]:
        """Those that the method learned, wherever the fields can show them; else the members' means."""
        if "centres" in self.learned and not self.data.reduction:
            fields = in_fields(self.in_label_order("centres"), self.data.distance, self.data.points)
            if fields:
                return [
                    dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)
                ]
        return super().centres(labelling)
