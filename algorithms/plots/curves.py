"""Plots that help to choose a setting: the k-distance curve, silhouettes and the elbow."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.sampling import rows_at_ranks
from isopleth.algorithms.methods.models.density_model import DensityModel
from isopleth.algorithms.methods.models.distance_model import DistanceModel
from isopleth.algorithms.methods.models.linkage_model import LinkageModel
from isopleth.algorithms.methods.models.model import lacks
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.plots.sample import drawn_from
from isopleth.algorithms.plots.scene import PALETTE, Scene
from isopleth.algorithms.plots.style import DASHED, INK, MUTED, add_legend, new_axes
from isopleth.algorithms.quality.scores import affordable_sample, silhouettes

CURVE_STEPS = 1000
MAX_MERGES = 20
LOSSES = ("inertia", "loss")


def k_distance(scene: Scene) -> Figure:
    """Each record's distance to its k-th neighbour, in rising order. A good `eps` lies at the bend."""
    model = scene.model.as_kind(DensityModel, "neighbour distances; fit hdbscan, dbscan or level_set_tree")
    tree, k = model.hierarchy.tree, model.neighbour_count
    order = tree.core_distances.argsort()
    ranks = np.linspace(0, tree.records - 1, min(tree.records, 100 * CURVE_STEPS)).round()
    distances = tree.core_distances[order[rows_at_ranks(tree.counts[order], ranks)]]
    if np.isinf(distances).any():
        # The fit searched no farther than its max_distance.
        rows = np.flatnonzero(model.placement.point_of_row >= 0)
        queries = model.data.points.take(rows[drawn_from(len(rows), affordable_sample(model.data.points))])
        count = min(k, tree.records + 1)
        distances = model.data.space.nearest(count, model.data.threads, queries=queries).core_distances
    distances = np.sort(distances[np.isfinite(distances)])
    if not len(distances):
        raise InputError(f"No record has {k:,} neighbours. Fit with fewer.", code="not_available")
    shares = np.linspace(0, 1, CURVE_STEPS)
    curve = np.interp(shares * (len(distances) - 1), np.arange(len(distances)), distances)
    figure, axes = new_axes(
        "k-distance curve", "records, from the densest", f"distance that holds {k:,} records"
    )
    axes.plot(shares, curve, color=PALETTE[0], linewidth=2)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if scene.cut.eps is not None:
        axes.axhline(scene.cut.eps, **DASHED)
        axes.annotate(f" eps = {scene.cut.eps:.4g}", (0, scene.cut.eps), color=INK, va="bottom")
    axes.set_xlim(0, 1.005)
    # A few remote records must not flatten the bend.
    usual = 3 * max(float(np.interp(0.98, shares, curve)), scene.cut.eps or 0)
    axes.set_ylim(0, min(axes.get_ylim()[1], usual or np.inf))
    return figure


def silhouette(scene: Scene) -> Figure:
    model, labels = scene.model.as_kind(DistanceModel, "distance for silhouettes"), scene.labelling.labels
    rows = np.flatnonzero((labels >= 0) & model.data.points.comparable())
    rows = rows[drawn_from(len(rows), affordable_sample(model.data.points))]
    ranks, points = labels[rows], model.data.points.take(rows)
    if len(seen := np.unique(ranks)) < 2:
        raise InputError("Silhouettes need two clusters or more. Choose another cut.", code="not_available")
    widths = silhouettes(matrix(points, points, model.data.threads), ranks, np.ones(len(rows)))
    figure, axes = new_axes(f"Silhouettes: mean {widths.mean():.2f}", "silhouette width", "")
    top, gap, outlines = 0.0, len(rows) / (8 * len(seen)), []
    for rank in seen:
        own = -np.sort(-widths[ranks == rank])
        steps = top + np.arange(len(own) + 1)
        outlines.append(np.column_stack([np.r_[0, own.repeat(2), 0], steps.repeat(2)]))
        top = steps[-1] + gap
    colours = [PALETTE[colour] for colour in scene.colours[seen]]
    axes.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0))
    axes.axvline(widths.mean(), **DASHED)
    axes.set(yticks=[], xlim=(min(widths.min(), 0) - 0.02, 1), ylim=(top, -gap))
    axes.spines["left"].set_visible(False)
    add_legend(figure, scene)
    return figure


def elbow(scene: Scene) -> Figure:
    """What each further cluster gains: the counts that `auto` tried, or a linkage's last merges."""
    if isinstance(scene.model, LinkageModel):
        tree = scene.model.hierarchy.tree
        heights = tree.heights[::-1][:MAX_MERGES].tolist()
        curve = [{"n_clusters": len(tree.roots) + i, "height": height} for i, height in enumerate(heights)]
        measures = ["height"]
    elif selection := scene.model.diagnostics.selection:
        curve = selection.curve
        measures = [*(name for name in LOSSES if name in curve[0]), selection.criterion]
    else:
        raise lacks('elbow; fit a linkage, or with n_clusters "auto"')
    figure, axes = new_axes("Elbow", "clusters", "")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.axvline(len(scene.sizes), **DASHED)
    counts = [entry["n_clusters"] for entry in curve]
    for measure, colour in zip(measures, PALETTE, strict=False):
        side = axes if measure == measures[0] else axes.twinx()
        side.plot(
            counts, np.array([entry[measure] for entry in curve], float), "o-", color=colour, markersize=4
        )
        side.set_ylabel(measure, color=colour)
        side.tick_params(labelcolor=MUTED, labelsize=8.5)
        side.set_frame_on(side is axes)
    return figure
