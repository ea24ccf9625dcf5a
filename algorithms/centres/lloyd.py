"""scikit-learn's k-means, in steps between which a job can be cancelled."""

from typing import Any

import numpy as np

from isopleth.algorithms.one_thread import one_thread
from isopleth.algorithms.progress import Progress, spans

BATCH = 16_384
PASSES = 2


def best_of(
    coordinates: np.ndarray, weights: np.ndarray, count: int, starts: int, seed: int, progress: Progress
) -> Any:
    """The `KMeans` of least inertia."""
    from sklearn.cluster import KMeans

    random, fits = np.random.RandomState(seed), []
    with one_thread():
        for start in range(starts):
            progress.report(start / starts)
            fits.append(KMeans(count, n_init=1, random_state=random).fit(coordinates, sample_weight=weights))
    return min(fits, key=lambda fitted: fitted.inertia_)


def refined(
    coordinates: np.ndarray, counts: np.ndarray, centres: np.ndarray, seed: int, progress: Progress
) -> np.ndarray:
    """The centres after mini-batches of all the points."""
    from sklearn.cluster import MiniBatchKMeans

    origin = centres.mean(axis=0)
    order = np.tile(np.random.default_rng(seed).permutation(len(coordinates)), PASSES)
    means = MiniBatchKMeans(
        len(centres),
        init=centres - origin,
        n_init=1,
        reassignment_ratio=0,
        compute_labels=False,
        random_state=seed,
    )
    with one_thread():
        for start, stop in spans(len(order), BATCH):
            progress.report(start / len(order))
            batch = order[start:stop]
            means.partial_fit(coordinates[batch] - origin, sample_weight=counts[batch])
    return means.cluster_centers_ + origin
