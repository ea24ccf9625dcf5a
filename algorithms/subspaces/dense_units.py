"""CLIQUE's search (Agrawal et al. 1998): dense cells of a grid in any subset of the axes, joined by faces.

`cells` is axes x points: each point's interval on each axis, or -1. A unit is one interval on some axes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.progress import Progress


@dataclass(frozen=True)
class Subspace:
    """`keys`, ascending, are the dense units, each as a number whose digits are its intervals."""

    axes: tuple[int, ...]
    keys: np.ndarray
    clusters: np.ndarray

    def units_of(self, cells: np.ndarray, intervals: int) -> tuple[np.ndarray, np.ndarray]:
        """The points that are in dense units, and those units."""
        keys, known = np.zeros(cells.shape[1], np.int64), np.ones(cells.shape[1], bool)
        for axis in self.axes:
            keys *= intervals
            keys += cells[axis]
            known &= cells[axis] >= 0
        if (possible := intervals ** len(self.axes)) <= 16 * len(keys):
            places = np.zeros(possible, np.intp)
            places[self.keys] = np.arange(len(self.keys))
            units = places.take(keys, mode="clip")
        else:
            units = self.keys.searchsorted(keys)
        inside = np.flatnonzero(known & (self.keys.take(units, mode="clip") == keys))
        return inside, units.take(inside)

    def digits(self, intervals: int) -> np.ndarray:
        """Units x axes: each unit's intervals."""
        return np.column_stack(np.unravel_index(self.keys, (intervals,) * len(self.axes)))


EVERYTHING = Subspace((), np.zeros(1, np.int64), np.zeros(1, np.int32))


def one_deeper(
    level: list[Subspace],
    cells: np.ndarray,
    intervals: int,
    density: float,
    weights: np.ndarray | None,
    progress: Progress,
) -> Iterator[Subspace]:
    """The subspaces with one more axis. A dense unit's projections are dense, so only those are split."""
    known = {subspace.axes for subspace in level}
    total = cells.shape[1] if weights is None else weights.sum()
    for done, parent in enumerate(level):
        progress.report(done / len(level))
        inside, units = parent.units_of(cells, intervals)
        theirs = None if weights is None else weights[inside]
        for axis in range(max(parent.axes, default=-1) + 1, len(cells)):
            axes = (*parent.axes, axis)
            if any(axes[:left] + axes[left + 1 :] not in known for left in range(len(parent.axes))):
                continue
            counts = np.bincount(units * (intervals + 1) + cells[axis][inside] + 1, theirs)
            unit, interval = np.divmod(np.flatnonzero(counts / total > density), intervals + 1)
            if len(keys := (parent.keys[unit] * intervals + interval - 1)[interval > 0]):
                yield Subspace(axes, keys, _connected(keys, len(axes), intervals))


def _connected(keys: np.ndarray, axes: int, intervals: int) -> np.ndarray:
    """Each unit's connected component, where units that share a face are joined."""
    cluster_of = dict.fromkeys(keys.tolist(), -1)
    steps, count = [intervals**place for place in range(axes)], 0
    for first in cluster_of:
        if cluster_of[first] >= 0:
            continue
        pending, cluster_of[first] = [first], count
        for key in pending:
            for step in steps:
                for side in (-1, 1):
                    if (
                        0 <= key // step % intervals + side < intervals
                        and cluster_of.get(key + side * step) == -1
                    ):
                        cluster_of[key + side * step] = count
                        pending.append(key + side * step)
        count += 1
    return np.array(list(cluster_of.values()), np.int32)
