"""What all plots look like. It is set on each figure, so matplotlib's own settings stay as they are."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isopleth.algorithms.plots.scene import PALETTE, Scene

INK = "#1d2533"
MUTED = "#5b6575"
FAINT = "#a4acb9"
DASHED: dict[str, Any] = {"color": INK, "linewidth": 1, "linestyle": (0, (5, 3))}
MOST_IN_LEGEND = 14
LONGEST_TITLE = 70


def new_axes(title: str, x_title: str, y_title: str) -> tuple[Figure, Axes]:
    figure = Figure((8, 5), dpi=130, layout="constrained", facecolor="white")
    axes = figure.add_subplot()
    axes.set_title(title, loc="left", color=INK, fontsize=12, fontweight="bold", pad=10)
    for axis, text in ((axes.xaxis, x_title), (axes.yaxis, y_title)):
        # A title may be a caller's column name: it is no formula, and XML has no control characters.
        printable = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_TITLE])
        axis.set_label_text(printable, color=MUTED, fontsize=9.5, parse_math=False, usetex=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(which="both", color=FAINT, labelcolor=MUTED, labelsize=8.5)
    return figure, axes


def add_legend(figure: Figure, scene: Scene) -> None:
    shown = range(min(len(scene.sizes), MOST_IN_LEGEND))
    entries = [(PALETTE[scene.colours[i]], f"{scene.numbers[i]}:  {scene.sizes[i]:,}") for i in shown]
    if more := len(scene.sizes) - len(shown):
        entries.append(("none", f"{more:,} more"))
    if noise := scene.labelling.noise:
        entries.append((PALETTE[scene.colours[-1]], f"{scene.noise_name}:  {noise:,}"))
    figure.legend(
        [Line2D([], [], color=colour, marker="o", linestyle="none") for colour, _ in entries],
        [text for _, text in entries],
        loc="outside right upper",
        title="label:  size",
        title_fontsize=8.5,
        fontsize=8.5,
        labelcolor=MUTED,
        frameon=False,
        handletextpad=0.2,
    )
