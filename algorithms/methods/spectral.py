"""Spectral clustering (Ng, Jordan and Weiss 2001): k-means on the eigenvectors of the neighbour graph."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.centres.euclidean import as_points
from isopleth.algorithms.centres.lloyd import best_of
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.indexes.pairs import matrix
from isopleth.algorithms.indexes.space import Space
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.flat_model import FlatModel
from isopleth.algorithms.methods.model import Json, Method, Request
from isopleth.algorithms.one_thread import one_thread
from isopleth.algorithms.options import option, parse
from isopleth.algorithms.progress import Progress
from isopleth.algorithms.quality import choosing
from isopleth.algorithms.quality.sampling import evenly

MOST_VERTICES = 10_000
MOST_TRIED = 1000
BRIDGE_WEIGHT = 1e-3
STARTS = 5


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = choosing.n_clusters_option(200)
    max_clusters: int = choosing.max_clusters_option()
    n_neighbors: int = option("The neighbours of a record, itself included.", 10, minimum=2, maximum=200)
    seed: int = choosing.seed_option()


def _eigenvectors(space: Space, params: Params, count: int, progress: Progress) -> np.ndarray:
    """Weak edges along the spanning tree join the graph's pieces, so that the nearest pieces go together."""
    from scipy.sparse import coo_matrix
    from sklearn.manifold import spectral_embedding

    if count == 1:
        return np.ones((space.size, 1))
    found = space.nearest(max(min(params.n_neighbors, space.size // 2), 2), progress.between(0, 0.3))
    tree = trees.single(space, progress.between(0.3, 0.5))
    unit = np.median(tree.weights) or 1.0
    a = np.concatenate([np.repeat(np.arange(space.size), found.indices.shape[1]), tree.a])
    b = np.concatenate([found.indices.ravel(), tree.b])
    bridges = BRIDGE_WEIGHT * np.clip(unit / np.maximum(tree.weights, unit), 1e-3, 1)
    weights = np.concatenate([np.full(found.indices.size, 0.5), bridges])
    graph = coo_matrix((weights, (a, b)), (space.size, space.size)).tocsr()
    with one_thread():
        return spectral_embedding(
            graph + graph.T, n_components=count, random_state=params.seed, drop_first=False
        )


def _directions(eigenvectors: np.ndarray, count: int) -> np.ndarray:
    return eigenvectors[:, :count] / np.linalg.norm(eigenvectors[:, :count], axis=1, keepdims=True)


def _best_count(model: FlatModel, eigenvectors: np.ndarray, seed: int, progress: Progress) -> int:
    """By the silhouette among the eigenvectors: in the records' own space, it would cut rings apart."""
    sample = eigenvectors[evenly(len(eigenvectors), MOST_TRIED)]
    weights = np.ones(len(sample))

    def figures(count: int) -> Json:
        places = _directions(sample, count)
        labels = best_of(places, weights, count, STARTS, seed, Progress()).labels_
        distances = matrix(as_points(places), as_points(places), model.threads)
        return {"silhouette": choosing.mean_silhouette(distances, labels, weights)}

    return choosing.choose(model.report, "silhouette", figures, len(sample), sample.shape[1], progress)


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    choosing.require_enough(params.n_clusters, len(records), "records")
    return check_search(records, request, params)


def fit(records: pa.Table, request: Request, progress: Progress) -> FlatModel:
    params = parse(Params, request.params, "params.")
    model = FlatModel.start(records, request, params, progress.between(0, 0.05))
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    choosing.require_enough(count, space.size, "distinct records")
    graph, hosts = space, np.arange(space.size)
    if space.size > MOST_VERTICES:
        graph = Space(space.points.take(evenly(space.size, MOST_VERTICES)), progress.between(0.1, 0.1))
        hosts = graph.nearest(1, progress.between(0.1, 0.3), queries=space.points).indices[:, 0]
    # ARPACK stops one short of all the eigenvectors.
    wanted = min(params.max_clusters if count == "auto" else count, max(graph.size - 1, 1))
    eigenvectors = _eigenvectors(graph, params, wanted, progress.between(0.3, 0.7))
    if count == "auto":
        count = _best_count(model, eigenvectors, params.seed, progress.between(0.7, 0.9))
    places = _directions(eigenvectors, count)
    fitted = best_of(places, np.ones(graph.size), count, STARTS, params.seed, progress.between(0.9, 1))
    remoteness = np.square(places - fitted.cluster_centers_[fitted.labels_]).sum(axis=1)
    model.learned = {}
    model.settle(np.unique(fitted.labels_[hosts], return_inverse=True)[1], remoteness[hosts])
    plan = graph.plan()
    plan["reason"] += f" The graph holds {graph.size:,} of {space.size:,} distinct records."
    return model.finish(plan, Cut())


METHOD = Method("spectral", "Clusters that are well connected, of any shape.", Params, FlatModel, check, fit)
