"""A mixture of Gaussians, by scikit-learn."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.centres.euclidean import coordinates_of
from isopleth.algorithms.distances.points import Points
from isopleth.algorithms.errors import InputError
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.flat_model import CoordinateModel, PrototypeModel
from isopleth.algorithms.methods.model import Json, Method, Request
from isopleth.algorithms.methods.on_coordinates import check_coordinates, start_on_coordinates
from isopleth.algorithms.one_thread import one_thread
from isopleth.algorithms.options import option, parse
from isopleth.algorithms.progress import Progress
from isopleth.algorithms.quality import choosing
from isopleth.algorithms.quality.sampling import evenly
from isopleth.algorithms.reduction.pca import projected

MOST_FITTED = 50_000
MOST_TRIED = 3000
WIDEST_FULL = 256


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = choosing.n_clusters_option(200)
    max_clusters: int = choosing.max_clusters_option()
    criterion: Literal["bic", "silhouette"] = option("What auto goes by.", "bic")
    covariance: Literal["full", "tied", "diag", "spherical"] = option("The shape of the components.", "full")
    n_init: int = choosing.n_init_option(3)
    seed: int = choosing.seed_option()


class MixtureModel(PrototypeModel, CoordinateModel):
    """A cost is the negative log of a component's weighted density, but for a constant."""

    def costs(self, points: Points) -> np.ndarray:
        coordinates, learned = coordinates_of(points), self.learned
        squares = []
        for centre, whitener in zip(learned["centres"], learned["whiteners"], strict=True):
            gaps = (
                projected(coordinates, centre, whitener)
                if whitener.ndim == 2
                else (coordinates - centre) * whitener
            )
            squares.append(np.square(gaps).sum(axis=1))
        return np.column_stack(squares) / 2 - learned["log_peaks"]

    def shares(self, costs: np.ndarray) -> np.ndarray:
        odds = np.exp(costs.min(axis=1, keepdims=True) - costs)
        return odds / odds.sum(axis=1, keepdims=True)

    def probabilities(self, costs: np.ndarray) -> np.ndarray:
        return self.shares(costs).max(axis=1)


class Mixer:
    """Fits rows in units of their own spread, so that the floor on variances suits any scale."""

    def __init__(self, rows: np.ndarray, params: Params) -> None:
        self._params, self._origin = params, np.median(rows, axis=0)
        gaps = np.abs(rows - self._origin)
        spreads = np.array([np.median(column[column > 0]) if column.any() else 0.0 for column in gaps.T])
        self._units = np.where(
            (spreads > 0) & (params.covariance != "spherical"), spreads, spreads.max() or 1.0
        )
        # scikit-learn wants two rows.
        self._rows = self.scaled(rows if len(rows) > 1 else np.repeat(rows, 2, axis=0))

    def scaled(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self._origin) / self._units

    def mixture(self, count: int, progress: Progress) -> Any:
        from sklearn.mixture import GaussianMixture

        params, fits = self._params, []
        random = np.random.RandomState(params.seed)
        for start in range(params.n_init):
            progress.report(start / params.n_init)
            mixture = GaussianMixture(
                count, covariance_type=params.covariance, reg_covar=1e-4, random_state=random
            )
            try:
                with one_thread():
                    fits.append(mixture.fit(self._rows))
            except ValueError:
                raise InputError(
                    "A component collapsed: some records lie too far out. Remove them, or use kmeans or "
                    "hdbscan.",
                    field="params.covariance",
                ) from None
        return max(fits, key=lambda fitted: fitted.lower_bound_)

    def figures(self, trial: choosing.Trial, count: int) -> Json:
        mixture = self.mixture(count, Progress())
        with one_thread():
            labels, bic = mixture.predict(self.scaled(coordinates_of(trial.points))), mixture.bic(self._rows)
        in_own_units = bic + 2 * len(self._rows) * np.log(self._units).sum()
        return {"bic": float(in_own_units), "silhouette": trial.silhouette(labels)}

    def components(self, count: int, progress: Progress) -> dict[str, np.ndarray]:
        mixture, width = self.mixture(count, progress), len(self._units)
        factors = mixture.precisions_cholesky_
        if self._params.covariance in ("full", "tied"):
            whiteners = np.broadcast_to(factors, (count, width, width)) / self._units[:, None]
            diagonals = np.diagonal(whiteners, axis1=1, axis2=2)
        else:
            whiteners = diagonals = factors.reshape(count, -1) / self._units
        return {
            "centres": mixture.means_ * self._units + self._origin,
            "whiteners": whiteners,
            "log_peaks": np.log(mixture.weights_) + np.log(diagonals).sum(axis=1),
        }


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    choosing.require_enough(params.n_clusters, len(records), "records")
    return check_coordinates(records, request, params, "gaussian_mixture")


def fit(records: pa.Table, request: Request, progress: Progress) -> MixtureModel:
    params = parse(Params, request.params, "params.")
    model = start_on_coordinates(
        MixtureModel, records, request, params, progress.between(0, 0.05), "gaussian_mixture"
    )
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    choosing.require_enough(count, space.size, "distinct, complete records")
    coordinates, rows = coordinates_of(space.points), np.repeat(np.arange(space.size), space.counts)
    if coordinates.shape[1] > WIDEST_FULL and params.covariance in ("full", "tied"):
        raise InputError(
            f"A {params.covariance} covariance takes at most {WIDEST_FULL} dimensions. "
            'Set covariance to "diag", or use reduce.',
            field="params.covariance",
        )
    if count == "auto":
        trial = choosing.Trial(space, progress.between(0.1, 0.15))
        tried = Mixer(coordinates[rows[evenly(len(rows), MOST_TRIED)]], params)
        count = trial.choose(
            model.report, params.criterion, lambda k: tried.figures(trial, k), progress.between(0.15, 0.6)
        )
    sample = rows[evenly(len(rows), MOST_FITTED)]
    components = Mixer(coordinates[sample], params).components(count, progress.between(0.6, 0.9))
    model.adopt(components, progress.between(0.9, 1))
    return model.finish(
        {"index": "none", "reason": f"Expectation-maximisation on {len(sample):,} records."}, Cut()
    )


METHOD = Method("gaussian_mixture", "Elliptical clusters that may overlap.", Params, MixtureModel, check, fit)
