"""The other methods and the quality scores against their peers, from the array to the answer."""

import warnings
from collections.abc import Iterator
from typing import Any

import fastcluster
import kmedoids
import numpy as np
from hdbscan.validity import validity_index
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, MeanShift, SpectralClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture

import isopleth
from benchmarks.harness import Row, race
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.quality.scores import quality

CLUSTERS = 8
SEEDS = range(20)
# FasterPAM ends in a local optimum, so two runs of it differ too.
LOSS_TOLERANCE = 1.01


def blobs(rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    return make_blobs(rows, width, centers=CLUSTERS, random_state=0)


def linkage(name: str, rows: int, width: int) -> Row:
    """The peer stops at its matrix; ours also cuts and labels."""
    data, _ = blobs(rows, width)
    peers = {"fastcluster": lambda: fastcluster.linkage(data, name)} if rows <= 20_000 else {}
    if name in ("single", "ward"):
        peers["fastcluster (vector)"] = lambda: fastcluster.linkage_vector(data, name)
    return race(
        f"{name.capitalize()} linkage, {rows:,} x {width}",
        lambda: isopleth.Agglomerative(linkage=name, n_clusters=CLUSTERS).fit(data),
        peers,
        lambda ours, theirs: np.allclose(ours.linkage_matrix(), theirs),
        2,
    )


def medoids(rows: int, width: int, count: int) -> Row:
    data, _ = blobs(rows, width)
    return race(
        f"k-medoids, {rows:,} x {width}, k = {count}",
        lambda: isopleth.KMedoids(count).fit(data),
        {"kmedoids": lambda: kmedoids.fasterpam(pairwise_distances(data), count, random_state=0)},
        lambda ours, theirs: ours.inertia_ <= theirs.loss * LOSS_TOLERANCE,
        2,
    )


def medoid_loss(rows: int, width: int, count: int) -> Row:
    data, _ = blobs(rows, width)
    distances = pairwise_distances(data)
    ours = np.mean([isopleth.KMedoids(count, seed=seed).fit(data).inertia_ for seed in SEEDS])
    theirs = np.mean([kmedoids.fasterpam(distances, count, random_state=seed).loss for seed in SEEDS])
    job = f"k-medoids, {rows:,} x {width}, k = {count}: mean loss"
    return Row(job, f"{ours:.6g}", f"kmedoids {theirs:.6g}", "no higher", bool(ours <= theirs * (1 + 1e-9)))


def mean_shift(rows: int, width: int, bandwidth: float, binned: bool = False) -> Row:
    """With `bin_seeding`, scikit-learn climbs from far fewer seeds, and finds the modes less exactly."""
    data, _ = blobs(rows, width)

    def same_modes(ours: np.ndarray, theirs: np.ndarray) -> bool:
        close = cdist(ours, theirs).min(axis=0).max() < bandwidth * (0.5 if binned else 0.05)
        return close and (binned or len(ours) == len(theirs))

    peer = MeanShift(bandwidth=bandwidth, bin_seeding=binned)
    return race(
        f"Mean shift, {rows:,} x {width}",
        lambda: isopleth.MeanShift(bandwidth=bandwidth).fit(data).cluster_centers_,
        {"scikit-learn" + binned * " (bin_seeding)": lambda: peer.fit(data).cluster_centers_},
        same_modes,
        20,
    )


def means(rows: int, width: int) -> Row:
    data, _ = blobs(rows, width)
    return race(
        f"k-means, {rows:,} x {width}, five starts",
        lambda: isopleth.KMeans(CLUSTERS, n_init=5).fit(data),
        {"scikit-learn": lambda: KMeans(CLUSTERS, n_init=5, random_state=0).fit(data)},
        lambda ours, theirs: ours.inertia_ <= theirs.inertia_ * LOSS_TOLERANCE,
        2,
    )


def labelling(name: str, ours: Any, peer: Any, rows: int, width: int) -> Row:
    data, _ = blobs(rows, width)
    return race(
        f"{name}, {rows:,} x {width}",
        lambda: ours.fit_predict(data),
        {"scikit-learn": lambda: peer.fit_predict(data)},
        lambda a, b: adjusted_rand_score(a, b) > 0.9,
        2,
    )


def scores(rows: int, width: int) -> Row:
    """DBCV leaves open how ties in its spanning trees are broken, which moves it."""
    data, labels = blobs(rows, width)
    return race(
        f"Silhouette and DBCV, {rows:,} x {width}",
        lambda: quality(as_points(data), labels, CLUSTERS, width)[0],
        {"scikit-learn and hdbscan": lambda: (silhouette_score(data, labels), validity_index(data, labels))},
        lambda ours, peer: np.allclose((ours.silhouette, ours.dbcv), peer, rtol=0, atol=(1e-9, 0.1)),
        2,
    )


def run() -> Iterator[Row]:
    isopleth.Agglomerative().fit(blobs(20, 2)[0])  # imports the estimators
    for name in ("single", "ward", "average", "complete"):
        for rows, width in [(2000, 8), (8000, 2), (3000, 128)]:
            yield linkage(name, rows, width)
    for rows, width, count in [(2000, 8, 8), (4000, 64, 30), (8000, 2, 30)]:
        yield medoids(rows, width, count)
    yield medoid_loss(3000, 2, 30)
    yield mean_shift(3000, 8, 4.0)
    for rows, width in [(10_000, 8), (200_000, 3), (20_000, 128)]:
        yield means(rows, width)
    mixture = GaussianMixture(CLUSTERS, n_init=3, random_state=0)
    for rows, width in [(50_000, 4), (5000, 64)]:
        yield labelling("Gaussian mixture", isopleth.GaussianMixture(CLUSTERS), mixture, rows, width)
    warnings.filterwarnings("ignore", "Graph is not fully connected")
    spectral = SpectralClustering(CLUSTERS, affinity="nearest_neighbors", random_state=0)
    for rows, width in [(5000, 3), (5000, 16)]:
        yield labelling("Spectral", isopleth.Spectral(CLUSTERS), spectral, rows, width)
    yield scores(2000, 8)
