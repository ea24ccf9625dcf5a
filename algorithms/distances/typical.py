"""A term's typical distance, which `"scale": "auto"` divides by."""

from functools import lru_cache

import numpy as np

from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import even_ranks, rows_at_ranks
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
    if len(parts) == first.coordinates.shape[1] == 1 and _is_line(first):
        values = first.coordinates[:, 0]
        if copies is None:
            # The same sample, but values sort several times faster than rows. NaN comes last.
            rising = np.sort(values)[even_ranks(int(first.present.sum()), MAX_SAMPLED)]
        else:
            rising = values[sample_rows(points, MAX_SAMPLED, copies)]
        return _bounded(first.factor * _capped_mean_gap(rising))
    cost = first.comparer.nanoseconds(first.payload) if first.comparer else 1
    size = min(max(int((BUDGET_NANOSECONDS / cost) ** 0.5), MIN_SAMPLED), MAX_SAMPLED)
    sample = points.take(sample_rows(points, size, copies))
    distances = matrix(sample, sample, progress)[np.tri(len(sample), k=-1, dtype=bool)]
    distances = distances[(distances > 0) & (distances < np.inf)]
    if not len(distances):
        return 1.0
    return _bounded(_capped(distances, len(distances), len(sample)).mean())


def _bounded(mean: float) -> float:
    return min(max(float(mean), 1 / MAX_SCALE), MAX_SCALE) if mean else 1.0


def _capped_count(pairs: int, records: int) -> int:
    """In a small sample, the pairs of one wild record are more than `CAPPED_SHARE`."""
    return min(max(int(CAPPED_SHARE * pairs), records), pairs // 4)


def _capped(distances: np.ndarray, pairs: int, records: int) -> np.ndarray:
    """`distances` include the largest among so many pairs that differ."""
    place = -1 - _capped_count(pairs, records)
    return np.minimum(distances, np.partition(distances, place)[place])


def _is_line(part: Part) -> bool:
    """Whether its distance, in one coordinate, is the plain difference."""
    return not part.comparer and part.geometry in (Geometry(), Geometry(Norm.SUM, Curve.IDENTITY))


def _capped_mean_gap(rising: np.ndarray) -> float:
    """The same mean for sorted numbers, of which only the pairs near both ends need to be listed."""
    # Each value differs from all those before its first copy.
    if not (pairs := int(rising.searchsorted(rising).sum())):
        return 0.0
    lows, highs, spanning = _outer_pairs(len(rising))
    outer = _capped(rising.take(highs) - rising.take(lows), pairs, len(rising))
    return (outer.sum() + (spanning * (rising[1:] - rising[:-1])).sum()) / pairs


@lru_cache(maxsize=8)
def _outer_pairs(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of ranks that may be capped, and how many of the others span each step between ranks."""
    lows, highs = np.triu_indices(size, 1)
    # This product counts the pairs that enclose a pair, and so are at least as far apart.
    is_outer = (lows + 1) * (size - highs) <= _capped_count(len(lows), size) + 1
    opened, closed = (np.bincount(ends[~is_outer], minlength=size) for ends in (lows, highs))
    return lows[is_outer], highs[is_outer], (opened - closed).cumsum()[:-1]


def sample_rows(points: Points, size: int, copies: np.ndarray | None = None) -> np.ndarray:
    """A sample that does not depend on the order of rows.

    It takes even steps along the first coordinate, so a shift or rescale picks the same rows. Under a kernel,
    and among ties, the steps follow a hash of the points' encoding.
    """
    first, known = points.parts[0], np.flatnonzero(points.known_share())
    total = len(known) if copies is None else int(copies[known].sum())
    ranks = even_ranks(total, size)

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
