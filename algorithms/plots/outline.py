"""A tree's shapes along one vertical axis, for a plot or the explorer to draw."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.plots.scene import Scene

Measure = Literal["distance", "mass", "level", "log_level"]
MAX_LOG_LEVEL = 200


@dataclass(frozen=True)
class Axis:
    """It runs from `start`, at the roots, to `end`."""

    measure: Measure
    is_log: bool
    start: float
    end: float
    convert: Callable[[np.ndarray], np.ndarray]

    def of(self, heights: np.ndarray | float) -> np.ndarray:
        with np.errstate(divide="ignore"):
            levels = self.convert(np.asarray(heights))
        return np.clip(levels, min(self.start, self.end), max(self.start, self.end))


def usual_axis(scene: Scene) -> Axis:
    return mass_axis(scene) if scene.is_level_set_tree else distance_axis(scene)


def _span(scene: Scene) -> tuple[float, float]:
    """The highest and the lowest height worth drawing. The highest leaves the roots a stem."""
    branches, hierarchy = scene.branches, scene.tree_model.hierarchy
    # A root's first step is its most remote record, which would only stretch the stem.
    heights = np.concatenate([branches.starts, branches.ends, *(steps[2:] for steps, _ in branches.profiles)])
    heights = heights[np.isfinite(heights) & (heights > 0)]
    if not len(heights):
        heights = np.array([hierarchy.tree.resolution])
    lowest, highest = float(heights.min()), float(heights.max())
    stem = 1.08 if isinstance(hierarchy, Linkage) else min(max((highest / lowest) ** 0.08, 1.1), 2)
    highest = min(highest * stem, hierarchy.max_distance)
    return highest, min(lowest, highest) / stem**0.3


def distance_axis(scene: Scene) -> Axis:
    highest, lowest = _span(scene)
    is_log = not isinstance(scene.tree_model.hierarchy, Linkage)
    return Axis("distance", is_log, highest, lowest if is_log else 0.0, lambda heights: heights)


def mass_axis(scene: Scene) -> Axis:
    masses = scene.tree_model.hierarchy.masses
    return Axis("mass", False, 0.0, 1.0, lambda heights: np.where(np.isinf(heights), 0, masses(heights)))


def density_axis(scene: Scene) -> Axis:
    """In logarithms where the densities leave the range of a float."""
    hierarchy = scene.tree_model.hierarchy
    start, end = hierarchy.log_levels(np.array(_span(scene))).tolist()
    if abs(end) > MAX_LOG_LEVEL:
        return Axis("log_level", False, start, end, hierarchy.log_levels)
    return Axis("level", False, 0.0, float(np.exp(end)), hierarchy.levels)


@dataclass(frozen=True)
class Shape:
    """A branch. It holds `widths` records at its `levels`, and has its colour from `entry` on."""

    node: int
    parent: int | None
    size: int
    label: int | None
    colour: int
    centre: float
    entry: float
    levels: list[float]
    widths: list[float]


def outline(scene: Scene, axis: Axis) -> list[Shape]:
    branches, shapes = scene.branches, []
    ranks, entries = scene.branch_clusters()
    places = zip(branches.centres(by_size=True).tolist(), axis.of(entries).tolist(), strict=True)
    for branch, (centre, entry) in enumerate(places):
        (heights, held), parent, rank = branches.profiles[branch], branches.parents[branch], ranks[branch]
        shape = Shape(
            node=int(branches.nodes[branch]),
            parent=None if parent < 0 else int(branches.nodes[parent]),
            size=int(branches.sizes[branch]),
            label=None if rank < 0 else int(scene.numbers[rank]),
            colour=int(scene.colours[rank]),
            centre=centre,
            entry=entry,
            levels=axis.of(heights).tolist(),
            widths=held.round(1).tolist(),
        )
        shapes.append(shape)
    return shapes
