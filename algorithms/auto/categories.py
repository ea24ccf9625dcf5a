"""Finds the categories that would only shatter clear groups, in an automatic distance.

Every category parts clusters. So three kinds of customer, each of either sex and from any of twenty towns,
would make 120. A number with few values, such as a rating, counts as a category here.
"""

import math

import numpy as np

from isopleth.algorithms.auto.priors import (
    CATEGORY_SAMPLE,
    CLEAR_GAP,
    GROUP_ROOT_PARTS,
    GROUP_SAMPLE,
    LESSER_SHARE,
    MAX_PIECES,
    MIN_GROUP,
    UNRELATED_RANK,
)
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.neighbors.pairs import matrix
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import affordable_sample


def shattering(categories: dict[int, Points], others: Points, progress: Progress) -> list[int]:
    """The categories that are unrelated to the other fields' groups, if they cut those into many pieces."""
    others = Points(tuple(part for part in others.parts if not is_coarse(part)))
    size = min(affordable_sample(others), GROUP_SAMPLE)
    if not others.parts or (groups := _clear_groups(others.take(evenly(len(others), size)), progress)) < 2:
        return []
    some = evenly(len(others), min(size, CATEGORY_SAMPLE))
    pairs = np.tri(len(some), k=-1, dtype=bool)

    def distances(points: Points) -> np.ndarray:
        sample = points.take(some)
        return matrix(sample, sample, progress)[pairs]

    gaps = distances(others)
    known = np.isfinite(gaps)
    # By rank, so that no wild value decides.
    ranks = np.sort(gaps[known]).searchsorted(gaps[known])
    unrelated, in_one_piece = [], np.ones(len(ranks), bool)
    for index, category in categories.items():
        alike = distances(category)[known] == 0
        if alike.any() and ranks[alike].mean() > UNRELATED_RANK * ranks.mean():
            unrelated.append(index)
            in_one_piece &= alike
    return unrelated if groups > MAX_PIECES * in_one_piece.mean() else []


def is_coarse(part: Part) -> bool:
    """Whether it is one field with few values, such as a rating. Those part clusters as a category does."""
    return not part.comparer and part.coordinates.shape[1] == 1 and has_few_values(part.coordinates)


def has_few_values(values: np.ndarray) -> bool:
    # The first rows settle it for most numbers, without sorting them all.
    return all(len(np.unique(some)) <= MAX_PIECES for some in (values[:CATEGORY_SAMPLE], values))


def _clear_groups(points: Points, progress: Progress) -> int:
    space, min_size = Space(points, progress), max(math.isqrt(len(points)) // GROUP_ROOT_PARTS, MIN_GROUP)
    if space.size <= 2 * min_size:
        return 0
    found = space.nearest(min_size, progress)
    tree = MergeTree.from_edges(space.spanning_forest(found, progress), space.counts, found.core_distances)
    sizes = np.bincount(tree.components(CLEAR_GAP * np.median(tree.core_distances)), tree.counts)
    sizes = np.sort(sizes[sizes >= min_size])
    return len(sizes) if sizes[:-1].sum() >= LESSER_SHARE * tree.records else 1
