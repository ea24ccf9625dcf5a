"""Bounded samples, taken at even steps through an order that depends on content alone."""

import numpy as np

MIN_PER_CLUSTER = 10


def evenly(total: int, size: int) -> np.ndarray:
    """At most `size` positions in `range(total)`."""
    size = min(size, total)
    return (2 * np.arange(size) + 1) * total // max(2 * size, 1)


def weighted_sample(counts: np.ndarray, size: int, at_least: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """About `size` at most of the points that have these counts, and the weight that each then stands for."""
    if len(counts) <= size:
        return np.arange(len(counts)), counts.astype(float)
    ends = np.cumsum(counts, dtype=np.int64)
    drawn = np.searchsorted(ends, evenly(int(ends[-1]), size), side="right")
    points, draws = np.unique(drawn, return_counts=True)
    if len(points) < at_least:
        # A few points have nearly all of the weight.
        points = np.union1d(points, evenly(len(counts), at_least))
        return points, counts[points].astype(float)
    return points, draws * (ends[-1] / size)


def by_cluster(order: np.ndarray, labels: np.ndarray, clusters: int, size: int) -> list[np.ndarray]:
    """The sampled rows of each cluster, at most `size` in all, out of those in `order`.

    Half of the sample is shared equally, so that small clusters are seen. If the clusters are too many for
    that, some get no rows.
    """
    order = order[labels[order] >= 0]
    order = order[np.argsort(labels[order], kind="stable")]
    sizes = np.bincount(labels[order], minlength=clusters)
    quotas = sizes
    if len(order) > size:
        seen = np.flatnonzero(sizes)
        seen = seen[evenly(len(seen), size // (2 * MIN_PER_CLUSTER))]
        quotas = np.zeros(clusters, np.int64)
        quotas[seen] = np.minimum(sizes[seen], size // (2 * len(seen)))
        unseen = sizes[seen] - quotas[seen]
        quotas[seen] += np.minimum(unseen, unseen * (size - quotas.sum()) // max(unseen.sum(), 1))
    starts = np.cumsum(sizes) - sizes
    return [
        order[start + evenly(total, quota)] for start, total, quota in zip(starts, sizes, quotas, strict=True)
    ]


def quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
