"""Pictures of a fitted model. matplotlib is imported when the first one is drawn."""

from collections.abc import Mapping
from importlib import import_module
from io import BytesIO
from threading import Lock
from typing import TYPE_CHECKING

from isopleth.algorithms.core.errors import InputError, unknown
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.models.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each kind is a function of that name, in this module of the package.
KINDS = {
    **dict.fromkeys(("tree", "density", "mass", "branch_mass", "condensed", "dendrogram"), "trees"),
    "scatter": "scatter",
    **dict.fromkeys(("k_distance", "silhouette", "elbow"), "curves"),
}
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
# matplotlib does not promise that two figures can be drawn at once.
_drawing = Lock()


def figure(model: Model, kind: str, cut: Cut, names: Mapping[int, str] | None = None) -> "Figure":
    if kind not in KINDS:
        raise unknown("plot", kind, KINDS, field="kind")
    from isopleth.algorithms.plots.scene import Scene

    return getattr(import_module(f"{__name__}.{KINDS[kind]}"), kind)(Scene(model, cut, names))


def render(model: Model, kind: str, cut: Cut, format: str, names: Mapping[int, str] | None = None) -> bytes:
    if format not in MEDIA_TYPES:
        raise InputError(f"A plot is svg or png, not {format!r:.80}.", field="format")
    drawn, file = figure(model, kind, cut, names), BytesIO()
    with _drawing:
        drawn.savefig(file, format=format, metadata={"Date": None})
    return file.getvalue()
