"""Fewer points that draw the same line: each bucket's extremes, as in M4 (Jugel et al., 2014)."""

import numpy as np

from isopleth.algorithms.monitoring.priors import CHART_GAP_STEPS


def thinned(
    times: np.ndarray, values: np.ndarray, is_marked: np.ndarray, buckets: int
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the points to keep, and the places among those at which the line starts anew.

    `times` are sorted, and a missing value is NaN. Each bucket of time keeps its lowest value, its highest,
    and its first marked one. A gap keeps both of its ends, unless it is narrower than a bucket.
    """
    places = np.flatnonzero(np.isfinite(values))
    if len(places) < 2:
        return places, places[:0]
    times, values, is_marked = times[places] - times[places[0]], values[places], is_marked[places]
    width, steps = max(times[-1] / buckets, 1), np.diff(times)
    usual = np.median(steps[steps > 0]) if times[-1] else 0
    resumes = 1 + np.flatnonzero(steps > max(CHART_GAP_STEPS * usual, width))
    kept = np.arange(len(places))
    if len(kept) > 2 * buckets:
        bucket = times // width
        firsts = np.flatnonzero(np.diff(bucket, prepend=-1))
        by_value, marked = np.lexsort((values, bucket)), np.flatnonzero(is_marked)
        marked = marked[np.unique(bucket[marked], return_index=True)[1]]
        extremes = by_value[firsts], by_value[firsts - 1]
        kept = np.unique(np.concatenate([kept[[0, -1]], *extremes, marked, resumes - 1, resumes]))
    return places[kept], kept.searchsorted(resumes)
