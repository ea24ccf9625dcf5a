"""Mean shift: one cluster for each peak of the density."""

import json
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.centres.euclidean import STRAIGHT, as_points, coordinates_of, straight_length
from isopleth.algorithms.centres.modes import Landscape
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.points import Curve, Points
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.indexes.pairs import matrix
from isopleth.algorithms.methods.flat_model import CoordinateModel
from isopleth.algorithms.methods.model import Json, Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates
from isopleth.algorithms.options import option, parse
from isopleth.algorithms.progress import Progress, spans
from isopleth.algorithms.quality.sampling import evenly

# Places on the globe climb along chords, which keep the order of arcs.
CURVES = STRAIGHT | {Curve.ARC}
MOST_SAMPLED = 1000
# A Gaussian kernel smooths like a flat one of about twice its bandwidth.
GAUSSIAN_SHARE = 0.5
NARROWEST = 0.05
FEWEST_NEIGHBOURS = 30


@dataclass(frozen=True)
class Params:
    bandwidth: float | None = option(
        "The flat kernel's radius, or the Gaussian's deviation. Without it, from the data.",
        None,
        minimum=1e-100,
    )
    kernel: Literal["flat", "gaussian"] = option("How neighbours are weighted.", "flat")
    adaptive: bool = option("Give each record its own bandwidth, wider where records are sparse.", False)
    quantile: float = option(
        "A bandwidth from the data holds about this share of the records.", 0.1, above=0, maximum=1
    )
    max_iterations: int = option("The most steps of one climb.", 300, minimum=1, maximum=10_000)


def _radii(queries: Points, points: Points, quantile: float, progress: Progress) -> np.ndarray:
    """The radius about each query that holds this share of a sample of the distinct points."""
    sample = points.take(evenly(len(points), MOST_SAMPLED))
    # Of few points, the share is too few to average.
    rank = min(
        max(round(quantile * len(sample)), min(FEWEST_NEIGHBOURS, len(sample) // 4), 1), len(sample) - 1
    )

    def work(span: tuple[int, int]) -> np.ndarray:
        distances = matrix(queries.take(np.arange(*span)), sample, Progress(threads=1))
        return np.partition(distances, rank, axis=1)[:, rank].copy()

    return np.concatenate(progress.map(work, spans(len(queries), 256)))


def _typical(radii: np.ndarray) -> float:
    """The mean, which a few remote records do not move."""
    return float(np.minimum(radii, 3 * np.median(radii)).mean()) or 1.0


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    report = check_coordinates(records, request, params, "mean_shift", CURVES)
    if params.bandwidth is not None and request.distance is not None:
        Distance.require_units(records, request, "params.bandwidth")
    elif params.bandwidth is not None and any(term["standardize"] != "none" for term in report["distance"]):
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
    if bandwidth is None:
        sample = space.points.take(evenly(space.size, MOST_SAMPLED))
        bandwidth = _typical(_radii(sample, sample, params.quantile, progress.between(0.1, 0.15)))
        if params.kernel == "gaussian":
            bandwidth *= GAUSSIAN_SHARE ** (
                2 if space.points.parts[0].geometry.curve == Curve.IDENTITY else 1
            )
        model.report["params"]["bandwidth"] = bandwidth
    coordinates, unit = coordinates_of(space.points), straight_length(space.points, bandwidth)
    origin = np.median(coordinates[evenly(space.size, MOST_SAMPLED)], axis=0)
    scaled, widths = (coordinates - origin) / unit, np.ones(space.size)
    if np.abs(scaled).max() > 1e150:
        raise InputError("bandwidth is too small for numbers this large.", field="params.bandwidth")
    if params.adaptive:
        radii = _radii(as_points(scaled), as_points(scaled), params.quantile, progress.between(0.15, 0.25))
        widths = np.maximum(radii / _typical(radii), NARROWEST)
    landscape = Landscape(scaled, space.counts, widths, params.kernel == "gaussian", params.max_iterations)
    modes = landscape.modes(progress.between(0.25, 1))
    model.learned = {"centres": modes.places * unit + origin}
    model.settle(modes.of_point, np.square(scaled - modes.places[modes.of_point]).sum(axis=1))
    reason = f"{modes.climbers:,} of {space.size:,} distinct records climbed; the rest follow a neighbour."
    return model.finish({"index": "box_tree", "reason": reason}, Cut())


METHOD = Method(
    "mean_shift", "One cluster for each peak of the density.", Params, CoordinateModel, check, fit
)
