"""The leading eigenvectors of the normalised neighbour graph, and k-means on them."""

import numpy as np

from isopleth.algorithms.centres.lloyd import Clustering, Lloyd
from isopleth.algorithms.core.one_thread import one_thread
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.dimension import local_dimension
from isopleth.algorithms.neighbors.space import Space

# The weight of a spanning tree's edge, where mutual neighbours have 1.
BRIDGE_WEIGHT = 1e-3
STARTS = 5  # of k-means
# A graph this small is solved as a dense matrix.
MAX_DENSE_VERTICES = 100
# Below this intrinsic dimension, the solver uses shift-invert. The shift keeps the Laplacian invertible.
MANY_DIMENSIONS = 4
SHIFT = 1e-5


def spectral_embedding(
    space: Space, n_neighbors: int, seed: int, count: int, progress: Progress
) -> np.ndarray:
    """The `count` leading eigenvectors, as columns.

    Weak edges along the spanning tree join the graph's components, so that the nearest of those go together.
    """
    from scipy.sparse import coo_array, eye_array
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    if count == 1:
        return np.ones((space.size, 1))
    found = space.nearest(max(min(n_neighbors, space.size // 2), 2), progress.between(0, 0.3))
    tree = space.spanning_forest(space.nearest(1, progress.between(0.3, 0.35)), progress.between(0.35, 0.5))
    unit = np.median(tree.weights) or 1.0
    others = found.indices[:, 1:]
    a = np.concatenate([np.repeat(np.arange(space.size), others.shape[1]), tree.a])
    b = np.concatenate([others.ravel(), tree.b])
    bridges = BRIDGE_WEIGHT * np.clip(unit / np.maximum(tree.weights, unit), 1e-3, 1)
    weights = np.concatenate([np.full(others.size, 0.5), bridges])
    a, b, weights = np.append(a, b), np.append(b, a), np.tile(weights, 2)
    roots = np.sqrt(np.bincount(a, weights))
    graph = coo_array((weights / (roots[a] * roots[b]), (a, b))).tocsc()
    start = np.random.default_rng(seed).uniform(-1, 1, space.size)
    with one_thread():
        if space.size <= max(MAX_DENSE_VERTICES, 2 * count):
            return np.linalg.eigh(graph.toarray())[1][:, : -count - 1 : -1]
        # In few dimensions the graph has long paths, which slow Lanczos, but its factors are sparse.
        if local_dimension(found.distances) < MANY_DIMENSIONS:
            laplacian = (1 + SHIFT) * eye_array(space.size, format="csc") - graph
            factors = splu(laplacian, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
            graph = LinearOperator(graph.shape, factors.solve, dtype=float)
        lanczos_vectors = min(2 * count + 20, space.size)
        _, eigenvectors = eigsh(graph, count, which="LA", v0=start, ncv=lanczos_vectors, tol=1e-10)
        return eigenvectors[:, ::-1]


def leading_directions(eigenvectors: np.ndarray, count: int) -> np.ndarray:
    """The first `count` columns, with each row scaled to length 1."""
    return eigenvectors[:, :count] / np.linalg.norm(eigenvectors[:, :count], axis=1, keepdims=True)


def cluster_embedding(places: np.ndarray, seed: int, progress: Progress) -> Clustering:
    return Lloyd(places, np.ones(len(places))).best(places.shape[1], STARTS, seed, progress)
