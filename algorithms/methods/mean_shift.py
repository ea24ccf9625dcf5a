"""Mean shift: one cluster for each peak of the density."""

import json
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.bandwidth import best_bandwidth, local_widths
from isopleth.algorithms.auto.distance import require_units
from isopleth.algorithms.auto.priors import BANDWIDTH_SAMPLE
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.centres.modes import KernelDensity
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Curve
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.distances.euclidean import STRAIGHT, coordinates_of, distance_at, straight_length
from isopleth.algorithms.distances.resolve import resolve
from isopleth.algorithms.methods.checks import Preview, check_fit
from isopleth.algorithms.methods.data import Coordinates, index_records, terms_for
from isopleth.algorithms.methods.models.flat_model import FlatModel
from isopleth.algorithms.methods.models.model import Diagnostics
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan

# Places on the globe climb along chords, which keep the order of arcs.
NEEDS = Coordinates("mean_shift", STRAIGHT | {Curve.ARC})


@dataclass(frozen=True)
class Params:
    bandwidth: float | None = option(
        "The flat kernel's radius, or the Gaussian's deviation. By default, it is chosen from the data.",
        None,
        above=0,
    )
    kernel: Literal["flat", "gaussian"] = option("How neighbours are weighted.", "flat")
    adaptive: bool = option("Give each record its own bandwidth, wider where records are sparse.", False)
    max_iterations: int = option("The most steps of one climb.", 300, minimum=1, maximum=10_000)


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> FlatModel:
    _require_unit(records, request)
    params, data = request.params, index_records(records, request, progress.between(0, 0.1), NEEDS)
    space, bandwidth, gaussian = data.space, params.bandwidth, params.kernel == "gaussian"
    coordinates, progress = coordinates_of(space.points), progress.stage("clusters", 0.1, 1)
    origin = np.median(coordinates[evenly(space.size, BANDWIDTH_SAMPLE)], axis=0)
    centred = coordinates - origin
    if bandwidth is None:
        trial = Trial.of(space, progress.between(0, 0.02))
        length = best_bandwidth(trial, centred, gaussian, params.max_iterations, progress.between(0.02, 0.1))
        bandwidth = distance_at(space.points, length)
    unit = straight_length(space.points, bandwidth)
    if np.abs(centred).max() > 1e150 * unit:
        raise InputError("bandwidth is too small for numbers this large.", field="params.bandwidth")
    scaled = centred / unit
    widths = local_widths(scaled, progress.between(0.1, 0.15)) if params.adaptive else np.ones(space.size)
    density = KernelDensity(scaled, space.counts, widths, gaussian, params.max_iterations)
    modes = density.modes(progress.between(0.15, 1))
    reason = f"{modes.climbers:,} of {space.size:,} distinct records climbed; the rest follow a neighbour."
    params, learned = replace(params, bandwidth=bandwidth), {"centres": modes.places * unit + origin}
    costs = np.square(scaled - modes.places[modes.of_point]).sum(axis=1)
    model = FlatModel.of(data, modes.of_point, costs, None, params=params, learned=learned)
    return replace(model, diagnostics=Diagnostics(Plan("box_tree", reason)))


def check(records: pa.Table, request: Request[Params]) -> Preview:
    preview = check_fit(records, request, NEEDS)
    _require_unit(records, request)
    return preview


def _require_unit(records: pa.Table, request: Request[Params]) -> None:
    """Refuses a bandwidth where the fields would be rescaled without the caller's asking."""
    if request.params.bandwidth is None or isinstance(request.distance, str):
        return
    terms = resolve(records, request, terms_for(records, request, NEEDS)).written
    if any(term["scale"] == "auto" for term in terms):
        require_units(records, request, "params.bandwidth")
    elif request.distance is None and any(term["standardize"] != "none" for term in terms):
        written = json.dumps(terms, ensure_ascii=False)
        raise InputError(
            "bandwidth has no clear unit, as the fields would be standardized. Leave it out, or send a "
            f'distance; this one counts in standard deviations: "distance": {written}',
            field="params.bandwidth",
            code="unclear_unit",
        )


METHOD = Method(
    "mean_shift", "One cluster for each peak of the density.", Params, check, fit, FlatModel.restore
)
