"""The model of kmeans, kmedoids and gaussian_mixture: a record goes to the prototype that suits it best."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.data import Data
from isopleth.algorithms.methods.models.distance_model import Shares
from isopleth.algorithms.methods.models.flat_model import FlatModel
from isopleth.algorithms.quality.fuzzy import CELLS_AT_ONCE, fuzzy_shares

Prototypes = dict[str, np.ndarray]


class PrototypeModel(FlatModel):
    """A prototype is a centre, a medoid or a component. Each method's subclass defines `costs`."""

    @staticmethod
    @abstractmethod
    def costs(data: Data, learned: Prototypes, points: Points) -> np.ndarray:
        """Points x clusters, in the order of `learned`: lower is better. NaN or inf if it cannot say."""

    @staticmethod
    def shares(costs: np.ndarray) -> np.ndarray:
        """Soft memberships."""
        return fuzzy_shares(costs, 2)

    @staticmethod
    def probabilities(costs: np.ndarray) -> np.ndarray:
        return np.ones(len(costs))

    @classmethod
    def settle(
        cls, data: Data, params: Any, learned: Prototypes, progress: Progress
    ) -> tuple[Self, np.ndarray]:
        """The model, without any prototype that is no point's best, and each point's cost."""
        clusters, costs, probabilities = cls._best(data, learned, data.space.points, progress)
        if not (used := np.bincount(clusters, minlength=_count(learned)) > 0).all():
            return cls.settle(
                data, params, {name: values[used] for name, values in learned.items()}, progress
            )
        strengths = None if (probabilities == 1).all() else probabilities
        return cls.of(data, clusters, costs, strengths, params=params, learned=learned), costs

    @classmethod
    def _best(
        cls, data: Data, learned: Prototypes, points: Points, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's cluster, its cost and its probability."""
        clusters, (least, probabilities) = np.empty(len(points), np.int32), np.empty((2, len(points)))

        def work(span: tuple[int, int]) -> None:
            rows, costs = slice(*span), cls.costs(data, learned, points.take(np.arange(*span)))
            clusters[rows], probabilities[rows] = costs.argmin(axis=1), cls.probabilities(costs)
            least[rows] = costs[np.arange(len(costs)), clusters[rows]]

        progress.map(work, spans(len(points), CELLS_AT_ONCE // _count(learned) + 1))
        return clusters, least, probabilities

    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        clusters, costs, probabilities = self._best(self.data, self.learned, queries, self.data.threads)
        labels = self.outcome.numbers[clusters]
        if len(unplaced := np.flatnonzero(~np.isfinite(costs))):
            labels[unplaced], probabilities[unplaced] = super().assign_points(
                queries.take(unplaced), resolved
            )
        return labels, probabilities

    def soft_membership(self, cut: Cut) -> Shares:
        data, order = self.data, np.argsort(self.outcome.numbers)
        return lambda rows: self.shares(self.costs(data, self.learned, data.points.take(rows)))[:, order]


def _count(learned: Prototypes) -> int:
    return len(next(iter(learned.values())))
