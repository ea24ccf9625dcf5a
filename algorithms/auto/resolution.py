"""The scale below which a tree's splits are made by rounding, flags or copies, and not by clusters."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Curve, Norm, Part, Points
from isopleth.algorithms.core.sampling import quantile

SAMPLED_RECORDS = 4096
WIDEST_PART = 64
# A field with fewer equal steps is a flag or a category. Those part clusters, until there are many of them.
MIN_STEPS = 3
MIN_FLAGS = 5
# How far two steps of one field may differ, as after float32.
TOLERANCE = 1e-3
# With this few distinct records, each set of duplicates is a cluster: in the first case even on a grid.
TOO_FEW_FOR_A_GRID = 6
TOO_FEW_FOR_A_DENSITY = 16
MIN_DUPLICATES = 5


@dataclass
class Resolution:
    sample: np.ndarray  # points spread evenly over the records, densest first
    cores: np.ndarray  # their core distances
    # For each coarse field, ascending, the heights between which its neighbouring values join.
    steps: list[tuple[float, float]]
    repeats: int = 1  # of a typical record, where the copies say nothing of the density
    spacing: float = 0.0  # of distinct records, where duplicates hide it from the core distances

    @classmethod
    def of(cls, tree: MergeTree, neighbours: int, points: Points, row_of_point: np.ndarray) -> "Resolution":
        """`row_of_point` has, for each point of the tree, one of its rows in `points`."""
        distinct, sample = len(tree.counts), np.arange(0, tree.records, tree.records // SAMPLED_RECORDS + 1)
        if distinct < tree.records:
            sample = tree.counts.cumsum().searchsorted(sample, "right")
        if len(sample) < len(points):
            points = points.take(row_of_point.take(sample))
        sample = sample.take(tree.core_distances.take(sample).argsort())
        cores = tree.core_distances.take(sample)
        dense, typical = cores[len(cores) // 10], cores[len(cores) // 2]
        steps = [
            (step * (1 - TOLERANCE), float(step * (1 + TOLERANCE) + min(typical / 2, 0.4 * step)))
            for step in _field_steps(points)
            if step * (1 + TOLERANCE) >= dense and distinct > TOO_FEW_FOR_A_GRID
        ]
        if distinct == tree.records or not len(tree.heights):
            return cls(sample, cores, steps)
        spacing = float(tree.heights[len(tree.heights) // 2]) * (1 + TOLERANCE)
        if steps and dense == 0 and 2 * steps[-1][1] >= spacing:
            return cls(sample, cores, steps)  # on a grid, the duplicates of a cell are its density
        repeats = int(quantile(tree.counts[:: distinct // SAMPLED_RECORDS + 1], 0.5))
        if has_places(points) and distinct > max(repeats, TOO_FEW_FOR_A_DENSITY):
            return cls(sample, cores, steps, repeats, spacing if cores[len(cores) // 3] == 0 else 0.0)
        return cls(sample, cores, steps, repeats if repeats < neighbours else 1)


def are_few_duplicates(counts: np.ndarray) -> bool:
    """Whether a few records, much repeated, are the whole table. Each of them is then a cluster."""
    return 1 < len(counts) <= TOO_FEW_FOR_A_GRID and bool(np.median(counts) >= MIN_DUPLICATES)


def has_places(points: Points) -> bool:
    """Not so for texts and categories, where many copies of one record are a cluster."""
    return not any(part.comparer for part in points.parts) and any(
        part.geometry.norm != Norm.MISMATCHES for part in points.parts
    )


def _field_steps(points: Points) -> list[float]:
    """The distance of one step in each coarsely rounded field, and in each flag if most fields are flags."""
    steps, flags, fields = [], [], 0
    for part in points.parts:
        width = part.coordinates.shape[1]
        fields += width
        if part.comparer or width > WIDEST_PART or part.geometry.curve in (Curve.ARC, Curve.GAUSSIAN):
            continue
        for column in part.coordinates.T:
            values = np.sort(column)
            if 2 * np.count_nonzero(values[1:] == values[:-1]) <= len(values):
                continue
            gaps = np.diff(values)
            if not len(gaps := np.sort(gaps[gaps > 0])):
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
