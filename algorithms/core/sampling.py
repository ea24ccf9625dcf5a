"""Bounded samples, taken at even steps through an order that depends on content alone."""

import numpy as np

MIN_PER_CLUSTER = 10
# Trees count records in 32 bits, and need a little room above their number.
MAX_COPIES = 2_000_000_000


def evenly(total: int, size: int) -> np.ndarray:
    """At most `size` positions in `range(total)`."""
    size = min(size, total)
    return (2 * np.arange(size) + 1) * total // max(2 * size, 1)


def even_ranks(total: int, size: int) -> np.ndarray:
    """As `evenly`, but from the first position to the last."""
    return np.linspace(0, total - 1, min(size, total)).astype(int)


def as_copies(weights: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to the weights. Only fractional or very large weights are rescaled."""
    total = weights.sum()
    if weights.dtype.kind == "i" and total <= MAX_COPIES:
        return weights
    return np.ceil(weights / weights.max() * (MAX_COPIES / len(weights))).astype(np.int64)


def rows_at_ranks(copies: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The row at each rank, if every row were repeated `copies` times. The copies are not made."""
    return np.cumsum(copies, dtype=np.int64).searchsorted(ranks, side="right")


def total_by_label(labels: np.ndarray, weights: np.ndarray | None, clusters: int) -> np.ndarray:
    """The size of each cluster. A negative label is in none."""
    totals = np.bincount(np.maximum(labels + 1, 0), weights, clusters + 1)[1:]
    return totals if weights is None else totals.astype(weights.dtype)


def weighted_sample(counts: np.ndarray, size: int, at_least: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """A systematic sample of up to about `size` weighted points, and the weight that each stands for."""
    if counts.dtype.kind == "f":
        # Only their ratios matter, but a point is never less than one record on average.
        counts = counts / min(counts.mean(), 1)
    if len(counts) <= size:
        return np.arange(len(counts)), counts.astype(float)
    copies = as_copies(counts)
    points, draws = np.unique(rows_at_ranks(copies, evenly(int(copies.sum()), size)), return_counts=True)
    if len(points) < at_least:
        # A few points have nearly all of the weight.
        points = np.union1d(points, evenly(len(counts), at_least))
        return points, counts[points].astype(float)
    return points, draws * (counts.sum() / size)


def by_cluster(
    order: np.ndarray, labels: np.ndarray, clusters: int, size: int, copies: np.ndarray | None = None
) -> list[np.ndarray]:
    """The sampled rows of each cluster, at most `size` in all, out of those in `order`.

    Half of the sample is shared equally, so that small clusters are seen. If the clusters are too many for
    that, some get no rows. A row with several `copies` may be drawn as often.
    """
    order = order[labels[order] >= 0]
    order = order[np.argsort(labels[order], kind="stable")]
    quotas = sizes = total_by_label(labels[order], None if copies is None else copies[order], clusters)
    if sizes.sum() > size:
        seen = np.flatnonzero(sizes)
        seen = seen[evenly(len(seen), size // (2 * MIN_PER_CLUSTER))]
        quotas = np.zeros(clusters, np.int64)
        quotas[seen] = np.minimum(sizes[seen], size // (2 * len(seen)))
        unseen = sizes[seen] - quotas[seen]
        quotas[seen] += np.minimum(unseen, unseen * (size - quotas.sum()) // max(unseen.sum(), 1))
    starts = np.cumsum(sizes) - sizes
    ranks = [start + evenly(total, quota) for start, total, quota in zip(starts, sizes, quotas, strict=True)]
    if copies is None:
        return [order[each] for each in ranks]
    ends = np.cumsum(copies[order])
    return [order[ends.searchsorted(each, side="right")] for each in ranks]


def quantile(values: np.ndarray, share: float) -> float:
    """Always one of the values: it does not interpolate."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
