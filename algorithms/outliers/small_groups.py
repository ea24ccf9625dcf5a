"""Small groups that the table's sample misses or scores as outliers. Their members are scored again."""

import math

import numpy as np

from isopleth.algorithms.core.points import Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.canonical import content_hashes
from isopleth.algorithms.outliers.detectors import Neighbourhood
from isopleth.algorithms.outliers.ensemble import Ensemble
from isopleth.algorithms.outliers.priors import (
    DOUBTFUL_SCORE,
    MAX_MEMBERS,
    MAX_REFERENCES,
    NEIGHBOURS,
    PROBES,
    STRANGE_SCORE,
)

# A cluster of as many records as a neighbourhood has gives each member this many neighbours.
COMPANIONS = NEIGHBOURS - 1


class Witnesses:
    """The high-scoring records of a large table, as further neighbours that the sample left out."""

    def __init__(self, ensemble: Ensemble, points: Points, progress: Progress) -> None:
        self._ensemble, self._detector = ensemble, Neighbourhood(points, progress)

    def neg_log_p(self, queries: Points, progress: Progress) -> np.ndarray:
        return self._ensemble.neg_log_p(queries, progress, self._detector.measure(queries, progress))


def witness_rows(points: Points, scores: np.ndarray) -> np.ndarray:
    """The rows of the `Witnesses`: none if the sample is the whole table, or if too few for a group."""
    rows = np.flatnonzero(scores > STRANGE_SCORE)
    if len(points) <= MAX_REFERENCES or len(rows) <= NEIGHBOURS:
        return rows[:0]
    return rows[content_hashes(points.take(rows)).argsort()[:MAX_REFERENCES]]


class RemoteClusters:
    """A model's own clusters are healthy however far out they lie, so only the gap to them counts."""

    def __init__(self, ensemble: Ensemble, members: Points, sizes: list[int], progress: Progress) -> None:
        self._ensemble, self._detector = ensemble, Neighbourhood(members, progress, COMPANIONS)
        gaps = self._detector.measure(members, progress)
        usual = np.array(list(map(np.median, np.split(gaps, np.cumsum(sizes)[:-1]))))
        # A small cluster has wider gaps than a large one of its shape. Far wider ones are scattered outliers.
        is_scattered = ensemble.gap_neg_log_p(usual) > STRANGE_SCORE * math.log(10)
        shrinking = np.minimum(1, ensemble.usual_gap / np.maximum(usual, 1e-300))
        self._factors = np.repeat(np.where(is_scattered, np.nan, shrinking), sizes)

    def neg_log_p(self, queries: Points, progress: Progress) -> np.ndarray:
        """NaN for a record that is near none of the clusters."""
        space = self._detector.space
        gaps = self._detector.measure(queries, progress)
        nearest = space.nearest(1, progress, queries=queries).indices[:, 0]
        factors = np.where(nearest < 0, np.nan, self._factors[space.row_of_point[nearest]])
        neg_log_p = self._ensemble.gap_neg_log_p(gaps * factors)
        return np.where(neg_log_p <= STRANGE_SCORE * math.log(10), neg_log_p, np.nan)


def remote_clusters(
    ensemble: Ensemble, points: Points, labels: np.ndarray, progress: Progress
) -> RemoteClusters | None:
    """The clusters whose typical member the sample finds doubtful."""
    rows = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[rows])
    # By label and then by content, in one key, which sorts far faster than two.
    bits = max(1, len(sizes).bit_length())
    keys = labels[rows].astype(np.uint64) << 64 - bits | content_hashes(points)[rows] >> bits
    rows = rows[keys.argsort()]
    starts = np.cumsum(sizes) - sizes
    starts, sizes = starts[sizes > COMPANIONS], sizes[sizes > COMPANIONS]
    if not len(sizes):
        return None
    probes = ensemble.neg_log_p(points.take(rows[starts[:, None] + np.arange(PROBES)].ravel()), progress)
    remote = np.median(probes.reshape(-1, PROBES), axis=1) > DOUBTFUL_SCORE * math.log(10)
    clusters = [rows[a : a + min(n, MAX_MEMBERS)] for a, n in zip(starts[remote], sizes[remote], strict=True)]
    if not clusters:
        return None
    return RemoteClusters(ensemble, points.take(np.concatenate(clusters)), list(map(len, clusters)), progress)
