"""CLIQUE: clusters in subsets of the fields. A record may be in several; its label is the most telling."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.distances.euclidean import coordinates_of
from isopleth.algorithms.distances.values import number_matrix
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.flat_model import FlatModel
from isopleth.algorithms.methods.fitted.labelling import EXEMPLARS, NOISE, UNCOMPARED
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.subspaces.grid import MAX_DIMENSIONS, Grid

MAX_AXES = 256
SURPRISE = 4  # standard deviations


@dataclass(frozen=True)
class Params:
    intervals: int = option("How many equal intervals each field is cut into.", 10, minimum=2, maximum=100)
    density: float | None = option(
        "A unit is dense if it holds more than this share of the records. Without it, from their number.",
        None,
        minimum=1e-4,
        maximum=1,
    )
    max_dimensions: int | None = option(
        "The most fields of one cluster. Without it, as many as keep the clusters few.",
        None,
        minimum=1,
        maximum=MAX_DIMENSIONS,
    )


class CliqueModel(FlatModel):
    @cached_property
    def grid(self) -> Grid:
        return Grid.restore(self.saved.part("grid"))

    def parts(self) -> dict[str, State]:
        return super().parts() | {"grid": self.grid.state()}

    def most_telling(self, points: Points, progress: Progress) -> np.ndarray:
        clusters = np.where(points.known_share() > 0, NOISE, UNCOMPARED).astype(np.int32)
        best, scores = np.full(len(points), -np.inf), self.learned["scores"]
        for done, (inside, holders) in enumerate(
            self.grid.memberships(self.grid.cells(coordinates_of(points)))
        ):
            progress.report(done / len(self.grid.subspaces))
            better = scores[holders] > best[inside]
            clusters[inside[better]], best[inside[better]] = holders[better], scores[holders[better]]
        return clusters

    def assign(self, queries: Points, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        labels = lookup(self.outcome["numbers"], self.most_telling(queries, self.threads))
        return labels, (labels >= 0).astype(float)

    def holds(self, points: Points) -> np.ndarray:
        """Points x labels: 1 where the cluster holds the point."""
        held = np.zeros((len(points), self.grid.count))
        for inside, holders in self.grid.memberships(self.grid.cells(coordinates_of(points))):
            held[inside, self.outcome["numbers"][holders]] = 1
        return held

    @cached_property
    def cluster_details(self) -> dict[str, list]:
        names, widths = self._columns()
        values = number_matrix(self.records.select(names), widths)
        values = np.where(np.isnan(coordinates_of(self.points)), np.nan, values)
        edges = np.linspace(
            np.fmin.reduce(values), np.fmax.reduce(values), self.grid.intervals + 1
        ).T.tolist()
        axis_names = [
            f"{name}[{place}]" if self.distance.types[name] == "vector" else name
            for name, width in zip(names, widths, strict=True)
            for place in range(width)
        ]
        boxes, ranges, units = list(self.grid.boxes()), [], []
        for cluster in np.argsort(self.outcome["numbers"]):
            axes, intervals = boxes[cluster]
            bounds = zip(axes, intervals.min(axis=0), intervals.max(axis=0) + 1, strict=True)
            ranges.append(
                {axis_names[axis]: [edges[axis][low], edges[axis][high]] for axis, low, high in bounds}
            )
            units.append(len(intervals))
        members = self.in_label_order("members").tolist()
        return {
            "fields": [list(each) for each in ranges],
            "ranges": ranges,
            "units": units,
            "members": members,
        }

    def _columns(self) -> tuple[list[str], list[int]]:
        names = [name for term in self.distance.terms for name in term["fields"]]
        return names, [width for learned in self.distance.learned for width in learned["widths"]]


def _require_fields(records: pa.Table, request: Request, terms: list[Json]) -> None:
    plain = all(term["metric"] in ("euclidean", "squared_euclidean") and term["weight"] for term in terms)
    has_dicts = any(pa.types.is_map(records[name].type) for term in terms for name in term["fields"])
    if not plain or has_dicts or request.group_by is not None or request.reduce is not None:
        raise InputError(
            "clique cuts the number fields themselves into intervals, so it takes no groups, no reduce, "
            "and only a euclidean term to name its fields. Any distance works with hdbscan, kmedoids or "
            "agglomerative.",
            field="distance",
            code="unsupported_distance",
        )


def _usual_density(intervals: int, size: int) -> float:
    """More than chance would put in a unit of two fields, and more than a pair of records."""
    chance = intervals**-2
    return min(max(2 * chance, chance + SURPRISE * (chance / size) ** 0.5, 2 / size), 1.0)


def check(records: pa.Table, request: Request) -> Json:
    report = check_coordinates(records, request, parse(Params, request.params, "params."), "clique")
    _require_fields(records, request, report["distance"])
    return report


def fit(records: pa.Table, request: Request, progress: Progress) -> CliqueModel:
    params = parse(Params, request.params, "params.")
    model = start_on_coordinates(CliqueModel, records, request, params, progress.between(0, 0.05), "clique")
    _require_fields(records, request, model.distance.terms)
    coordinates = coordinates_of(model.points)
    if coordinates.shape[1] > MAX_AXES:
        raise InputError(
            f"clique takes at most {MAX_AXES} numbers a record. Name fewer fields.", field="distance"
        )
    density = params.density or _usual_density(params.intervals, len(records))
    grid = Grid(np.fmin.reduce(coordinates), np.fmax.reduce(coordinates), params.intervals, [])
    cells = grid.cells(coordinates)
    model.grid, depth = grid.with_clusters(cells, density, params.max_dimensions, progress.between(0.05, 0.7))
    model.report["params"] |= {"density": density, "max_dimensions": depth}
    count = model.grid.count
    members = np.zeros(count, np.int64)
    for _, holders in model.grid.memberships(cells):
        members += np.bincount(holders, minlength=count)
    model.learned = {
        "members": members,
        "scores": model.grid.cluster_scores(members),
    }
    clusters = model.most_telling(model.points, progress.between(0.8, 1))
    order = np.lexsort((-members, -np.bincount(clusters[clusters >= 0], minlength=count)))
    numbers, by_content = np.argsort(order).astype(np.int32), canonical_order(model.points)
    labels = lookup(numbers, clusters)
    exemplars = np.append(by_content, -1)[lowest(labels[by_content], np.zeros(len(labels)), count, EXEMPLARS)]
    model.outcome = {"numbers": numbers, "labels": labels, "probabilities": None, "exemplars": exemplars}
    model.lap("clusters")
    return model.finish(
        {"index": "grid", "reason": f"Dense units in subspaces of up to {depth} fields."}, Cut()
    )


METHOD = Method("clique", "Clusters that show in only some of the fields.", Params, CliqueModel, check, fit)
