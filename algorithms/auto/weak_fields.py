"""Finds the fields of an automatic distance that would only break up the groups of the others.

Neighbours are far closer than is typical in a place or a number, but hardly closer in a name. So at its
typical scale, a name drowns the other fields. A category or a rating parts clusters, so three kinds of
customer, each of either sex and from any of twenty towns, would make 120. Such a field is weak if records
that are alike in it are no closer in the others.
"""

import math
from collections.abc import Sequence

import numpy as np

from isopleth.algorithms.auto.priors import (
    ALIKE_SHARE,
    CATEGORY_SHARE,
    CHANCE_DEVIATIONS,
    CLEAR_GAP,
    DEFAULT_MIN_SAMPLES,
    FEW_VALUES,
    GROUP_ROOT_PARTS,
    INSPECTED_RECORDS,
    NAME_QUERIES,
    NAME_REFERENCES,
    NAMES_SHARE,
)
from isopleth.algorithms.core.points import Norm, Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import even_ranks, evenly
from isopleth.algorithms.distances.composite import LearnedTerm
from isopleth.algorithms.distances.terms import Term
from isopleth.algorithms.distances.typical import sample_rows
from isopleth.algorithms.neighbors.canonical import content_hashes
from isopleth.algorithms.neighbors.pairs import matrix, paired
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.quality.scores import affordable_sample

# Those of a default density fit, without the record itself.
NEIGHBOURS = DEFAULT_MIN_SAMPLES - 1


def weak_terms(
    chosen: Sequence[Term], learned: list[LearnedTerm], is_clustering: bool, progress: Progress
) -> tuple[list[int], float]:
    """The weak terms, and the factor by which they weigh too much. Only in clustering is a category weak.

    `chosen` are the same terms before their scales were learned.
    """
    ratings = [index for index, each in enumerate(learned) if is_clustering and _is_rating(each)]
    if not ratings and not any(term.metric.name in ("levenshtein", "exact") for term in chosen):
        return [], 1
    terms = [Points(tuple(term.weighted(parts))) for term, _, parts in learned]
    rows = sample_rows(Points(tuple(sorted(_without(terms, []).parts, key=_is_unordered))), NAME_REFERENCES)
    if len(rows) <= 2 * NEIGHBOURS:
        return [], 1
    share, terms = len(rows) / len(terms[0]), [term.take(rows) for term in terms]
    queries = even_ranks(len(rows), NAME_QUERIES)
    weak, categories = [], {}
    for index, term in enumerate(chosen):
        is_suspect = term.metric.name in ("levenshtein", "exact") and term.options.scale == "auto"
        if is_suspect and _is_name(terms[index], _without(terms, [index]), queries, progress):
            weak.append(index)
        elif term.metric.name == "exact" or index in ratings:
            categories[index] = terms[index]
    if categories and is_clustering:
        weak += _shattering(categories, _without(terms, [*weak, *categories]), progress)
    if not 0 < len(weak) < len(terms):
        return [], 1
    rest, rank = _without(terms, weak), max(int(NEIGHBOURS * share), 1)
    gap = np.median(np.partition(matrix(rest.take(queries), rest, progress), rank)[:, rank])
    if not 0 < gap < np.inf:
        return [], 1
    excess = sum(terms[index].parts[0].weight for index in weak) / (NAMES_SHARE * gap)
    # It is rounded to a power of two, so that it seldom depends on the sample.
    return weak, float(2 ** np.clip(np.log2(excess).round(), 0, 64))


def has_few_values(values: np.ndarray) -> bool:
    # The first rows settle it for most numbers, without sorting them all.
    return all(len(np.unique(some)) <= FEW_VALUES for some in (values[: FEW_VALUES**2], values))


def _is_rating(learned: LearnedTerm) -> bool:
    is_number = learned.term.metric.name in ("euclidean", "squared_euclidean")
    return is_number and len(learned.parts) == 1 and _is_coarse(learned.parts[0])


def _is_coarse(part: Part) -> bool:
    return not part.comparer and part.coordinates.shape[1] == 1 and has_few_values(part.coordinates)


