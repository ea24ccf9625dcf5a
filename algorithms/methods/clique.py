"""CLIQUE: clusters in subsets of the fields. A record may be in several; its label is the best scored."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.density_params import default_clique_density
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import total_by_label
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.core.tallies import lookup, lowest
from isopleth.algorithms.distances.euclidean import FIELD_BY_FIELD, coordinates_of
from isopleth.algorithms.distances.values import number_matrix
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.checks import Preview, check_fit
from isopleth.algorithms.methods.data import Coordinates, encode_records
from isopleth.algorithms.methods.models.distance_model import Shares
from isopleth.algorithms.methods.models.flat_model import FlatClusters, FlatModel
from isopleth.algorithms.methods.models.labelling import EXEMPLARS, NOISE, UNCOMPARED, Labelling
from isopleth.algorithms.methods.models.model import Diagnostics, Saved
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.neighbors.planner import Plan
from isopleth.algorithms.subspaces.grid import MAX_DIMENSIONS, Grid

MAX_AXES = 256
NEEDS = Coordinates("clique")


@dataclass(frozen=True)
class Params:
    intervals: int = option("How many equal intervals each field is cut into.", 10, minimum=2, maximum=100)
    density: float | None = option(
        "A unit is dense if it holds over this share of the records. The default depends on their number.",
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
    all_clusters: bool = option("Also list the clusters whose records all have a better one's label.", False)


@dataclass(frozen=True, eq=False, kw_only=True)
class CliqueModel(FlatModel):
    grid: Grid

    def parts(self) -> dict[str, State]:
        return super().parts() | {"grid": self.grid.state()}

    def assign_points(self, queries: Points, resolved: Cut) -> tuple[np.ndarray, np.ndarray]:
        clusters = _best_clusters(self.grid, self.learned["scores"], queries, self.data.threads)
        labels = lookup(self.outcome.numbers, clusters)
        return labels, (labels >= 0).astype(float)

    def soft_membership(self, cut: Cut) -> Shares:
        """1 for each cluster that holds the record."""

        def holders_of(rows: np.ndarray) -> np.ndarray:
            held, points = np.zeros((len(rows), self.grid.count)), self.data.points.take(rows)
            for inside, holders in self.grid.memberships(self.grid.cells(coordinates_of(points))):
                held[inside, self.outcome.numbers[holders]] = 1
            return held

        return holders_of

    def cluster_columns(self, labelling: Labelling) -> dict[str, list]:
        distance = self.data.distance
        names = [name for term in distance.terms for name in term["fields"]]
        widths = [width for learned in distance.learned for width in learned["widths"]]
        values = number_matrix(self.records.select(names), widths)
        values = np.where(np.isnan(coordinates_of(self.data.points)), np.nan, values)
        values = values if self.data.weights is None else values[self.data.weights > 0]
        edges = np.linspace(
            np.fmin.reduce(values), np.fmax.reduce(values), self.grid.intervals + 1
        ).T.tolist()
        axis_names = [
            f"{name}[{place}]" if distance.types[name] == "vector" else name
            for name, width in zip(names, widths, strict=True)
            for place in range(width)
        ]
        boxes, ranges, units = list(self.grid.boxes()), [], []
        for cluster in np.argsort(self.outcome.numbers):
            axes, intervals = boxes[cluster]
            bounds = zip(axes, intervals.min(axis=0), intervals.max(axis=0) + 1, strict=True)
            ranges.append(
                {axis_names[axis]: [edges[axis][low], edges[axis][high]] for axis, low, high in bounds}
            )
            units.append(len(intervals))
        members = self.in_label_order("members").tolist()
        return super().cluster_columns(labelling) | {
            "fields": [list(each) for each in ranges],
            "ranges": ranges,
            "units": units,
            "members": members,
        }


def _best_clusters(grid: Grid, scores: np.ndarray, points: Points, progress: Progress) -> np.ndarray:
    """Of the clusters that hold each point, the one with the highest score."""
    clusters = np.where(points.known_share() > 0, NOISE, UNCOMPARED).astype(np.int32)
    best = np.full(len(points), -np.inf)
    for done, (inside, holders) in enumerate(grid.memberships(grid.cells(coordinates_of(points)))):
        progress.report(done / len(grid.subspaces))
        better = scores[holders] > best[inside]
        clusters[inside[better]], best[inside[better]] = holders[better], scores[holders[better]]
    return clusters


def _require_fields(records: pa.Table, request: Request, terms: list[Json]) -> None:
    plain = all(term["metric"] in FIELD_BY_FIELD and term["weight"] for term in terms)
    has_dicts = any(pa.types.is_map(records[name].type) for term in terms for name in term["fields"])
    if not plain or has_dicts or request.group_by is not None or request.reduce is not None:
        raise InputError(
            "clique cuts the number fields themselves into intervals, so it takes no groups, no reduce, "
            "and only a euclidean term to name its fields. Any distance works with hdbscan, kmedoids or "
            "agglomerative.",
            field="distance",
            code="unsupported_distance",
        )


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> CliqueModel:
    params, data = request.params, encode_records(records, request, progress.between(0, 0.05), NEEDS)
    _require_fields(records, request, data.distance.terms)
    coordinates, progress = coordinates_of(data.points), progress.stage("clusters", 0.05, 1)
    if coordinates.shape[1] > MAX_AXES:
        raise InputError(
            f"clique takes at most {MAX_AXES} numbers a record. Name fewer fields.", field="distance"
        )
    weights = data.weights
    count, counted = (
        (len(records), coordinates) if weights is None else (int(weights.sum()), coordinates[weights > 0])
    )
    density = params.density or default_clique_density(params.intervals, count)
    grid = Grid(np.fmin.reduce(counted), np.fmax.reduce(counted), params.intervals, [])
    cells = grid.cells(coordinates)
    grid, depth = grid.with_clusters(cells, density, params.max_dimensions, progress.between(0, 0.7), weights)
    members = np.zeros(grid.count, np.int64)
    for inside, holders in grid.memberships(cells):
        members += total_by_label(holders, None if weights is None else weights[inside], grid.count)
    scores = grid.cluster_scores(members)
    clusters = _best_clusters(grid, scores, data.points, progress.between(0.8, 1))
    if not params.all_clusters:
        kept = np.flatnonzero(total_by_label(clusters, weights, grid.count))
        grid, members, scores = grid.only(kept), members[kept], scores[kept]
        clusters = _best_clusters(grid, scores, data.points, progress.between(1, 1))
    return CliqueModel(
        data=data,
        params=replace(params, density=density, max_dimensions=depth),
        grid=grid,
        learned={"members": members, "scores": scores},
        outcome=_outcome(clusters, members, data.points, weights),
        diagnostics=Diagnostics(Plan("grid", f"Dense units in subspaces of up to {depth} fields.")),
    )


def _outcome(
    clusters: np.ndarray, members: np.ndarray, points: Points, weights: np.ndarray | None
) -> FlatClusters:
    order = np.lexsort((-members, -total_by_label(clusters, weights, len(members))))
    numbers, by_content = np.argsort(order).astype(np.int32), canonical_order(points)
    labels = lookup(numbers, clusters)
    firsts = lowest(labels[by_content], np.zeros(len(labels)), len(members), EXEMPLARS)
    return FlatClusters(numbers, labels, None, np.append(by_content, -1)[firsts])


def check(records: pa.Table, request: Request[Params]) -> Preview:
    preview = check_fit(records, request, NEEDS)
    _require_fields(records, request, preview.terms or [])
    return preview


def restore(saved: Saved) -> CliqueModel:
    return CliqueModel.restore(saved, grid=Grid.restore(saved.part("grid")))


METHOD = Method("clique", "Clusters that show in only some of the fields.", Params, check, fit, restore)
