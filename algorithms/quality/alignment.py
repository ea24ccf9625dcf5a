"""Pairs the clusters of two labellings so that as many records as can keep their label."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

# A cluster continues an earlier one only if they share this much of either.
MIN_OVERLAP = 0.25


@dataclass(frozen=True)
class Changes:
    """How the clusters differ from an earlier model's, by label. One that simply continues is not listed."""

    new: list[int]
    gone: list[int]
    split: dict[int, list[int]]  # an earlier cluster, and its parts now
    merged: dict[int, list[int]]  # a cluster, and the earlier ones in it


def contingency(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of labels that some records have, noise aside, and how many have it."""
    both, width = (a >= 0) & (b >= 0), max(int(b.max(initial=0)), 0) + 1
    pairs, counts = np.unique(a[both].astype(np.int64) * width + b[both], return_counts=True)
    return pairs // width, pairs % width, counts


def counterparts(a: np.ndarray, b: np.ndarray) -> dict[int, int]:
    """For two cuts of the same records: the clusters of `a` that are much the same as one of `b`.

    Two are if they share two thirds of the records that are in either and are noise in neither cut.
    """
    first, second, shared = contingency(a, b)
    either = np.bincount(first, shared)[first] + np.bincount(second, shared)[second] - shared
    alike = 3 * shared > 2 * either
    return dict(zip(first[alike].tolist(), second[alike].tolist(), strict=True))


@dataclass(frozen=True)
class Alignment:
    """An earlier model's label for each record. Any cut can be matched to them, even without that model."""

    earlier: np.ndarray
    first_new_label: int
    # By earlier label, that cluster's share of its own model's records. Without them, any overlap counts.
    shares: np.ndarray | None = None

    def _overlaps(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The contingency table, without overlaps too small to pass an old label on to a cluster."""
        now, earlier, shared = contingency(labels, self.earlier)
        if self.shares is None:
            return now, earlier, shared
        sizes = np.minimum(_sizes(labels)[now], self.shares[earlier] * len(labels))
        kept = shared >= MIN_OVERLAP * sizes
        return now[kept], earlier[kept], shared[kept]

    def numbers(self, labels: np.ndarray, count: int) -> np.ndarray:
        """For each of `count` clusters, the earlier label that it continues, or else a new one."""
        from scipy.sparse import coo_array, eye_array, hstack
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        if not count:
            return np.zeros(0, np.int32)
        first_new = self.first_new_label
        now, earlier, counts = self._overlaps(labels)
        places = now.astype(np.int32), earlier.astype(np.int32)
        shared = coo_array((counts.astype(float), places), shape=(count, first_new)).tocsr()
        # An extra column lets each cluster stay unmatched. It is worth less than one shared record.
        choices = hstack([shared, eye_array(count) / (2 * count)], format="csr")
        numbers = min_weight_full_bipartite_matching(choices, maximize=True)[1].astype(np.int32)
        new = numbers >= first_new
        numbers[new] = first_new + np.arange(new.sum())
        return numbers

    def likeness(self, labels: np.ndarray) -> dict[int, float]:
        """For each earlier label among the renumbered `labels`, the Jaccard index of its two clusters."""
        now, earlier, shared = contingency(labels, self.earlier)
        kept, shared = now[now == earlier], shared[now == earlier]
        either = _sizes(labels)[kept] + _sizes(self.earlier)[kept] - shared
        return dict(zip(kept.tolist(), (shared / either).tolist(), strict=True))

    def changes(self, labels: np.ndarray) -> Changes:
        """`labels` must already be renumbered by `numbers`."""
        assert self.shares is not None
        now, earlier, shared = self._overlaps(labels)
        continues = now == earlier
        is_part = continues | (2 * shared > _sizes(labels)[now])
        is_within = continues | (2 * shared > _sizes(self.earlier)[earlier])
        split, merged = _several(earlier[is_part], now[is_part]), _several(now[is_within], earlier[is_within])
        kept = set(now[continues].tolist())
        new = set(np.flatnonzero(_sizes(labels)).tolist()).difference(kept, merged, *split.values())
        gone = set(np.flatnonzero(self.shares).tolist()).difference(kept, split, *merged.values())
        return Changes(sorted(new), sorted(gone), split, merged)


def _sizes(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels[labels >= 0])


def _several(keys: np.ndarray, values: np.ndarray) -> dict[int, list[int]]:
    """The keys that have more than one value."""
    groups = defaultdict(list)
    for key, value in zip(keys.tolist(), values.tolist(), strict=True):
        groups[key].append(value)
    return {key: group for key, group in sorted(groups.items()) if len(group) > 1}
