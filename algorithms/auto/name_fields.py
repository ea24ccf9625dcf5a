"""Keeps a field that only names its records from deciding which are neighbours, in an automatic distance.

Neighbours are far closer than is typical in a place or a number, but hardly closer in a name. So at its
typical scale, a name drowns the other fields, and more so the larger the table.
"""

from collections.abc import Sequence

import numpy as np

from isopleth.algorithms.auto.categories import is_coarse, shattering
from isopleth.algorithms.auto.priors import (
    ALIKE_SHARE,
    CATEGORY_SHARE,
    MAX_TYPICAL_GAPS,
    NAME_NEIGHBOURS,
    NAME_QUERIES,
    NAME_REFERENCES,
    NAMES_SHARE,
    RELATED_GAP_SHARE,
)
from isopleth.algorithms.core.points import Norm, Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.distances.composite import LearnedTerm
from isopleth.algorithms.distances.terms import Term
from isopleth.algorithms.distances.typical import sample_rows
from isopleth.algorithms.neighbors.pairs import matrix, paired


def downweight_names(
    chosen: Sequence[Term], learned: list[LearnedTerm], is_clustering: bool, progress: Progress
) -> list[LearnedTerm]:
    """Gives each name a larger scale. `chosen` are the same terms before their scales were learned.

    In clustering, a category that would only shatter the other fields' groups counts as a name.
    """
    ratings = [index for index, each in enumerate(learned) if is_clustering and _is_rating(each)]
    if not ratings and not any(term.metric.name in ("levenshtein", "exact") for term in chosen):
        return learned
    weighted = [term.weighted(parts) for term, _, parts in learned]
    names, excess = _names_and_excess(chosen, weighted, ratings, is_clustering, progress)

    def rescaled(term: Term) -> Term:
        return term.changed(
            scale=(1.0 if term.metric.name == "exact" else float(term.options.scale)) * excess
        )

    return [each._replace(term=rescaled(each.term)) if i in names else each for i, each in enumerate(learned)]


def _is_rating(learned: LearnedTerm) -> bool:
    return learned.term.metric.name == "euclidean" and len(learned.parts) == 1 and is_coarse(learned.parts[0])


def _names_and_excess(
    chosen: Sequence[Term],
    terms: list[list[Part]],
    ratings: list[int],
    is_clustering: bool,
    progress: Progress,
) -> tuple[list[int], float]:
    """The terms that are names, and the factor by which they weigh too much.

    The factor is rounded to a power of two, so that it seldom depends on the sample.
    """
    parts = sorted((part for parts in terms for part in parts), key=_is_unordered)
    rows = sample_rows(Points(tuple(parts)), NAME_REFERENCES)
    if len(rows) <= 2 * NAME_NEIGHBOURS:
        return [], 1
    sampled = [Points(tuple(parts)).take(rows) for parts in terms]
    queries = np.unique(np.linspace(0, len(rows) - 1, NAME_QUERIES).astype(int))
    names, categories = [], {}
    for index, term in enumerate(chosen):
        is_suspect = term.metric.name in ("levenshtein", "exact") and term.options.scale == "auto"
        if is_suspect and _is_name(sampled[index], sampled, queries, progress):
            names.append(index)
        elif term.metric.name == "exact" or index in ratings:
            categories[index] = sampled[index]
    if categories and is_clustering:
        names += shattering(categories, _without(sampled, [*names, *categories]), progress)
    if not 0 < len(names) < len(terms):
        return [], 1
    rest = _without(sampled, names)
    rank = max(NAME_NEIGHBOURS * len(rows) // len(parts[0].present), 1)
    gap = np.median(np.partition(matrix(rest.take(queries), rest, progress), rank)[:, rank])
    if not 0 < gap < np.inf:
        return [], 1
    excess = sum(terms[index][0].weight for index in names) / (NAMES_SHARE * gap)
    return names, float(2 ** np.clip(np.log2(excess).round(), 0, 64))


def _without(terms: list[Points], left_out: list[int]) -> Points:
    kept = (term for index, term in enumerate(terms) if index not in left_out)
    return Points(tuple(part for term in kept for part in term.parts))


def _is_unordered(part: Part) -> bool:
    return part.comparer is not None or part.geometry.norm == Norm.MISMATCHES


def _is_name(term: Points, terms: list[Points], queries: np.ndarray, progress: Progress) -> bool:
    """False for a category, and for a field in which alike records are close in another field too."""
    queries = queries[term.parts[0].present[queries]]
    if not len(queries):
        return False
    distances = matrix(term.take(queries), term, progress)
    distances[np.arange(len(queries)), queries] = np.inf
    alike = np.count_nonzero(distances < ALIKE_SHARE * term.parts[0].weight, axis=1)
    if np.median(alike) >= max(CATEGORY_SHARE * len(term), NAME_NEIGHBOURS):
        return False
    if not np.median(alike):
        return True
    queries, twins = queries[alike > 0], distances.argmin(axis=1)[alike > 0]
    shuffled = np.random.default_rng(0).permutation(twins)
    return not any(
        _mean_gap(other, queries, twins) < _mean_gap(other, queries, shuffled) * RELATED_GAP_SHARE
        for other in terms
        if other is not term
    )


def _mean_gap(term: Points, a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance in this term between the rows `a` and `b`, each capped."""
    return np.minimum(paired(term.take(a), term.take(b)), MAX_TYPICAL_GAPS * term.parts[0].weight).mean()
