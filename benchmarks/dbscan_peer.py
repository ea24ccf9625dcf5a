"""scikit-learn's DBSCAN, and whether an answer is the same as a peer's."""

from typing import Any

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

# Labels, and the core points as rows or as a mask.
Answer = tuple[np.ndarray, np.ndarray]


def scikit_learn(data: np.ndarray, **params: Any) -> Answer:
    fitted = DBSCAN(**params).fit(data)
    return fitted.labels_, fitted.core_sample_indices_


def same_cores_and_noise(ours: np.ndarray, peer: Answer) -> bool:
    """Exactly for scikit-learn, which lists its cores. `dbscan` marks them, and misses some of them."""
    labels, cores = peer
    allowed = 0.02 if cores.dtype == bool else 0
    same_noise = np.mean((ours < 0) != (labels < 0)) <= allowed
    return bool(same_noise and adjusted_rand_score(ours[cores], labels[cores]) >= 1 - 5 * allowed)
