"""The check and the start of a fit that averages records, and so needs Euclidean coordinates."""

from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Curve, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances import euclidean
from isopleth.algorithms.methods.fitted.distance_model import DistanceModel
from isopleth.algorithms.methods.model import Request
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.reduced import check_distance

Fitted = TypeVar("Fitted", bound=DistanceModel)


def check_coordinates(
    records: pa.Table,
    request: Request,
    params: Any,
    needer: str,
    curves: frozenset[Curve] = euclidean.STRAIGHT,
) -> Json:
    chosen = (
        request
        if request.reduce is not None
        else euclidean.euclidean_request(records, request, needer, curves)
    )
    report = check_distance(records, chosen)
    ignored = euclidean.unused_fields(records, request, report["distance"])
    return {"params": dict(vars(params)), **report, "ignored_fields": ignored}


def start_on_coordinates(
    cls: type[Fitted],
    records: pa.Table,
    request: Request,
    params: Any,
    progress: Progress,
    needer: str,
    curves: frozenset[Curve] = euclidean.STRAIGHT,
) -> Fitted:
    chosen = request
    if request.distance is None and request.reduce is None:
        chosen = euclidean.euclidean_request(records, request, needer, curves)
    model = cls.start(records, chosen, params, progress)
    if not euclidean.is_euclidean(model.points, curves):
        raise euclidean.refusal(needer)
    if chosen is not request:
        model.report["ignored_fields"] = euclidean.unused_fields(records, request, model.distance.terms)
        model.distance = replace(model.distance, ignored_fields=model.report["ignored_fields"])
    return model


def complete_space(points: Points, progress: Progress) -> Space:
    """Records with a value missing stay out of the fit, and then go with their nearest neighbour."""
    space = Space(euclidean.complete_only(points), progress)
    if not space.size:
        raise InputError(
            "This method averages records, and none has all of its values. Leave out the fields that are "
            "mostly missing, or use kmedoids or hdbscan.",
            field="distance",
        )
    return space
