"""A mixture of Gaussians."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.cluster_count import mixture_count
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.centres.mixtures import Covariance, Mixture, MixtureEM
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.distances.euclidean import coordinates_of
from isopleth.algorithms.methods import shared_options
from isopleth.algorithms.methods.checks import check_fit, require_enough
from isopleth.algorithms.methods.data import Coordinates, Data, index_records
from isopleth.algorithms.methods.models.model import Diagnostics
from isopleth.algorithms.methods.models.prototype_model import PrototypeModel, Prototypes
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.planner import Plan

MAX_FITTED = 50_000
MAX_FULL_DIMENSIONS = 256
NEEDS = Coordinates("gaussian_mixture")


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = shared_options.n_clusters(200)
    max_clusters: int = shared_options.max_clusters()
    criterion: Literal["score", "bic", "silhouette"] = option("What auto goes by.", "score")
    covariance: Covariance = option("The shape of the components.", "full")
    n_init: int = shared_options.n_init(3)
    seed: int = shared_options.seed()


class MixtureModel(PrototypeModel):
    @staticmethod
    def costs(data: Data, learned: Prototypes, points: Points) -> np.ndarray:
        return Mixture(**learned).costs(coordinates_of(points))

    @staticmethod
    def shares(costs: np.ndarray) -> np.ndarray:
        odds = np.exp(costs.min(axis=1, keepdims=True) - costs)
        return odds / odds.sum(axis=1, keepdims=True)

    @staticmethod
    def probabilities(costs: np.ndarray) -> np.ndarray:
        return MixtureModel.shares(costs).max(axis=1)


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> MixtureModel:
    params, data = request.params, index_records(records, request, progress.between(0, 0.1), NEEDS)
    space, count, selection = data.space, params.n_clusters, None
    require_enough(count, space.size, "distinct, complete records")
    coordinates, progress = coordinates_of(space.points), progress.stage("clusters", 0.1, 1)
    if coordinates.shape[1] > MAX_FULL_DIMENSIONS and params.covariance in ("full", "tied"):
        raise InputError(
            f"A {params.covariance} covariance takes at most {MAX_FULL_DIMENSIONS} dimensions. "
            'Set covariance to "diag", or use reduce.',
            field="params.covariance",
        )
    if count == "auto":
        settings = params.max_clusters, params.criterion, params.covariance, params.n_init, params.seed
        trial = Trial.of(space, progress.between(0, 0.05))
        selection, centres = mixture_count(trial, *settings, progress.between(0.05, 0.4))
        count = selection.n_clusters
    sample, weights = weighted_sample(space.counts, MAX_FITTED, at_least=count)
    em = MixtureEM(coordinates[sample], weights, params.covariance)
    if selection:
        mixture, _ = em.fitted(em.scaled(centres), progress.between(0.4, 0.9))
    else:
        mixture = _best_of_starts(em, count, params, progress.between(0.4, 0.9))
    model, _ = MixtureModel.settle(data, params, dict(vars(mixture)), progress.between(0.9, 1))
    plan = Plan("none", f"Expectation-maximisation on {len(sample):,} records.")
    return replace(model, diagnostics=Diagnostics(plan, selection))


def _best_of_starts(em: MixtureEM, count: int, params: Params, progress: Progress) -> Mixture:
    """The mixture with the lowest BIC, from `n_init` starts."""
    starts = [
        em.start(count, 2, params.seed + at, progress.between(0, 0), in_own_units=at % 2 == 1)
        for at in range(params.n_init)
    ]
    return em.best(starts, progress)[0]


METHOD = Method(
    "gaussian_mixture",
    "Elliptical clusters that may overlap.",
    Params,
    partial(check_fit, needs=NEEDS),
    fit,
    MixtureModel.restore,
)
