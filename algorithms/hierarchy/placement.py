"""Where each fitted record is among the points of a tree."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import State
from isopleth.algorithms.core.tallies import lookup
from isopleth.algorithms.hierarchy._condense import SlotLayout
from isopleth.algorithms.neighbors.canonical import DistinctRows
from isopleth.algorithms.neighbors.space import Space


class QueryNeighbours(NamedTuple):
    """For each of some records that are not in the tree, a row of its nearest points."""

    points: np.ndarray
    distances: np.ndarray
    core_distances: np.ndarray
    comparable: np.ndarray


@dataclass
class Placement:
    """Duplicates are one point of the tree. A record that lacks too many values is left out, at point -1."""

    point_of_row: np.ndarray
    left_out: QueryNeighbours | None = None  # in the order of their rows
    _slots: np.ndarray | None = None

    def state(self) -> State:
        return {"point_of_row": self.point_of_row, "left_out": self.left_out and self.left_out._asdict()}

    @classmethod
    def restore(cls, state: State) -> "Placement":
        return cls(state["point_of_row"], state["left_out"] and QueryNeighbours(**state["left_out"]))

    def slots(self, layout: SlotLayout) -> np.ndarray:
        """Each row's slot, kept for the next cut."""
        if self._slots is None:
            self._slots = lookup(layout.slots, self.point_of_row)
        return self._slots

    @cached_property
    def left_out_rows(self) -> np.ndarray:
        return np.flatnonzero(self.point_of_row < 0)

    @cached_property
    def first_rows(self) -> np.ndarray:
        """The first row of each point, and then -1."""
        rows = np.empty(self.point_of_row.max() + 2, np.intp)
        rows[self.point_of_row[::-1]] = np.arange(len(self.point_of_row))[::-1]
        rows[-1] = -1
        return rows

    def by_row(self, values: np.ndarray, left_out: np.ndarray | float) -> np.ndarray:
        """From a value for each point."""
        result = values.take(self.point_of_row)
        if self.left_out:
            result[self.left_out_rows] = left_out
        return result


def place_rows(
    space: Space, points: Points, count: int, max_distance: float, progress: Progress
) -> Placement:
    """For a tree over the space of `points`. A record that is left out gets its `count` nearest."""
    if not (is_left_out := space.point_of_row < 0).any():
        return Placement(space.point_of_row)
    # Records that lack most values are often alike, so each is searched for once.
    distinct, count = DistinctRows(points, is_left_out), min(count, int(space.counts.sum()) + 1)
    rows = distinct.rows[distinct.starts[:-1]]
    found = query_neighbours(space, points.take(rows), count, max_distance, progress)
    places = distinct.number(np.arange(len(rows), dtype=np.int32))[1][is_left_out]
    return Placement(space.point_of_row, QueryNeighbours(*(column[places] for column in found)))


def query_neighbours(
    space: Space, queries: Points, count: int, max_distance: float, progress: Progress
) -> QueryNeighbours:
    found = space.nearest(count, progress, max_distance, queries)
    points = found.indices
    comparable = queries.known_share() > 0 if max_distance < math.inf else points[:, 0] >= 0
    return QueryNeighbours(points, found.distances, found.core_distances, comparable)
