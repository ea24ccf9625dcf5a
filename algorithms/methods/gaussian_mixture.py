"""A mixture of Gaussians."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto import cluster_count
from isopleth.algorithms.centres.mixtures import Covariance, MixtureEM
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import coordinates_of
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.flat_model import CoordinateModel, PrototypeModel
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates
from isopleth.algorithms.reduction.pca import projected

MAX_FITTED = 50_000
WIDEST_FULL = 256


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = cluster_count.n_clusters_option(200)
    max_clusters: int = cluster_count.max_clusters_option()
    criterion: Literal["bic", "silhouette"] = option("What auto goes by.", "bic")
    covariance: Covariance = option("The shape of the components.", "full")
    n_init: int = cluster_count.n_init_option(3)
    seed: int = cluster_count.seed_option()


def _costs(coordinates: np.ndarray, mixture: dict[str, np.ndarray]) -> np.ndarray:
    """The negative log of each component's weighted density, but for a constant."""
    squares = []
    for centre, whitener in zip(mixture["centres"], mixture["whiteners"], strict=True):
        gaps = (
            projected(coordinates, centre, whitener)
            if whitener.ndim == 2
            else (coordinates - centre) * whitener
        )
        squares.append(np.einsum("rf,rf->r", gaps, gaps))
    return np.stack(squares).T / 2 - mixture["log_peaks"]


class MixtureModel(PrototypeModel, CoordinateModel):
    def costs(self, points: Points) -> np.ndarray:
        return _costs(coordinates_of(points), self.learned)

    def shares(self, costs: np.ndarray) -> np.ndarray:
        odds = np.exp(costs.min(axis=1, keepdims=True) - costs)
        return odds / odds.sum(axis=1, keepdims=True)

    def probabilities(self, costs: np.ndarray) -> np.ndarray:
        return self.shares(costs).max(axis=1)


def _best_count(model: MixtureModel, params: Params, progress: Progress) -> int:
    trial, serial = cluster_count.Trial(model.space, progress.between(0, 0.1)), Progress(threads=1)
    mixer = MixtureEM(coordinates_of(trial.points), trial.weights, params.covariance)

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        mixture, bic = mixer.fitted(
            mixer.lloyd.best(count, params.n_init, params.seed, serial).centres, serial
        )
        return _costs(coordinates_of(trial.points), vars(mixture)).argmin(axis=1), {"bic": bic}

    return trial.choose(model.report, params.criterion, attempt, progress.between(0.1, 1))


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    cluster_count.require_enough(params.n_clusters, len(records), "records")
    return check_coordinates(records, request, params, "gaussian_mixture")


def fit(records: pa.Table, request: Request, progress: Progress) -> MixtureModel:
    params = parse(Params, request.params, "params.")
    model = start_on_coordinates(
        MixtureModel, records, request, params, progress.between(0, 0.05), "gaussian_mixture"
    )
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    cluster_count.require_enough(count, space.size, "distinct, complete records")
    coordinates = coordinates_of(space.points)
    if coordinates.shape[1] > WIDEST_FULL and params.covariance in ("full", "tied"):
        raise InputError(
            f"A {params.covariance} covariance takes at most {WIDEST_FULL} dimensions. "
            'Set covariance to "diag", or use reduce.',
            field="params.covariance",
        )
    if count == "auto":
        count = _best_count(model, params, progress.between(0.1, 0.5))
    sample, weights = weighted_sample(space.counts, MAX_FITTED, at_least=count)
    mixer, fits = MixtureEM(coordinates[sample], weights, params.covariance), []
    for start in range(params.n_init):
        step = progress.between(0.5 + 0.4 * start / params.n_init, 0.5 + 0.4 * (start + 1) / params.n_init)
        centres = mixer.lloyd.best(count, 2, params.seed + start, step.between(0, 0.1)).centres
        fits.append(mixer.fitted(centres, step.between(0.1, 1)))
    model.adopt(dict(vars(min(fits, key=lambda fitted: fitted[1])[0])), progress.between(0.9, 1))
    return model.finish(
        {"index": "none", "reason": f"Expectation-maximisation on {len(sample):,} records."}, Cut()
    )


METHOD = Method("gaussian_mixture", "Elliptical clusters that may overlap.", Params, MixtureModel, check, fit)
