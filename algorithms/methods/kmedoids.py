"""k-medoids: each cluster gathers around one of its own records, under any distance."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.cluster_count import kmedoids_count
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.centres.medoids import FasterPam, refine_medoids
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.methods import shared_options
from isopleth.algorithms.methods.checks import check_fit, require_enough
from isopleth.algorithms.methods.data import Data, index_records
from isopleth.algorithms.methods.models.labelling import Labelling
from isopleth.algorithms.methods.models.model import Diagnostics
from isopleth.algorithms.methods.models.prototype_model import PrototypeModel, Prototypes
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.planner import Plan
from isopleth.algorithms.neighbors.space import Space

# Bounds the medoids' distances to the points on which the last swaps are scored.
MAX_CELLS = 20_000_000
MAX_REFINED = 100_000


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = shared_options.n_clusters()
    max_clusters: int = shared_options.max_clusters()
    sample_size: int = option(
        "The most records that are compared each with each.", 5000, minimum=100, maximum=20_000
    )
    n_init: int = shared_options.n_init(2)
    seed: int = shared_options.seed()


class MedoidsModel(PrototypeModel):
    @staticmethod
    def costs(data: Data, learned: Prototypes, points: Points) -> np.ndarray:
        return matrix(points, data.points.take(learned["medoids"]))

    def centres(self, labelling: Labelling) -> list[Json]:
        """The centre is the medoid, which is also the first exemplar."""
        medoids = self.in_label_order("medoids")
        labels = np.full(len(labelling.labels), -1, np.int32)
        labels[medoids] = np.arange(len(medoids))
        return super().centres(Labelling(labels, np.ones(len(medoids), np.int64)))


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> MedoidsModel:
    params, data = request.params, index_records(records, request, progress.between(0, 0.1))
    space, count, selection = data.space, params.n_clusters, None
    require_enough(count, space.size, "distinct records")
    progress = progress.stage("clusters", 0.1, 1)
    if count == "auto":
        trial = Trial.of(space, progress.between(0, 0.05))
        selection = kmedoids_count(trial, params.max_clusters, params.seed, progress.between(0.05, 0.2))
        count = selection.n_clusters
    sample, weights = weighted_sample(space.counts, max(params.sample_size, 2 * count), at_least=count)
    search = FasterPam(space.points.take(sample), weights, params.seed, progress.between(0.2, 0.6))
    medoids = sample[search.medoids(count, params.n_init, progress.between(0.6, 0.8))[0]]
    del search  # it holds the sample's matrix
    if len(sample) < space.size:
        medoids = _refined(space, medoids, progress.between(0.8, 0.95))
    rows = space.row_of_point[np.sort(medoids)]
    model, gaps = MedoidsModel.settle(data, params, {"medoids": rows}, progress.between(0.95, 1))
    plan = Plan("matrix", f"FasterPAM on {len(sample):,} of {space.size:,} distinct records.")
    objective = {"loss": float((gaps * space.counts).sum())}
    return replace(model, diagnostics=Diagnostics(plan, selection, objective=objective))


def _refined(space: Space, medoids: np.ndarray, progress: Progress) -> np.ndarray:
    """The medoids after some last swaps, which are scored on a larger sample."""
    sample, weights = weighted_sample(space.counts, min(MAX_REFINED, MAX_CELLS // len(medoids)))
    pool = np.union1d(sample, medoids)
    pool_weights = np.bincount(pool.searchsorted(sample), weights, len(pool))
    return pool[refine_medoids(space.points.take(pool), pool_weights, pool.searchsorted(medoids), progress)]


METHOD = Method(
    "kmedoids",
    "Clusters around typical records, for any distance.",
    Params,
    check_fit,
    fit,
    MedoidsModel.restore,
)
