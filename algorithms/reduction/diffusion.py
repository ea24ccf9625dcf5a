"""A layout of the neighbour graph, by diffusion: a blurring mean shift that needs no coordinates.

Each point starts at a random direction and moves again and again to the mean of its neighbours. Points that
a random walk passes easily between end up together, however little contrast their distances have.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Curve, Norm, Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.distances.text_comparers import Overlap
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.out_of_sample import central_neighbours
from isopleth.algorithms.reduction.simd.steps import average, empty_places, repel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEIGHBOURS = 20
STEPS = 48
# An edge weighs exp(-WEIGHT_DECAY * x). x is how much longer it is than its point's shortest edge, in units
# of the mean of that excess over the point's edges.
WEIGHT_DECAY = 3.0
# Each step takes this share of the mean place away. So a group stays apart from the rest only if a walk
# leaves it less often than that, and a graph with no such group draws together.
REPULSION = 0.15
# That push fades out between these dot products of a place and the mean. Otherwise a group with most of
# the records would drive all the others together, at the opposite pole.
FAR_SIDE = -0.5, -0.25
# A record is unrelated if its nearest neighbour is this many times as far as those of the others are.
UNRELATED = 1.4
# This share of a point's early place is added to its last one, so that points which meet stay distinct.
EARLY_SHARE = 0.01
# Places lie on the unit sphere. An unrelated fitted record is put at this radius, and an unrelated new
# record at this coordinate on every axis.
OUTSIDE = 4
# The sample from which the largest distance is estimated.
LANDMARKS = 64
ROWS_IN_A_CHUNK = 4096


@dataclass(frozen=True)
class Diffusion:
    places: np.ndarray  # of each fitted record; NaN for one that was left out
    limits: np.ndarray  # for each fitted record, the distance from which its neighbours are unrelated to it
    load_space: Callable[[], Space]  # of the fitted records, in which new ones find their neighbours

    @classmethod
    def learn(cls, space: Space, progress: Progress) -> "Diffusion":
        if space.size < 2:
            raise InputError("graph_layout needs two or more distinct records.", field="params.graph_layout")
        found = space.nearest(min(NEIGHBOURS, space.size // 3 + 2), progress.between(0, 0.8))
        neighbours, distances = found.indices[:, 1:], found.distances[:, 1:]
        limits = _limits(space, distances)
        edges = (neighbours >= 0) & (distances < limits[neighbours])
        places = _diffuse(_transitions(neighbours, distances, edges), progress.between(0.8, 1))
        rows = space.point_of_row
        return cls(np.where(rows[:, None] >= 0, places[rows], np.float32("nan")), limits[rows], lambda: space)

    @property
    def dimension(self) -> int:
        return self.places.shape[1]

    def state(self) -> State:
        return {"diffusion": {"places": self.places, "limits": self.limits}}

    def place_fitted(self, points: Points) -> Points:
        """`place` for the records that it was learned from. It needs no search unless some were left out."""
        return (
            self.place(points) if np.isnan(self.places[:, 0]).any() else as_points(self.places.astype(float))
        )

    def place(self, points: Points) -> Points:
        """A new record goes where its neighbours are, or if it is unrelated to them, far from every place."""
        space = self.load_space()
        neighbours, gaps = central_neighbours(space, self.places, points)
        rows = space.row_of_point[neighbours]
        is_related = (gaps < self.limits[rows]) | (gaps == 0)
        places = np.where(is_related[:, None], self.places[rows], OUTSIDE)
        return as_points(np.where(neighbours[:, None] >= 0, places, np.nan))


def length_power(points: Points) -> int:
    """2 where the distance grows as the square of a straight line's length, as a cosine's does; else 1."""
    part = max(points.parts, key=lambda part: part.weight)
    if part.comparer:
        return 1 + (isinstance(part.comparer, Overlap) and part.comparer.cosine)
    return 1 + (part.geometry.norm == Norm.SQUARES and part.geometry.curve == Curve.IDENTITY)


def _limits(space: Space, distances: np.ndarray) -> np.ndarray:
    """For each point, the distance from which another is unrelated to it.

    It stays under the largest distance. There, texts share no word, so their neighbours are arbitrary.
    """
    landmarks = space.points_at(evenly(space.size, LANDMARKS))
    largest = np.nanmax(matrix(landmarks, landmarks)) * (1 - 1e-9)
    reaches = distances[:, distances.shape[1] // 2]
    return np.minimum(np.maximum(reaches, np.median(reaches)) * UNRELATED ** length_power(landmarks), largest)


def _transitions(neighbours: np.ndarray, distances: np.ndarray, edges: np.ndarray) -> "csr_array":
    """Row i has the chance of each step from point i. Edges go both ways; a point with none stays."""
    from scipy import sparse

    size = len(neighbours)
    beyond = np.where(edges, distances, distances[:, :1]) - distances[:, :1]
    means = np.nan_to_num(beyond.sum(axis=1) / np.maximum(edges.sum(axis=1), 1))
    beyond *= (-WEIGHT_DECAY / np.maximum(means, 1e-300))[:, None]
    # Some weight on the point itself keeps a pair from swapping places for ever.
    weights, itself = np.full((size, 1 + edges.shape[1]), 0.5, np.float32), np.arange(size, dtype=np.int32)
    weights[:, 1:] = np.where(edges, np.exp(beyond, out=beyond), 0)
    ends = np.column_stack([itself, np.where(edges, neighbours, itself[:, None])])
    graph = sparse.coo_array(
        (weights.ravel(), (itself.repeat(ends.shape[1]), ends.ravel())), (size, size)
    ).tocsr()
    graph += graph.T
    graph.data /= np.repeat(graph.sum(axis=1), np.diff(graph.indptr))
    return graph


def _diffuse(transitions: "csr_array", progress: Progress) -> np.ndarray:
    size = transitions.shape[0]
    places, before = empty_places(size), empty_places(size)
    np.random.default_rng(0).standard_normal(dtype=np.float32, out=places)
    moving = (np.diff(transitions.indptr) > 1).astype(np.float32)
    rows = transitions.indptr.astype(np.int64), transitions.indices.astype(np.int32), transitions.data
    chunks, shares = spans(size, ROWS_IN_A_CHUNK), REPULSION * moving
    for step in range(STEPS):
        before, places = places, before
        done = progress.between(step / STEPS, step / STEPS)
        mean = np.sum(done.map(partial(average, *rows, before, places), chunks), axis=0) / size
        done.map(partial(repel, places, shares, mean.astype(np.float32), FAR_SIDE), chunks)
        if step == STEPS // 8:
            early = places.copy()
    return places * (moving + OUTSIDE * (1 - moving))[:, None] + EARLY_SHARE * early
