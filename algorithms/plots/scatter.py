"""The sampled records in their clusters' colours, as dots or lines."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from isopleth.algorithms.plots.sample import sample_of
from isopleth.algorithms.plots.scene import PALETTE, Scene
from isopleth.algorithms.plots.style import add_legend, new_axes

# More dots than this go into an SVG as one image.
MAX_AS_SHAPES = 2000


def scatter(scene: Scene) -> Figure:
    sample, records = sample_of(scene.model), len(scene.labelling.labels)
    drawn = len(sample.rows)
    title = f"{records:,} records" if drawn == records else f"{drawn:,} of {records:,} records"
    figure, axes = new_axes(title, *sample.axes)
    colours = scene.colours[scene.sampled_ranks]
    # Noise lies beneath the clusters.
    for colour in np.unique(colours):
        chosen = np.flatnonzero(colours == colour)
        if sample.lengths is None:
            size = np.clip(220 / np.sqrt(drawn), 1.3, 5)
            dots = {"marker": "o", "markersize": size, "markeredgewidth": 0, "linestyle": "none"}
            x, y = sample.positions[chosen].T
            axes.plot(x, y, color=PALETTE[colour], rasterized=drawn > MAX_AS_SHAPES, **dots)
        else:
            lines = sample.lines()
            own = [lines[line] for line in chosen]
            axes.add_collection(LineCollection(own, linewidths=0.7, alpha=0.6, colors=PALETTE[colour]))
    axes.autoscale_view()
    if sample.aspect:
        axes.set_aspect(sample.aspect, adjustable="datalim")
    add_legend(figure, scene)
    return figure
