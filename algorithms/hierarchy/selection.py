"""Nodes of a condensed tree, by count or level. Each gives a mask, where an ancestor overrides the rest."""

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.hierarchy.condensed_tree import CondensedTree

MAX_RANGES_SHOWN = 30


def first_k(tree: CondensedTree, k: int) -> np.ndarray:
    """The nodes that are left after the highest splits: one split for each cluster beyond the roots."""
    return _frontier(tree, _splits(tree, stable=True)[: max(k - tree.root_count, 0)])


def exactly(tree: CondensedTree, k: int) -> np.ndarray:
    """The k nodes that are left after the highest splits. Splits at one height are made together."""
    splits = _splits(tree, stable=False)
    counts = np.cumsum(np.append(tree.root_count, tree.child_counts[splits] - 1))
    heights = np.concatenate([[np.inf], tree.deaths[splits], [-np.inf]])
    pauses = np.flatnonzero(heights[:-1] > heights[1:])
    matches = pauses[counts[pauses] == k]
    if not len(matches):
        raise InputError(
            f"No cut gives exactly {k} clusters. At this min_cluster_size the counts are: "
            f"{_as_ranges(counts[pauses])}. A smaller size may give more.",
            field="k",
            code="invalid_cut",
        )
    return _frontier(tree, splits[: matches[0]])


def alive(tree: CondensedTree, ends: np.ndarray, height: float) -> np.ndarray:
    """The nodes that exist just below a height."""
    return (tree.births >= height) & (ends < height)


def k_level(tree: CondensedTree, ends: np.ndarray, k: int) -> np.ndarray:
    """The nodes at the lowest level that has k of them.

    If no level has k, it takes the smallest count above k or, failing that, the largest count.
    """
    heights = np.unique(np.concatenate([[np.inf], tree.births, ends]))[::-1]
    counts = np.sort(ends).searchsorted(heights) - np.sort(tree.births).searchsorted(heights)
    best = counts[counts >= k].min(initial=counts.max())
    return alive(tree, ends, heights[np.argmax(counts == best)])


def _splits(tree: CondensedTree, stable: bool) -> np.ndarray:
    """The nodes with children, from the top down. It is faster to leave those of one height in any order."""
    splits = np.flatnonzero(tree.child_counts)
    return splits[np.argsort(-tree.deaths[splits], stable=stable)]


def _frontier(tree: CondensedTree, made: np.ndarray) -> np.ndarray:
    """Chooses all but the nodes that were split. The outermost of those are the clusters."""
    chosen = np.ones(len(tree), bool)
    chosen[made] = False
    return chosen


def _as_ranges(counts: np.ndarray) -> str:
    breaks = np.flatnonzero(np.diff(counts) > 1)
    ranges = zip(counts[np.append(0, breaks + 1)], counts[np.append(breaks, -1)], strict=True)
    words = [
        ", ".join(map(str, range(first, last + 1))) if last - first < 10 else f"{first} to {last}"
        for first, last in ranges
    ]
    if len(words) > MAX_RANGES_SHOWN:
        words[MAX_RANGES_SHOWN - 2 : -1] = ["..."]
    return ", ".join(words)
