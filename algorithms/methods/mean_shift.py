"""Mean shift: one cluster for each peak of the density."""

import json
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.bandwidth import MAX_SAMPLED, clearest_bandwidth, local_widths
from isopleth.algorithms.centres.modes import KernelDensity
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.points import Curve
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.euclidean import STRAIGHT, coordinates_of, distance_at, straight_length
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.flat_model import CoordinateModel
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates

# Places on the globe climb along chords, which keep the order of arcs.
CURVES = STRAIGHT | {Curve.ARC}


@dataclass(frozen=True)
class Params:
    bandwidth: float | None = option(
        "The flat kernel's radius, or the Gaussian's deviation. Without it, from the data.",
        None,
        above=0,
    )
    kernel: Literal["flat", "gaussian"] = option("How neighbours are weighted.", "flat")
    adaptive: bool = option("Give each record its own bandwidth, wider where records are sparse.", False)
    max_iterations: int = option("The most steps of one climb.", 300, minimum=1, maximum=10_000)


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    report = check_coordinates(records, request, params, "mean_shift", CURVES)
    if params.bandwidth is not None and any(term["scale"] == "auto" for term in report["distance"]):
        Distance.require_units(records, request, "params.bandwidth")
    elif (
        params.bandwidth is not None
        and request.distance is None
        and any(term["standardize"] != "none" for term in report["distance"])
    ):
        terms = json.dumps(report["distance"], ensure_ascii=False)
        raise InputError(
            "bandwidth has no clear unit, as the fields would be standardized. Leave it out, or send a "
            f'distance; this one counts in standard deviations: "distance": {terms}',
            field="params.bandwidth",
            code="unclear_unit",
        )
    return report


def fit(records: pa.Table, request: Request, progress: Progress) -> CoordinateModel:
    params = parse(Params, request.params, "params.")
    model = start_on_coordinates(
        CoordinateModel, records, request, params, progress.between(0, 0.05), "mean_shift", CURVES
    )
    space, bandwidth = model.build_space(progress.between(0.05, 0.1)), params.bandwidth
    coordinates, gaussian = coordinates_of(space.points), params.kernel == "gaussian"
    origin = np.median(coordinates[evenly(space.size, MAX_SAMPLED)], axis=0)
    centred = coordinates - origin
    if bandwidth is None:
        length = clearest_bandwidth(centred, space.counts, gaussian, progress.between(0.1, 0.2))
        bandwidth = model.report["params"]["bandwidth"] = distance_at(space.points, length)
    unit = straight_length(space.points, bandwidth)
    if np.abs(centred).max() > 1e150 * unit:
        raise InputError("bandwidth is too small for numbers this large.", field="params.bandwidth")
    scaled = centred / unit
    widths = local_widths(scaled, progress.between(0.2, 0.25)) if params.adaptive else np.ones(space.size)
    landscape = KernelDensity(scaled, space.counts, widths, gaussian, params.max_iterations)
    modes = landscape.modes(progress.between(0.25, 1))
    model.learned = {"centres": modes.places * unit + origin}
    model.settle(modes.of_point, np.square(scaled - modes.places[modes.of_point]).sum(axis=1))
    reason = f"{modes.climbers:,} of {space.size:,} distinct records climbed; the rest follow a neighbour."
    return model.finish({"index": "box_tree", "reason": reason}, Cut())


METHOD = Method(
    "mean_shift", "One cluster for each peak of the density.", Params, CoordinateModel, check, fit
)
