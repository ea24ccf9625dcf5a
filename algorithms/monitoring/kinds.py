"""Sorts a fleet's series into kinds of host, each of which is judged by itself."""

import math
from itertools import combinations

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.medians import medians
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.core.sampling import even_ranks
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods import hdbscan
from isopleth.algorithms.monitoring.priors import (
    APART_SHARE,
    KIND_GAP,
    KIND_MIN_SAMPLES,
    LARGE_APART_SHARE,
    LARGE_KIND_SHARE,
    MIN_KIND_SHARE,
    MIN_VOTES,
    SAMPLED_TIMES,
    STRETCHES,
)
from isopleth.algorithms.tables.columns import vector_column

# The share of a Gaussian's values that lie within one standard deviation of its mean.
WITHIN_ONE_DEVIATION = 0.68


def kinds_of(values: np.ndarray) -> list[np.ndarray]:
    """The series of each kind, largest kind first. `values` is times x series, with NaN for gaps."""
    size = values.shape[1]
    smallest = max(MIN_VOTES, math.ceil(MIN_KIND_SHARE * size))
    if size < 2 * smallest:
        return [np.arange(size)]
    sample = values[even_ranks(len(values), SAMPLED_TIMES)]
    offsets = sample - medians(sample)[:, None]
    kinds = _clusters(offsets, smallest)
    while pair := next(
        (p for p in combinations(range(len(kinds)), 2) if _alike(offsets, *(kinds[i] for i in p))), None
    ):
        kinds[pair[0]] = np.concatenate([kinds[pair[0]], kinds.pop(pair[1])])
    if len(kinds) < 2:
        return [np.arange(size)]
    # A series that strays for a while belongs where it spends most of its time.
    gaps = [medians(np.abs(values - medians(values[:, kind])[:, None]), axis=0) for kind in kinds]
    homes = np.nan_to_num(gaps, nan=np.inf).argmin(axis=0)
    return sorted((np.flatnonzero(homes == home) for home in np.unique(homes)), key=len, reverse=True)


def _clusters(offsets: np.ndarray, smallest: int) -> list[np.ndarray]:
    """Clusters the series by their usual offset from the fleet in a few stretches of time."""
    usual = medians(offsets, axis=0)
    stretches = np.array_split(offsets, min(STRETCHES, len(offsets)))
    profiles = np.column_stack([medians(stretch, axis=0) for stretch in stretches])
    known = np.flatnonzero(~np.isnan(usual))
    if len(known) < 2 * smallest:
        return []
    profiles = np.where(np.isnan(profiles), usual[:, None], profiles)[known]
    request = Request(
        params=hdbscan.Params(min(smallest - 1, KIND_MIN_SAMPLES), smallest), distance="manhattan"
    )
    model = hdbscan.fit(pa.table({"profile": vector_column(profiles)}), request, Progress(threads=1))
    labels = model.labelling(Cut("leaf")).labels
    return [known[labels == label] for label in range(labels.max() + 1)]


def _alike(offsets: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two groups are one kind. A small group that is apart only at times has a shared fault."""
    centres = [medians(offsets[:, kind]) for kind in (first, second)]
    spreads = [
        medians(np.abs(offsets[:, kind] - c[:, None]).ravel(), share=WITHIN_ONE_DEVIATION)
        for kind, c in zip((first, second), centres, strict=True)
    ]
    gaps = np.abs(centres[0] - centres[1])
    is_large = min(len(first), len(second)) >= LARGE_KIND_SHARE * offsets.shape[1]
    apart, known = np.count_nonzero(gaps > KIND_GAP * sum(spreads)), np.count_nonzero(gaps >= 0)
    return bool(apart < (LARGE_APART_SHARE if is_large else APART_SHARE) * known)
