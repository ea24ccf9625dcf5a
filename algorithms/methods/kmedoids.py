"""k-medoids: each cluster gathers around one of its own records, under any distance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto import cluster_count
from isopleth.algorithms.centres.medoids import FasterPam, refine_medoids
from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import weighted_sample
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods.fitted.flat_model import PrototypeModel
from isopleth.algorithms.methods.fitted.labelling import Labelling
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.reduction.reduced import check_distance

# Bounds the medoids' distances to the points that judge the last swaps.
MAX_CELLS = 20_000_000
MAX_JUDGES = 100_000


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = cluster_count.n_clusters_option()
    max_clusters: int = cluster_count.max_clusters_option()
    sample_size: int = option(
        "The most records that are compared each with each.", 5000, minimum=100, maximum=20_000
    )
    n_init: int = cluster_count.n_init_option(2)
    seed: int = cluster_count.seed_option()


class MedoidsModel(PrototypeModel):
    def costs(self, points: Points) -> np.ndarray:
        return matrix(points, self.points.take(self.learned["medoids"]), Progress(threads=1))

    @cached_property
    def cluster_details(self) -> dict[str, list]:
        """The centre is the medoid, which is also the first exemplar."""
        medoids = self.in_label_order("medoids")
        labels = np.full(len(self.points), -1, np.int32)
        labels[medoids] = np.arange(len(medoids))
        alone = Labelling(labels, np.ones(len(medoids), np.int64))
        return {"centre": self._cluster_columns(alone)["centre"]}


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    cluster_count.require_enough(params.n_clusters, len(records), "records")
    return {"params": dict(vars(params)), **check_distance(records, request)}


def _best_count(model: MedoidsModel, seed: int, progress: Progress) -> int:
    trial = cluster_count.Trial(model.space, progress.between(0, 0.1))
    search = FasterPam(trial.points, trial.weights, seed, progress.between(0.1, 0.2))

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        _, labels, loss = search.medoids(count, 1, Progress(threads=1))
        return labels, {"loss": loss}

    return trial.choose(model.report, "silhouette", attempt, progress.between(0.2, 1))


def fit(records: pa.Table, request: Request, progress: Progress) -> MedoidsModel:
    params = parse(Params, request.params, "params.")
    model = MedoidsModel.start(records, request, params, progress.between(0, 0.05))
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    cluster_count.require_enough(count, space.size, "distinct records")
    if count == "auto":
        count = _best_count(model, params.seed, progress.between(0.1, 0.3))
    sample, weights = weighted_sample(space.counts, max(params.sample_size, 2 * count), at_least=count)
    search = FasterPam(space.points.take(sample), weights, params.seed, progress.between(0.3, 0.6))
    medoids = sample[search.medoids(count, params.n_init, progress.between(0.6, 0.8))[0]]
    del search
    if len(sample) < space.size:
        judges, weights = weighted_sample(space.counts, min(MAX_JUDGES, MAX_CELLS // count))
        pool = np.union1d(judges, medoids)
        pool_weights = np.bincount(pool.searchsorted(judges), weights, len(pool))
        medoids = pool[
            refine_medoids(
                space.points.take(pool), pool_weights, pool.searchsorted(medoids), progress.between(0.8, 0.95)
            )
        ]
    distances = model.adopt({"medoids": space.row_of_point[np.sort(medoids)]}, progress.between(0.95, 1))
    reason = f"FasterPAM on {len(sample):,} of {space.size:,} distinct records."
    model.finish({"index": "matrix", "reason": reason}, Cut())
    model.report["summary"]["loss"] = float((distances * space.counts).sum())
    return model


METHOD = Method(
    "kmedoids", "Clusters around typical records, for any distance.", Params, MedoidsModel, check, fit
)
