"""Spectral clustering (Ng, Jordan and Weiss 2001): k-means on the eigenvectors of the neighbour graph."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto.cluster_count import spectral_count
from isopleth.algorithms.auto.trial import Trial
from isopleth.algorithms.centres.spectral import cluster_embedding, leading_directions, spectral_embedding
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.methods import shared_options
from isopleth.algorithms.methods.checks import check_search, require_enough
from isopleth.algorithms.methods.data import index_records
from isopleth.algorithms.methods.models.flat_model import FlatModel
from isopleth.algorithms.methods.models.model import Diagnostics
from isopleth.algorithms.methods.registry import Method
from isopleth.algorithms.neighbors.space import Space

# Beyond this, the graph holds a sample, and every other point goes with its nearest vertex.
MAX_VERTICES = 10_000


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = shared_options.n_clusters(200)
    max_clusters: int = shared_options.max_clusters(20)  # each costs an eigenvector
    n_neighbors: int = option("The neighbours of a record, itself included.", 10, minimum=2, maximum=200)
    seed: int = shared_options.seed()


def fit(records: pa.Table, request: Request[Params], progress: Progress) -> FlatModel:
    params, data = request.params, index_records(records, request, progress.between(0, 0.1))
    space, count, selection = data.space, params.n_clusters, None
    require_enough(count, space.size, "distinct records")
    graph, vertices, progress = space, np.arange(space.size), progress.stage("clusters", 0.1, 1)
    if space.size > MAX_VERTICES:
        graph = Space(space.points.take(evenly(space.size, MAX_VERTICES)), progress.between(0, 0))
        vertices = graph.nearest(1, progress.between(0, 0.2), queries=space.points).indices[:, 0]
    wanted = min(params.max_clusters if count == "auto" else count, graph.size)
    vectors = spectral_embedding(graph, params.n_neighbors, params.seed, wanted, progress.between(0.2, 0.7))
    if count == "auto":
        trial = Trial.of(graph, progress.between(0.7, 0.75))
        selection = spectral_count(trial, vectors, params.seed, progress.between(0.75, 0.9))
        count = selection.n_clusters
    found = cluster_embedding(leading_directions(vectors, count), params.seed, progress.between(0.9, 1))
    clusters, plan = np.unique(found.labels[vertices], return_inverse=True)[1], graph.plan()
    costs = found.distances[vertices]
    reason = f"{plan.reason} The graph holds {graph.size:,} of {space.size:,} distinct records."
    diagnostics = Diagnostics(replace(plan, reason=reason), selection)
    return FlatModel.of(data, clusters, costs, None, params=params, learned={}, diagnostics=diagnostics)


METHOD = Method(
    "spectral",
    "Clusters that are well connected, of any shape.",
    Params,
    check_search,
    fit,
    FlatModel.restore,
)
