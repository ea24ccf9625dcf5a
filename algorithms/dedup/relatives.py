"""Relatives: non-matches that share much, such as a household, or the restaurants of one hotel.

A match's fields go wrong independently. So the pairs that differ in a name alone tell how often matches do,
and if far more differ in that name and in something else too, the excess are relatives.
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparison import BLANK, LEVELS
from isopleth.algorithms.dedup.comparison_vectors import ComparisonVectors
from isopleth.algorithms.dedup.roles import Roles

EXCESS = 1.5  # times as many as matches would give
RENAMED = 0.25  # the greatest odds that one entity's records differ in a telling field
MIN_EXCESS_SHARE = 0.03  # share of the lookalikes
MAX_KINDS = 6
PRIOR_PAIRS = 2  # pseudo-count of the prior that relatives agree as often as matches


@dataclass(frozen=True)
class Relatives:
    """One kind for each field that tells relatives apart."""

    fields: np.ndarray
    suspects: np.ndarray  # (kind, pair)

    def evidence(self, levels: np.ndarray, matches: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(kind, field, level): log-odds of a match against relatives. The last two weigh each pair."""
        tables = np.zeros((len(self.fields), levels.shape[1], LEVELS))
        if not len(tables):
            return tables
        match = _counts(levels, matches) + 0.1
        match /= match.sum(axis=1, keepdims=True)
        for table, field, suspects in zip(tables, self.fields, self.suspects, strict=True):
            relatives = _counts(levels, others * suspects) + PRIOR_PAIRS * match
            relatives /= relatives.sum(axis=1, keepdims=True)
            # Relatives without the field cannot be counted, so they are taken to be as common as matches.
            relatives[field, BLANK] = match[field, BLANK]
            prior = np.log((matches.sum() + 0.5) / (others @ suspects + 0.5))
            table[:] = np.log(match / relatives) + prior / len(relatives)
        return tables


def _counts(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    some = np.flatnonzero(weights > 1e-3)
    return np.array([np.bincount(column, weights[some], LEVELS) for column in levels[some].T])


def find_relatives(vectors: ComparisonVectors, lookalike: np.ndarray, roles: Roles) -> Relatives:
    some = np.flatnonzero(lookalike)
    pair_weights, agree, differ = lookalike[some], vectors.agree[some], vectors.differ[some]
    steady = vectors.steady(lookalike)
    differences = differ[:, steady].sum(axis=1)
    fields, suspects = [], np.zeros((len(steady), len(lookalike)), bool)
    for field in np.flatnonzero(roles.names):
        alone = differences == (differ[:, field] & steady[field])
        # Relatives may share any one other field, so compare with the one beside which this differs least.
        changed, kept = ((pair_weights * (alone & side[:, field])) @ agree for side in (differ, agree))
        odds = np.where(steady & (changed + kept > 0), (changed + np.sqrt(changed) + 1) / (kept + 1), 1e6)
        odds[field] = 1e6
        witness = odds.argmin()
        is_capped = roles.telling[field] and odds[witness] > RENAMED
        expected = (RENAMED if is_capped else odds[witness]) * (pair_weights @ agree[:, field] + 1)
        # Among many fields, some show a small excess by chance.
        margin = 0 if roles.telling[field] else max(np.sqrt(expected), MIN_EXCESS_SHARE * pair_weights.sum())
        if pair_weights @ differ[:, field] > EXCESS * expected + margin:
            suspects[field, some] = differ[:, field] & (is_capped | ~(alone & agree[:, witness]))
            fields.append(field)
    commonest = sorted(fields, key=lambda field: -(lookalike @ suspects[field]))[:MAX_KINDS]
    return Relatives(np.array(commonest, int), suspects[commonest])
