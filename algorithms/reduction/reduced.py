"""A request's distance, followed by its `reduce` if it has one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.euclidean import as_points, euclidean_request, unused_fields
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.neighbors.approximate import ApproximateSpace
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.options import Reduce
from isopleth.algorithms.reduction.pca import Projection
from isopleth.algorithms.reduction.umap_layout import Layout


@dataclass(frozen=True)
class ReducedDistance(Distance):
    """The straight line between reduced records. Explanations and outlier scores need the `original`."""

    original: Distance
    reduction: Projection | Layout

    @classmethod
    def of(cls, original: Distance, reduction: Projection | Layout) -> "ReducedDistance":
        dimension = (reduction.axes if isinstance(reduction, Projection) else reduction.places).shape[1]
        shared = {field.name: getattr(original, field.name) for field in fields(original)}
        return cls(**shared | {"dimension": dimension}, original=original, reduction=reduction)

    def encode(self, records: pa.Table) -> Points:
        return as_points(self.reduction.place(self.original.encode(records)))

    def state(self) -> State:
        if isinstance(self.reduction, Projection):
            return {"original": self.original.state(), "pca": dict(vars(self.reduction))}
        return {"original": self.original.state(), "umap": self.reduction.places}


def _options(request: Request) -> Reduce:
    if not isinstance(request.reduce, Mapping):
        raise InputError('reduce is an object such as {"method": "pca", "dimensions": 10}.', field="reduce")
    options = parse(Reduce, request.reduce, "reduce.")
    if options.method == "umap" and not find_spec("umap"):
        raise InputError(
            "umap is not installed here. Install the extra, isopleth[umap], or reduce with pca.",
            field="reduce.method",
            code="not_available",
        )
    return options


def check_distance(records: pa.Table, request: Request) -> Json:
    if request.reduce is None:
        return Distance.check(records, request)
    options = _options(request)
    chosen = euclidean_request(records, request, "pca") if options.method == "pca" else request
    terms = Distance.check(records, chosen)["distance"]
    return {
        "distance": terms,
        "ignored_fields": unused_fields(records, request, terms),
        "reduce": vars(options),
    }


def learn_distance(records: pa.Table, request: Request, progress: Progress) -> tuple[Distance, Points]:
    if request.reduce is None:
        return Distance.learn(records, request, progress)
    options = _options(request)
    chosen = euclidean_request(records, request, "pca") if options.method == "pca" else request
    original, points = Distance.learn(records, chosen, progress.between(0, 0.1))
    original = replace(original, ignored_fields=unused_fields(records, request, original.terms))
    reduction: Projection | Layout
    if options.method == "pca":
        reduction = Projection.learn(points, options.dimensions)
    else:
        space = (Space if request.neighbors == "exact" else ApproximateSpace)(
            points, progress.between(0.1, 0.2)
        )
        reduction = Layout.learn(space, options, progress.between(0.2, 1))
    return ReducedDistance.of(original, reduction), as_points(reduction.place(points))


def restore_distance(state: State, records: Callable[[], pa.Table]) -> Distance:
    if "original" not in state:
        return Distance.restore(state)
    original = Distance.restore(state["original"])
    if "pca" in state:
        return ReducedDistance.of(original, Projection(**state["pca"]))
    return ReducedDistance.of(
        original, Layout(state["umap"], lambda: Space(original.encode(records()), Progress()))
    )
