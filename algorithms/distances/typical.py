"""A term's typical distance, which `"scale": "auto"` divides by."""

import numpy as np

from isopleth.algorithms.core.points import Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import rows_at_ranks
from isopleth.algorithms.distances.terms import MAX_SCALE
from isopleth.algorithms.neighbors.canonical import content_hashes
from isopleth.algorithms.neighbors.pairs import matrix

MAX_SAMPLED, MIN_SAMPLED = 256, 12
# The time for all pairs of the sample. A costly metric gets a smaller sample.
BUDGET_NANOSECONDS = 3e7
# This share of the distances, the largest, is capped, so that a few wild values cannot flatten the rest.
CAPPED_SHARE = 0.05


def typical_distance(parts: list[Part], progress: Progress, copies: np.ndarray | None = None) -> float:
    """The mean distance between records that differ, from a sample; 1 if none do."""
    points = Points(tuple(parts))
    first = parts[0]
    cost = first.comparer.nanoseconds(first.payload) if first.comparer else 1
    size = min(max(int((BUDGET_NANOSECONDS / cost) ** 0.5), MIN_SAMPLED), MAX_SAMPLED)
    sample = points.take(sample_rows(points, size, copies))
    distances = matrix(sample, sample, progress)[np.tri(len(sample), k=-1, dtype=bool)]
    distances = distances[(distances > 0) & (distances < np.inf)]
    if not len(distances):
        return 1.0
    # In a small sample, the pairs of one wild record are more than that share.
    capped = min(max(int(CAPPED_SHARE * len(distances)), len(sample)), len(distances) // 4)
    mean = np.minimum(distances, np.partition(distances, -1 - capped)[-1 - capped]).mean()
    return float(np.clip(mean, 1 / MAX_SCALE, MAX_SCALE))


def sample_rows(points: Points, size: int, copies: np.ndarray | None = None) -> np.ndarray:
    """A sample that does not depend on the order of rows.

    It takes even steps along the first coordinate, so a shift or rescale picks the same rows. Under a kernel,
    and among ties, the steps follow a hash of the points' encoding.
    """
    first, known = points.parts[0], np.flatnonzero(points.known_share())
    total = len(known) if copies is None else int(copies[known].sum())
    ranks = np.linspace(0, total - 1, min(size, total)).astype(int)

    def drawn(order: np.ndarray) -> np.ndarray:
        return known[order[ranks if copies is None else rows_at_ranks(copies[known[order]], ranks)]]

    if first.comparer:
        return drawn(np.argsort(content_hashes(points)[known]))
    places = first.coordinates[known, 0]
    order = np.argsort(places)
    rises = np.r_[True, np.diff(places[order]) > 0, True]
    is_all_content = len(points.parts) == first.coordinates.shape[1] == 1
    if not is_all_content and (copies is not None or not (rises[ranks] & rises[ranks + 1]).all()):
        order = np.lexsort((content_hashes(points)[known], places))
    return drawn(order)
