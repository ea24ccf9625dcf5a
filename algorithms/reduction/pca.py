"""Principal components."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.one_thread import one_thread
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of, is_euclidean, refusal
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.neighbors.simd.wide import project

MAX_SAMPLED = 20_000


@dataclass(frozen=True)
class Projection:
    mean: np.ndarray
    axes: np.ndarray  # one to a column

    @classmethod
    def learn(cls, points: Points, dimensions: int) -> "Projection":
        from sklearn.decomposition import PCA

        if not is_euclidean(points):
            raise refusal("pca")
        order = canonical_order(points, points.complete())
        if len(order) < 2:
            raise InputError("pca needs two or more records with no value missing.", field="reduce")
        sample = coordinates_of(points.take(order[evenly(len(order), MAX_SAMPLED)]))
        mean = sample.mean(axis=0)
        with one_thread(), np.errstate(invalid="ignore"):
            fitted = PCA(min(dimensions, *sample.shape), random_state=0).fit(sample - mean)
        return cls(mean, np.ascontiguousarray(fitted.components_.T))

    @property
    def dimension(self) -> int:
        return self.axes.shape[1]

    def state(self) -> State:
        return {"pca": dict(vars(self))}

    def place(self, points: Points) -> Points:
        """A missing value counts as the mean. A record with none at all has no place: NaN."""
        rows = coordinates_of(points)
        if len(points.parts) > 1:
            rows = np.where(np.isnan(rows) & (points.known_share() > 0)[:, None], self.mean, rows)
        return as_points(project(rows, self.mean, self.axes))
