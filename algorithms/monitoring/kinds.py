"""Sorts a fleet's series into kinds of host, each of which is judged by itself."""

import math
from itertools import combinations

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.medians import medians
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.request import Request
from isopleth.algorithms.hierarchy.cut import Cut
from isopleth.algorithms.methods import hdbscan
from isopleth.algorithms.tables.columns import vector_column

# A smaller group than this is a few strays, not a kind.
MIN_PEERS = 3
SMALLEST_KIND = 0.1
STRETCHES = 6
SAMPLED_TIMES = 72


def kinds_of(values: np.ndarray) -> list[np.ndarray]:
    """The series of each kind, largest kind first. `values` is times x series, with NaN for gaps."""
    size = values.shape[1]
    smallest = max(MIN_PEERS, math.ceil(SMALLEST_KIND * size))
    if size < 2 * smallest:
        return [np.arange(size)]
    sample = values[np.unique(np.linspace(0, len(values) - 1, SAMPLED_TIMES).astype(int))]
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
    """By each series' usual offset from the fleet in a few stretches of time."""
    usual = medians(offsets, axis=0)
    stretches = np.array_split(offsets, min(STRETCHES, len(offsets)))
    profiles = np.column_stack([medians(stretch, axis=0) for stretch in stretches])
    known = np.flatnonzero(~np.isnan(usual))
    if len(known) < 2 * smallest:
        return []
    profiles = np.where(np.isnan(profiles), usual[:, None], profiles)[known]
    request = Request(params=hdbscan.Params(min(smallest - 1, 5), smallest), distance="manhattan")
    model = hdbscan.fit(pa.table({"profile": vector_column(profiles)}), request, Progress(threads=1))
    labels = model.labelling(Cut("leaf")).labels
    return [known[labels == label] for label in range(labels.max() + 1)]


def _alike(offsets: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """A small group that is not apart nearly throughout has a shared fault. Large ones need less."""
    centres = [medians(offsets[:, kind]) for kind in (first, second)]
    spreads = [
        medians(np.abs(offsets[:, kind] - c[:, None]).ravel(), share=0.68)
        for kind, c in zip((first, second), centres, strict=True)
    ]
    gaps = np.abs(centres[0] - centres[1])
    is_large = min(len(first), len(second)) >= offsets.shape[1] / 3
    return bool(
        np.count_nonzero(gaps > 2 * sum(spreads)) < (1 / 3 if is_large else 0.8) * np.count_nonzero(gaps >= 0)
    )
