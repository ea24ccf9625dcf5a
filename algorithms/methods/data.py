"""The records of a fit, as points under its distance and any reduction."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.coordinates import euclidean_terms
from isopleth.algorithms.auto.distance import learn_distance
from isopleth.algorithms.auto.outlier_terms import outlier_terms
from isopleth.algorithms.auto.terms import automatic_terms
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.points import Curve, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.sampling import as_copies, evenly, rows_at_ranks
from isopleth.algorithms.core.state import State
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.distances.euclidean import STRAIGHT, as_points, complete_only, is_euclidean, refusal
from isopleth.algorithms.distances.resolve import ChooseTerms
from isopleth.algorithms.methods.models.model import Saved
from isopleth.algorithms.methods.weighting import check_weights
from isopleth.algorithms.neighbors.approximate import ApproximateSpace
from isopleth.algorithms.neighbors.canonical import canonical_order
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.diffusion import Diffusion
from isopleth.algorithms.reduction.pca import MAX_SAMPLED, Projection
from isopleth.algorithms.reduction.umap import UmapLayout

Reduction = Projection | UmapLayout | Diffusion
SPACES = {"exact": Space, "approximate": ApproximateSpace}
NONE_COMPARABLE = (
    "No record has values for more than half of the distance's weight, so none can be clustered. "
    "Leave out the fields that are mostly missing."
)
NONE_COMPLETE = (
    "This method averages records, and none has all of its values. Leave out the fields that are "
    "mostly missing, or use kmedoids or hdbscan."
)


@dataclass(frozen=True)
class Coordinates:
    """Says that a method needs Euclidean coordinates, as to take means, and which curves it allows."""

    method: str
    curves: frozenset[Curve] = STRAIGHT


@dataclass(frozen=True, eq=False)
class Data:
    """A model's records, points and space.

    A fit passes in the points and the space that it made. A stored model makes them when first needed.
    """

    load_records: Callable[[], pa.Table]
    distance: Distance
    reduction: Reduction | None = None
    # Whether records with a value missing stay out of the space. They then go with their nearest neighbour.
    complete_only: bool = False
    threads: Progress = field(default_factory=Progress)  # runs the work that comes after the fit
    fitted_points: Points | None = None
    fitted_space: Space | None = None

    @cached_property
    def records(self) -> pa.Table:
        return self.load_records()

    @cached_property
    def points(self) -> Points:
        """One for each record."""
        return self.reduced(self._encoded()) if self.fitted_points is None else self.fitted_points

    @cached_property
    def unreduced_points(self) -> Points:
        """For explanations and outlier scores, since a reduction mixes the terms and hides outliers."""
        return self._encoded() if self.reduction else self.points

    def _encoded(self) -> Points:
        reserve(self.distance.encoding_memory(self.records))
        return self.distance.encode(self.records)

    @cached_property
    def space(self) -> Space:
        """The distinct points, indexed for neighbour search."""
        return self.fitted_space or self._new_space("exact", self.threads)

    @property
    def dimension(self) -> int:
        return (self.reduction or self.distance).dimension

    @property
    def weights(self) -> np.ndarray | None:
        """One for each record, if the fit had a `weight_field`."""
        return self.distance.weights

    def encode(self, records: pa.Table) -> Points:
        return self.reduced(self.distance.encode(records))

    def reduced(self, points: Points) -> Points:
        return self.reduction.place(points) if self.reduction else points

    def indexed(self, neighbors: str, progress: Progress) -> "Data":
        """With a newly built space."""
        space = self._new_space(neighbors, progress)
        if not space.size:
            raise InputError(NONE_COMPLETE if self.complete_only else NONE_COMPARABLE, field="distance")
        return replace(self, fitted_space=space)

    def laid_out(self, neighbors: str, progress: Progress) -> "Data":
        """With the points in a layout of their neighbour graph, and indexed there."""
        layout = Diffusion.learn(self.space, progress.stage("neighbours", 0, 1))
        placed = replace(self, reduction=layout, fitted_points=layout.place_fitted(self.points))
        return placed.indexed(neighbors, progress.between(1, 1))

    def _new_space(self, neighbors: str, progress: Progress) -> Space:
        reserve(100 * len(self.points) + 3 * self.points.nbytes)
        space = _space(self.points, neighbors, self.weights, self.complete_only, progress)
        reduced = self.points if self.reduction else None
        space.recipe = partial(_recipe, self.distance, reduced, neighbors, self.weights, self.complete_only)
        return space

    def state(self) -> State:
        distance = self.distance.state()
        return {"original": distance, **self.reduction.state()} if self.reduction else distance

    @classmethod
    def restore(cls, saved: Saved, *, complete_only: bool = False) -> "Data":
        state = saved.part("distance")
        distance = stored_distance(state)
        reduction: Reduction | None = None
        if "pca" in state:
            reduction = Projection(**state["pca"])
        elif "umap" in state:
            reduction = UmapLayout(
                state["umap"], cache(lambda: Space(distance.encode(saved.records()), Progress()))
            )
        elif "diffusion" in state:
            reduction = Diffusion(
                **state["diffusion"],
                load_space=cache(
                    lambda: Space(distance.encode(saved.records()), Progress(), distance.weights)
                ),
            )
        return cls(saved.records, distance, reduction, complete_only)


def _recipe(
    distance: Distance, reduced: Points | None, neighbors: str, weights: np.ndarray | None, is_complete: bool
) -> State:
    """What another worker needs to build the same space.

    It can encode the records itself. Reduced points are sent instead, as they are small and slow to make.
    """
    points = {"coordinates": reduced.parts[0].coordinates} if reduced else {"distance": distance.state()}
    return {**points, "neighbors": neighbors, "weights": weights, "complete_only": is_complete}


def restore_space(recipe: State, load_records: Callable[[], pa.Table], progress: Progress) -> Space:
    if "coordinates" in recipe:
        points = as_points(recipe["coordinates"])
    else:
        points = Distance.restore(recipe["distance"]).encode(load_records())
    return _space(points, recipe["neighbors"], recipe["weights"], recipe["complete_only"], progress)


def _space(
    points: Points, neighbors: str, weights: np.ndarray | None, is_complete: bool, progress: Progress
) -> Space:
    if is_complete:
        return Space(complete_only(points), progress, weights)
    return SPACES[neighbors](points, progress, weights)


def stored_distance(state: State) -> Distance:
    """The distance in the stored state of a `Data`."""
    return Distance.restore(state.get("original", state))


def encode_records(
    records: pa.Table, request: Request, progress: Progress, needs: Coordinates | None = None
) -> Data:
    """Learns the distance, and the reduction if one is asked for."""
    check_weights(records, request)
    progress = progress.stage("distance", 0, 1)
    choose = terms_for(records, request, needs) if request.distance is None else automatic_terms
    distance, points = learn_distance(
        records, request, progress.between(0, 0.1 if request.reduce else 1), choose
    )
    reduction = _reduction(points, distance, request, progress.between(0.1, 1))
    points = reduction.place(points) if reduction else points
    if needs and not is_euclidean(points, needs.curves):
        raise refusal(needs.method)
    return Data(lambda: records, distance, reduction, bool(needs), Progress(threads=progress.threads), points)


def index_records(
    records: pa.Table, request: Request, progress: Progress, needs: Coordinates | None = None
) -> Data:
    """As `encode_records`, and builds the space."""
    data = encode_records(records, request, progress.between(0, 0.5), needs)
    return data.indexed(request.neighbors, progress.stage("index", 0.5, 1))


def terms_for(records: pa.Table, request: Request, needs: Coordinates | None) -> ChooseTerms:
    """How to choose the terms. If the reduction or the method needs coordinates, they must give those."""
    if request.reduce:
        needs = Coordinates("pca") if request.reduce.method == "pca" else None
    terms = needs and euclidean_terms(records, request, needs.method, needs.curves)
    if terms:
        return lambda *_: terms
    return outlier_terms if request.algorithm == "outliers" else automatic_terms


def _reduction(
    points: Points, distance: Distance, request: Request, progress: Progress
) -> Projection | UmapLayout | None:
    if not request.reduce:
        return None
    if request.reduce.method == "pca":
        if (weights := distance.weights) is not None:
            order = canonical_order(points, points.complete())
            copies = as_copies(weights)[order]
            points = points.take(order[rows_at_ranks(copies, evenly(int(copies.sum()), MAX_SAMPLED))])
        return Projection.learn(points, request.reduce.dimensions)
    space = SPACES[request.neighbors](points, progress.between(0, 0.1))
    space.recipe = partial(_recipe, distance, None, request.neighbors, None, False)
    return UmapLayout.learn(space, request.reduce, progress.between(0.1, 1))
