"""Kin: records that share much and are not one entity, such as a household, or the restaurants of one hotel.

A match's fields go wrong independently. So the pairs that differ in a name alone tell how often matches do,
and if far more differ in that name and in something else too, the excess are kin.
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparison import BLANK, LEVELS
from isopleth.algorithms.dedup.comparison_vectors import Look
from isopleth.algorithms.dedup.roles import Roles

EXCESS = 1.5  # times as many as matches would give
RENAMED = 0.25  # the greatest odds that one entity's records differ in a telling field
FEWEST = 0.03  # share of the lookalikes
MAX_KINDS = 6
EXPECTED_KIN = 2  # how many pairs the belief is worth that kin agree as matches do


@dataclass(frozen=True)
class Kin:
    """One kind for each field that tells kin apart."""

    fields: np.ndarray
    suspects: np.ndarray  # (kind, pair)

    def evidence(self, levels: np.ndarray, matches: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(kind, field, level): shares of the log-odds of a match against kin. The rest weigh each pair."""
        tables = np.zeros((len(self.fields), levels.shape[1], LEVELS))
        if not len(tables):
            return tables
        match = _counts(levels, matches) + 0.1
        match /= match.sum(axis=1, keepdims=True)
        for table, field, suspects in zip(tables, self.fields, self.suspects, strict=True):
            kin = _counts(levels, others * suspects) + EXPECTED_KIN * match
            kin /= kin.sum(axis=1, keepdims=True)
            # Kin who lack the field cannot be counted, and are presumed as common as such matches.
            kin[field, BLANK] = match[field, BLANK]
            table[:] = np.log(match / kin) + np.log((matches.sum() + 0.5) / (others @ suspects + 0.5)) / len(
                kin
            )
        return tables


def _counts(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    some = np.flatnonzero(weights > 1e-3)
    return np.array([np.bincount(column, weights[some], LEVELS) for column in levels[some].T])


def find_kin(look: Look, lookalike: np.ndarray, roles: Roles) -> Kin:
    some = np.flatnonzero(lookalike)
    voice, agree, differ = lookalike[some], look.agree[some], look.differ[some]
    steady = look.steady(lookalike)
    differences = differ[:, steady].sum(axis=1)
    fields, suspects = [], np.zeros((len(steady), len(lookalike)), bool)
    for field in np.flatnonzero(roles.names):
        alone = differences == (differ[:, field] & steady[field])
        # Kin may share any one other field, so the witness is that with which this one differs least.
        changed, kept = ((voice * (alone & side[:, field])) @ agree for side in (differ, agree))
        odds = np.where(steady & (changed + kept > 0), (changed + np.sqrt(changed) + 1) / (kept + 1), 1e6)
        odds[field] = 1e6
        witness = odds.argmin()
        is_capped = roles.telling[field] and odds[witness] > RENAMED
        expected = (RENAMED if is_capped else odds[witness]) * (voice @ agree[:, field] + 1)
        # Among many fields, some show a small excess by chance.
        margin = 0 if roles.telling[field] else max(np.sqrt(expected), FEWEST * voice.sum())
        if voice @ differ[:, field] > EXCESS * expected + margin:
            suspects[field, some] = differ[:, field] & (is_capped | ~(alone & agree[:, witness]))
            fields.append(field)
    commonest = sorted(fields, key=lambda field: -(lookalike @ suspects[field]))[:MAX_KINDS]
    return Kin(np.array(commonest, int), suspects[commonest])
