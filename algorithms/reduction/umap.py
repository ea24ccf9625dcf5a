"""UMAP (McInnes, Healy and Melville 2018) on our neighbour graph. Only the records' places are kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.one_thread import one_thread
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Reduce
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.out_of_sample import central_neighbours

LANDMARKS = 32


@dataclass(frozen=True)
class UmapLayout:
    places: np.ndarray  # of each fitted record; NaN for one that was left out
    load_space: Callable[[], Space]  # of the fitted records, in which new ones find their neighbours

    @classmethod
    def learn(cls, space: Space, options: Reduce, progress: Progress) -> "UmapLayout":
        if space.size < options.dimensions + 3:
            raise InputError(
                f"umap needs {options.dimensions + 3} or more distinct records for {options.dimensions} "
                f"dimensions, and there are {space.size}. Ask for fewer dimensions, or leave out reduce.",
                field="reduce.dimensions",
            )
        found = space.nearest(min(options.n_neighbors, space.size - 1), progress.between(0, 0.4))
        # Pieces of the graph that no edge joins are first arranged by their distances to some landmarks.
        landmarks = space.points.take(evenly(space.size, LANDMARKS))
        to_landmarks = matrix(space.points, landmarks, progress.between(0.4, 0.45))
        unit = found.distances.mean() or 1.0
        with one_thread():
            from umap import UMAP

            places = UMAP(
                n_neighbors=found.indices.shape[1],
                n_components=options.dimensions,
                min_dist=0.0,
                random_state=options.seed,
                precomputed_knn=(found.indices.copy(), (found.distances / unit).astype(np.float32)),
                force_approximation_algorithm=True,
            ).fit_transform(to_landmarks / unit)
        by_row = np.where(space.point_of_row[:, None] >= 0, places[space.point_of_row], np.float32("nan"))
        return cls(by_row, lambda: space)

    @property
    def dimension(self) -> int:
        return self.places.shape[1]

    def state(self) -> State:
        return {"umap": self.places}

    def place(self, points: Points) -> Points:
        space = self.load_space()
        neighbours, _ = central_neighbours(space, self.places, points)
        return as_points(
            np.where(neighbours[:, None] >= 0, self.places[space.row_of_point[neighbours]], np.nan)
        )