def _is_unordered(part: Part) -> bool:
    return part.comparer is not None or part.geometry.norm == Norm.MISMATCHES


def _without(terms: list[Points], left_out: list[int]) -> Points:
    kept = (term for index, term in enumerate(terms) if index not in left_out)
    return Points(tuple(part for term in kept for part in term.parts))


def _is_name(term: Points, others: Points, queries: np.ndarray, progress: Progress) -> bool:
    """Whether few records are alike in it, and those are unrelated."""
    queries = queries[term.parts[0].present[queries]]
    if not len(queries):
        return False
    distances = matrix(term.take(queries), term, progress)
    distances[np.arange(len(queries)), queries] = np.inf
    alike = np.count_nonzero(distances < ALIKE_SHARE * term.parts[0].weight, axis=1)
    if np.median(alike) >= max(CATEGORY_SHARE * len(term), NEIGHBOURS):
        return False
    if not np.median(alike):
        return True
    # The sample is sorted by a field, so the first of equally near records would be no fair choice.
    order = np.random.default_rng(0).permutation(len(term))
    twins = order[distances.take(order, axis=1).argmin(axis=1)]
    return not _are_related(queries[alike > 0], twins[alike > 0], others)


def _shattering(categories: dict[int, Points], others: Points, progress: Progress) -> list[int]:
    """The categories that are unrelated to the other fields' groups, if they cut those into many pieces."""
    others = Points(tuple(part for part in others.parts if not _is_coarse(part)))
    if not others.parts:
        return []
    size = min(affordable_sample(others), INSPECTED_RECORDS)
    rows = np.random.default_rng(0).permutation(evenly(len(others), size))
    others, unrelated, pieces = others.take(rows), [], np.zeros(len(rows), np.uint64)
    for index, category in categories.items():
        values = content_hashes(category.take(rows))
        order = values.argsort(kind="stable")
        alike = np.flatnonzero(np.diff(values[order]) == 0)
        # As many pairs as for a name. With more, a slight relation would count.
        alike = alike[evenly(len(alike), NAME_QUERIES)]
        if len(alike) and not _are_related(order[alike], order[alike + 1], others):
            unrelated.append(index)
            pieces = 3 * pieces + values  # a hash of all the unrelated categories
    if not unrelated:
        return []
    groups = round(_effective_count(_group_sizes(others, progress)))
    pieces_per_group = _effective_count(np.unique(pieces, return_counts=True)[1])
    return unrelated if groups > 1 and groups * pieces_per_group > FEW_VALUES else []


def _effective_count(sizes: np.ndarray) -> float:
    """The inverse of Simpson's index, in which small groups count for little."""
    return float(sizes.sum() ** 2 / (sizes @ sizes)) if len(sizes) else 0


def _are_related(a: np.ndarray, b: np.ndarray, others: Points) -> bool:
    """Whether the rows `a` are closer to `b` than to other rows in some part, by Mann and Whitney's test."""
    shuffled = np.random.default_rng(0).permutation(b)
    for part in others.parts:
        first = Points((part.take(a),))
        own, chance = (paired(first, Points((part.take(rows),))) for rows in (b, shuffled))
        own, chance = own[np.isfinite(own)], np.sort(chance[np.isfinite(chance)])
        pairs = len(own) * len(chance)
        closer = (chance.searchsorted(own, "left") + chance.searchsorted(own, "right")).sum() / 2
        if pairs / 2 - closer > CHANCE_DEVIATIONS * math.sqrt(pairs * (len(own) + len(chance) + 1) / 12):
            return True
    return False


def _group_sizes(points: Points, progress: Progress) -> np.ndarray:
    """Those of DBSCAN's clusters, at a radius that only clear gaps exceed."""
    count = max(math.isqrt(len(points)) // GROUP_ROOT_PARTS, DEFAULT_MIN_SAMPLES)
    if (space := Space(points, progress)).size <= 2 * count:
        return np.zeros(0)
    tree = space.density_tree(space.nearest(count, progress), progress)
    sizes = np.bincount(tree.components(CLEAR_GAP * np.median(tree.core_distances)), tree.counts)
    return sizes[sizes >= count]
