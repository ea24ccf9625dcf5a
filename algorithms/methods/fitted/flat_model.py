"""The models that have one set of labels and no tree."""

from abc import abstractmethod

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.distances.euclidean import in_fields
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.distance_model import DistanceModel, require_points
from isopleth.algorithms.methods.fitted.labelling import EXEMPLARS, UNCOMPARED, Labelling, by_size
from isopleth.algorithms.methods.fitted.tree_labelling import Placement
from isopleth.algorithms.methods.on_coordinates import complete_space
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.reduced import ReducedDistance

CELLS_AT_ONCE = 1 << 19


def fuzzy_shares(distances: np.ndarray, power: int) -> np.ndarray:
    """Each row sums to 1, by an inverse power of distance; the square gives those of fuzzy c-means."""
    least = distances.min(axis=1, keepdims=True)
    closeness = np.where(distances == 0, 1, least / np.where(distances == 0, 1, distances)) ** power
    return closeness / closeness.sum(axis=1, keepdims=True)


class FlatLabelling(Labelling):
    def __init__(self, outcome: State) -> None:
        labels, self._exemplars = outcome["labels"], outcome["exemplars"]
        super().__init__(labels, np.bincount(labels[labels >= 0], minlength=len(self._exemplars)))
        if outcome["probabilities"] is not None:
            self.probabilities = outcome["probabilities"]

    def exemplars(self) -> np.ndarray:
        return self._exemplars


class FlatModel(DistanceModel):
    """A fit assigns `learned`, calls `settle` and returns `finish`. New records follow the nearest point."""

    @cached_property
    def learned(self) -> dict[str, np.ndarray]:
        """The method's own arrays, each with a row for each cluster, in the method's order."""
        return self.saved.part("learned")

    @cached_property
    def outcome(self) -> State:
        return self.saved.part("outcome")

    def build_space(self, progress: Progress) -> Space:
        return require_points(super().build_space(progress))

    def parts(self) -> dict[str, State]:
        return super().parts() | {"learned": self.learned, "outcome": self.outcome}

    def settle(
        self, clusters: np.ndarray, remoteness: np.ndarray, probabilities: np.ndarray | None = None
    ) -> None:
        """For each point of the space. No cluster is empty; its least remote points are its exemplars."""
        clusters, placement = clusters.astype(np.int32), Placement(self.space.point_of_row, None)
        count, left_out = int(clusters.max()) + 1, placement.left_out_rows
        self.outcome = {
            "numbers": np.arange(count, dtype=np.int32),
            "labels": lookup(clusters, placement.point_of_row),
            "probabilities": None if probabilities is None else probabilities[placement.point_of_row],
        }
        labels = self.outcome["labels"]
        if len(left_out):
            labels[left_out], strengths = self.assign(self.points.take(left_out), Cut())
            if probabilities is not None:
                self.outcome["probabilities"][left_out] = strengths
        order, numbers = by_size(np.bincount(labels[labels >= 0], minlength=count))
        exemplars = placement.first_rows[
            lowest(clusters, np.ascontiguousarray(remoteness, float), count, EXEMPLARS)
        ]
        self.outcome |= {"numbers": numbers, "labels": lookup(numbers, labels), "exemplars": exemplars[order]}
        self.lap("clusters")

    def in_label_order(self, name: str) -> np.ndarray:
        return self.learned[name][np.argsort(self.outcome["numbers"])]

    def label(self, cut: Cut) -> Labelling:
        return FlatLabelling(self.outcome)

    def assign(self, queries: Points, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        hosts = self.space.find(queries).copy()
        if len(new := np.flatnonzero(hosts < 0)):
            hosts[new] = self.space.nearest(1, self.threads, queries=queries.take(new)).indices[:, 0]
        rows, probabilities = self.space.row_of_point[hosts], self.outcome["probabilities"]
        labels = np.where(hosts >= 0, self.outcome["labels"][rows], UNCOMPARED).astype(np.int32)
        return labels, np.ones(len(rows)) if probabilities is None else probabilities[rows]

    def clusters(self, cut: Json, *, describe: bool = False, quality: bool = False) -> Json:
        reply = super().clusters(cut, describe=describe, quality=quality)
        for name, values in self.cluster_details.items():
            for cluster, value in zip(reply["clusters"], values, strict=True):
                cluster[name] = value
        return reply

    @cached_property
    def cluster_details(self) -> dict[str, list]:
        """Keys that the method adds to each cluster of a reply, or replaces."""
        return {}


class CoordinateModel(FlatModel):
    """It learns `centres`, which replace the members' means in replies wherever the fields can show them."""

    def build_space(self, progress: Progress) -> Space:
        self.space = complete_space(self.points, progress)
        return self.space

    @cached_property
    def cluster_details(self) -> dict[str, list]:
        if isinstance(self.distance, ReducedDistance):
            return {}
        fields = in_fields(self.in_label_order("centres"), self.distance, self.points)
        centres = [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
        return {"centre": centres} if fields else {}


class PrototypeModel(FlatModel):
    """Each cluster has a mean, a medoid or a component, and a record goes to the one that suits it best."""

    @abstractmethod
    def costs(self, points: Points) -> np.ndarray:
        """Points x clusters, in the order of `learned`: lower is better. NaN or inf if it cannot say."""

    def shares(self, costs: np.ndarray) -> np.ndarray:
        """Soft memberships."""
        return fuzzy_shares(costs, 2)

    def probabilities(self, costs: np.ndarray) -> np.ndarray:
        return np.ones(len(costs))

    def best(self, points: Points, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's cluster, its cost and its probability."""
        clusters, (least, probabilities) = np.empty(len(points), np.int32), np.empty((2, len(points)))

        def work(span: tuple[int, int]) -> None:
            rows, costs = slice(*span), self.costs(points.take(np.arange(*span)))
            clusters[rows], least[rows] = costs.argmin(axis=1), costs.min(axis=1)
            probabilities[rows] = self.probabilities(costs)

        progress.map(work, spans(len(points), CELLS_AT_ONCE // len(next(iter(self.learned.values()))) + 1))
        return clusters, least, probabilities

    def adopt(self, learned: dict[str, np.ndarray], progress: Progress) -> np.ndarray:
        """Settle on those of the prototypes that win any point. Returns each point's cost."""
        self.learned = learned
        clusters, costs, probabilities = self.best(self.space.points, progress)
        if not (used := np.bincount(clusters, minlength=len(next(iter(learned.values())))) > 0).all():
            return self.adopt({name: values[used] for name, values in learned.items()}, progress)
        self.settle(clusters, costs, None if (probabilities == 1).all() else probabilities)
        return costs

    def assign(self, queries: Points, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        clusters, costs, probabilities = self.best(queries, self.threads)
        labels = self.outcome["numbers"][clusters]
        if len(unplaced := np.flatnonzero(~np.isfinite(costs))):
            labels[unplaced], probabilities[unplaced] = super().assign(queries.take(unplaced), cut)
        return labels, probabilities
