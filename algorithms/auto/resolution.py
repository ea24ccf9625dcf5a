"""The scale below which a tree's splits are made by rounding, flags or copies, and not by clusters."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.auto.priors import MIN_DUPLICATES, TOO_FEW_FOR_A_GRID
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Curve, Norm, Part, Points
from isopleth.algorithms.core.sampling import evenly, quantile

# These numbers are part of the cut's fitted model, which reads the resolution.
# Steps are looked for among this many points, in vectors no wider than this.
SAMPLED_POINTS = 2048
WIDEST_PART = 64
# A field with fewer equal steps is a flag or a category. Those part clusters, until there are many of them.
MIN_STEPS = 3
MIN_FLAGS = 5
# How far two steps of one field may differ, as after float32.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Resolution:
    steps: np.ndarray  # the distance of one step in each coarse field, ascending
    repeats: float  # the copies of a typical point
    has_places: bool  # not so for texts and categories, where the copies of one record are a cluster

    @classmethod
    def of(cls, counts: np.ndarray, points: Points, row_of_point: np.ndarray) -> "Resolution":
        """For points with these counts. `row_of_point` has one of each one's rows in `points`."""
        sample = evenly(len(counts), SAMPLED_POINTS)
        steps = _field_steps(points, row_of_point.take(sample)) if len(counts) > TOO_FEW_FOR_A_GRID else []
        return cls(np.array(steps), quantile(counts.take(sample), 0.5), has_places(points))


def radii(tree: MergeTree, neighbours: int, dimension: float) -> np.ndarray:
    """The core distances, with a point's copies spread out over the room up to its nearest neighbour."""
    cores = tree.core_distances
    if not len(duplicated := np.flatnonzero(cores == 0)):
        return cores
    room = np.full(len(cores), tree.heights.max(initial=tree.resolution))
    for ends in (tree.edges.a, tree.edges.b):
        np.minimum.at(room, ends, tree.heights)
    cores, shares = cores.copy(), np.minimum(neighbours / tree.counts[duplicated], 1)
    cores[duplicated] = np.maximum(room[duplicated], tree.resolution) * shares ** (1 / dimension)
    return cores


def are_few_duplicates(counts: np.ndarray) -> bool:
    """Whether a few records, much repeated, are the whole table. Each of them is then a cluster."""
    return 1 < len(counts) <= TOO_FEW_FOR_A_GRID and bool(np.median(counts) >= MIN_DUPLICATES)


def has_places(points: Points) -> bool:
    """Whether numbers outweigh the texts, sets and series. Categories count for neither."""
    numbers = (part for part in points.parts if not part.comparer and part.geometry.norm != Norm.MISMATCHES)
    return sum(part.weight for part in numbers) > sum(part.weight for part in points.parts if part.comparer)


def _field_steps(points: Points, rows: np.ndarray) -> list[float]:
    """The distance of one step in each coarsely rounded field, and in each flag if most fields are flags."""
    steps, flags, fields = [], [], 0
    for part in points.parts:
        width = part.coordinates.shape[1]
        fields += width
        if part.comparer or width > WIDEST_PART or part.geometry.curve in (Curve.ARC, Curve.GAUSSIAN):
            continue
        for gaps in np.diff(np.sort(part.coordinates.take(rows, axis=0).T)):
            if 2 * np.count_nonzero(gaps == 0) <= len(gaps) or not len(gaps := np.sort(gaps[gaps > 0])):
                continue
            gap = gaps[len(gaps) // 4]
            if part.geometry.norm == Norm.MISMATCHES or len(gaps) < MIN_STEPS:
                flags.append(_distance(part, gap))
            elif np.count_nonzero(np.abs(gaps - gap) < gap * TOLERANCE) >= MIN_STEPS:
                steps.append(_distance(part, gap))
    return sorted({*steps, *(flags if len(flags) >= max(MIN_FLAGS, fields / 2) else ())})


def _distance(part: Part, gap: float) -> float:
    """Of two records that differ by this gap in one coordinate."""
    geometry = part.geometry
    if geometry.norm == Norm.MISMATCHES:
        gap = 1
    elif geometry.norm == Norm.SQUARES and geometry.curve == Curve.IDENTITY:
        gap *= gap
    return float(part.factor * geometry.stretch * gap)
