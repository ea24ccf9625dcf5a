"""The tree, in each of its forms, with the clusters of the cut in the colours of the scatter."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from isopleth.algorithms.hierarchy.hierarchy import Linkage
from isopleth.algorithms.methods.models.model import lacks
from isopleth.algorithms.plots.outline import Axis, density_axis, distance_axis, mass_axis, outline
from isopleth.algorithms.plots.scene import PALETTE, Scene
from isopleth.algorithms.plots.style import DASHED, FAINT, add_legend, new_axes

TITLES = {
    "distance": "distance",
    "mass": "mass: share of the records that are less dense",
    "level": "density",
    "log_level": "log density",
}


def tree(scene: Scene) -> Figure:
    """The form that is usual for the model."""
    if isinstance(scene.tree_model.hierarchy, Linkage):
        return dendrogram(scene)
    return mass(scene) if scene.is_level_set_tree else condensed(scene)


def density(scene: Scene) -> Figure:
    _require_densities(scene)
    return _sticks_along(scene, "Level-set tree by density", density_axis(scene))


def mass(scene: Scene) -> Figure:
    _require_densities(scene)
    return _sticks_along(scene, "Level-set tree by mass", mass_axis(scene))


def branch_mass(scene: Scene) -> Figure:
    """A branch stands on its parent, and is as long as the share of the records that go no higher."""
    _require_densities(scene)
    branches = scene.branches
    passed_on = np.bincount(branches.parents + 1, branches.sizes, len(branches) + 1)[1:]
    lengths = (branches.sizes - passed_on) / scene.condensed.tree.records
    tops = np.zeros(len(branches) + 1)
    for branch, parent in enumerate(branches.parents):
        tops[branch] = tops[parent] + lengths[branch]
    figure, axes = _tree_axes(scene, "Level-set tree by branch mass", "share of the records")
    _sticks(axes, scene, tops[branches.parents], tops[branches.parents], tops[:-1])
    axes.set_ylim(0, None)
    return figure


def dendrogram(scene: Scene) -> Figure:
    figure = _sticks_along(scene, "Dendrogram", distance_axis(scene))
    figure.axes[0].invert_yaxis()
    return figure


def condensed(scene: Scene) -> Figure:
    """A branch is as wide as the records that it still holds."""
    axis = distance_axis(scene)
    figure, axes = _tree_axes(scene, "Condensed tree", TITLES[axis.measure])
    shapes, polygons, colours = outline(scene, axis), [], []
    for shape in shapes:
        levels, widths = np.array(shape.levels), np.array(shape.widths)
        for colour, part in ((-1, levels), (shape.colour, np.minimum(levels, shape.entry))):
            kept = np.interp(-part, -levels, widths) if part[0] < levels[0] else widths
            sides = shape.centre + np.r_[kept, -kept[::-1]] / 2
            polygons.append(np.column_stack([sides, np.r_[part, part[::-1]]]))
            colours.append(PALETTE[colour])
    _joints(axes, scene, scene.branches.centres(by_size=True), axis.of(scene.branches.starts))
    axes.add_collection(PolyCollection(polygons, facecolors=colours, edgecolors=colours, linewidths=0.6))
    _finish(axes, scene, axis)
    return figure


def _require_densities(scene: Scene) -> None:
    if isinstance(scene.tree_model.hierarchy, Linkage):
        raise lacks("densities; draw its dendrogram")


def _tree_axes(scene: Scene, title: str, measure: str) -> tuple[Figure, Axes]:
    hidden = scene.branches.hidden_leaves
    figure, axes = new_axes(title, f"{hidden:,} smaller leaves are left out" if hidden else "", measure)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    add_legend(figure, scene)
    return figure, axes


def _sticks_along(scene: Scene, title: str, axis: Axis) -> Figure:
    figure, axes = _tree_axes(scene, title, TITLES[axis.measure])
    heights = scene.branches.starts, scene.branch_clusters()[1], scene.branches.ends
    _sticks(axes, scene, *map(axis.of, heights))
    _finish(axes, scene, axis)
    return figure


def _sticks(axes: Axes, scene: Scene, starts: np.ndarray, entries: np.ndarray, ends: np.ndarray) -> None:
    branches = scene.branches
    centres, ranks = branches.centres(by_size=False), scene.branch_clusters()[0]
    widths = 1.2 + 4 * np.sqrt(branches.sizes / scene.condensed.tree.records)
    _joints(axes, scene, centres, starts)
    axes.vlines(centres, starts, ends, FAINT, linewidths=widths)
    held = ranks >= 0
    if held.any():
        colours = [PALETTE[colour] for colour in scene.colours[ranks[held]]]
        axes.vlines(centres[held], entries[held], ends[held], colours, linewidths=widths[held])


def _joints(axes: Axes, scene: Scene, centres: np.ndarray, starts: np.ndarray) -> None:
    parents, ranks = scene.branches.parents, scene.branch_clusters()[0]
    children = np.flatnonzero(parents >= 0)
    joints = [
        [(centres[parents[child]], starts[child]), (centres[child], starts[child])] for child in children
    ]
    colours = [PALETTE[scene.colours[rank]] if rank >= 0 else FAINT for rank in ranks[parents[children]]]
    axes.add_collection(LineCollection(joints, colors=colours, linewidths=1, capstyle="projecting"))


def _finish(axes: Axes, scene: Scene, axis: Axis) -> None:
    axes.autoscale_view()
    axes.set_ylim(axis.start, axis.end)
    if axis.is_log:
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
        if axis.start < 1000 * axis.end:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    if scene.height is not None:
        axes.axhline(float(axis.of(scene.height)), **DASHED)
