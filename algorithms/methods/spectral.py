"""Spectral clustering (Ng, Jordan and Weiss 2001): k-means on the eigenvectors of the neighbour graph."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from isopleth.algorithms.auto import cluster_count
from isopleth.algorithms.auto._evidence import local_dimension
from isopleth.algorithms.centres.lloyd import Clustering, Lloyd
from isopleth.algorithms.core.one_thread import one_thread
from isopleth.algorithms.core.options import option, parse
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.methods.checks import check_search
from isopleth.algorithms.methods.fitted.flat_model import FlatModel
from isopleth.algorithms.methods.model import Method, Request
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space

MAX_VERTICES = 10_000
MAX_TRIED = 1000
BRIDGE_WEIGHT = 1e-3
STARTS = 5
FEW_VERTICES = 100
MANY_DIMENSIONS = 4
SHIFT = 1e-5
# Any union of separate pieces scores about 1, so the most clusters this near to the best are taken.
SILHOUETTE_SLACK = 0.02


@dataclass(frozen=True)
class Params:
    n_clusters: int | Literal["auto"] = cluster_count.n_clusters_option(200)
    max_clusters: int = cluster_count.max_clusters_option()
    n_neighbors: int = option("The neighbours of a record, itself included.", 10, minimum=2, maximum=200)
    seed: int = cluster_count.seed_option()


def _eigenvectors(space: Space, params: Params, count: int, progress: Progress) -> np.ndarray:
    """Weak edges along the spanning tree join the graph's pieces, so that the nearest pieces go together."""
    from scipy.sparse import coo_array, eye_array
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    if count == 1:
        return np.ones((space.size, 1))
    found = space.nearest(max(min(params.n_neighbors, space.size // 2), 2), progress.between(0, 0.3))
    tree = trees.single(space, progress.between(0.3, 0.5))
    unit = np.median(tree.weights) or 1.0
    others = found.indices[:, 1:]
    a = np.concatenate([np.repeat(np.arange(space.size), others.shape[1]), tree.a])
    b = np.concatenate([others.ravel(), tree.b])
    bridges = BRIDGE_WEIGHT * np.clip(unit / np.maximum(tree.weights, unit), 1e-3, 1)
    weights = np.concatenate([np.full(others.size, 0.5), bridges])
    a, b, weights = np.append(a, b), np.append(b, a), np.tile(weights, 2)
    roots = np.sqrt(np.bincount(a, weights))
    graph = coo_array((weights / (roots[a] * roots[b]), (a, b))).tocsc()
    start = np.random.default_rng(params.seed).uniform(-1, 1, space.size)
    with one_thread():
        if space.size <= max(FEW_VERTICES, 2 * count):
            return np.linalg.eigh(graph.toarray())[1][:, : -count - 1 : -1]
        # In few dimensions the graph has long paths, which slow Lanczos, but its factors are sparse.
        if local_dimension(found.distances) < MANY_DIMENSIONS:
            laplacian = (1 + SHIFT) * eye_array(space.size, format="csc") - graph
            factors = splu(laplacian, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
            graph = LinearOperator(graph.shape, factors.solve, dtype=float)
        return eigsh(graph, count, which="LA", v0=start, ncv=min(2 * count + 20, space.size), tol=1e-10)[1][
            :, ::-1
        ]


def _directions(eigenvectors: np.ndarray, count: int) -> np.ndarray:
    return eigenvectors[:, :count] / np.linalg.norm(eigenvectors[:, :count], axis=1, keepdims=True)


def _clustered(places: np.ndarray, seed: int, progress: Progress) -> Clustering:
    return Lloyd(places, np.ones(len(places))).best(places.shape[1], STARTS, seed, progress)


def _best_count(
    model: FlatModel, graph: Space, eigenvectors: np.ndarray, seed: int, progress: Progress
) -> int:
    """By the silhouette among the eigenvectors: in the records' own space, it would cut rings apart."""
    trial, serial = cluster_count.Trial(graph, progress.between(0, 0.1), MAX_TRIED), Progress(threads=1)

    def attempt(count: int) -> tuple[np.ndarray, Json]:
        places = _directions(eigenvectors[trial.indices], count)
        labels = _clustered(places, seed, serial).labels
        distances = matrix(as_points(places), as_points(places), serial)
        return labels, {"silhouette": cluster_count.mean_silhouette(distances, labels, trial.weights)}

    return trial.choose(model.report, "silhouette", attempt, progress.between(0.1, 1), SILHOUETTE_SLACK)


def check(records: pa.Table, request: Request) -> Json:
    params = parse(Params, request.params, "params.")
    cluster_count.require_enough(params.n_clusters, len(records), "records")
    return check_search(records, request, params)


def fit(records: pa.Table, request: Request, progress: Progress) -> FlatModel:
    params = parse(Params, request.params, "params.")
    model = FlatModel.start(records, request, params, progress.between(0, 0.05))
    space, count = model.build_space(progress.between(0.05, 0.1)), params.n_clusters
    cluster_count.require_enough(count, space.size, "distinct records")
    graph, hosts = space, np.arange(space.size)
    if space.size > MAX_VERTICES:
        graph = Space(space.points.take(evenly(space.size, MAX_VERTICES)), progress.between(0.1, 0.1))
        hosts = graph.nearest(1, progress.between(0.1, 0.3), queries=space.points).indices[:, 0]
    wanted = min(params.max_clusters if count == "auto" else count, graph.size)
    eigenvectors = _eigenvectors(graph, params, wanted, progress.between(0.3, 0.7))
    if count == "auto":
        count = _best_count(model, graph, eigenvectors, params.seed, progress.between(0.7, 0.9))
    found = _clustered(_directions(eigenvectors, count), params.seed, progress.between(0.9, 1))
    model.learned = {}
    model.settle(np.unique(found.labels[hosts], return_inverse=True)[1], found.distances[hosts])
    plan = graph.plan()
    plan["reason"] += f" The graph holds {graph.size:,} of {space.size:,} distinct records."
    return model.finish(plan, Cut())


METHOD = Method("spectral", "Clusters that are well connected, of any shape.", Params, FlatModel, check, fit)
