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
MAX_IN_LEGEND = 14
MAX_TITLE_LENGTH, MAX_NAME_LENGTH = 70, 24
# The name of a column or a cluster is no formula.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
# As shares of the figure. They are fixed, since a layout engine would draw everything twice.
MARGINS = {"left": 0.115, "right": 0.9, "bottom": 0.1, "top": 0.92}
LETTER_WIDTH, LINE_HEIGHT = 0.0085, 0.036


def _printable(text: str) -> str:
    """XML has no control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def new_axes(title: str, x_title: str, y_title: str) -> tuple[Figure, Axes]:
    figure = Figure((8, 5), dpi=130, facecolor="white")
    figure.set_layout_engine("none")
    axes = figure.add_subplot()
    figure.subplots_adjust(**MARGINS)
    axes.set_title(title, loc="left", color=INK, fontsize=12, fontweight="bold", y=1, pad=10)
    for axis, text in ((axes.xaxis, x_title), (axes.yaxis, y_title)):
        axis.set_label_text(_printable(text[:MAX_TITLE_LENGTH]), color=MUTED, fontsize=9.5, **AS_TEXT)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(which="both", color=FAINT, labelcolor=MUTED, labelsize=8.5)
    return figure, axes


def add_legend(figure: Figure, scene: Scene) -> None:
    """Placed line by line: matplotlib's own legend takes longer to lay out than the plot to draw."""
    shown = range(min(len(scene.sizes), MAX_IN_LEGEND))
    entries = [("none", "label:  size")]
    names = {label: _printable(name[:MAX_NAME_LENGTH]) for label, name in (scene.names or {}).items()}
    for rank in shown:
        title = f"{scene.numbers[rank]} {names.get(scene.numbers[rank], '')}".strip()
        entries.append((PALETTE[scene.colours[rank]], f"{title}:  {scene.sizes[rank]:,}"))
    if more := len(scene.sizes) - len(shown):
        entries.append(("none", f"{more:,} more"))
    if noise := scene.labelling.noise:
        entries.append((PALETTE[scene.colours[-1]], f"{names.get(-1, scene.noise_name)}:  {noise:,}"))
    left = 0.97 - LETTER_WIDTH * max(len(text) for _, text in entries)
    figure.subplots_adjust(right=left - 0.05)
    for line, (colour, text) in enumerate(entries):
        height = MARGINS["top"] - LINE_HEIGHT * line
        figure.add_artist(Line2D([left - 0.018], [height], color=colour, marker="o"))
        figure.text(left, height, text, color=MUTED, fontsize=8.5, va="center", **AS_TEXT)
