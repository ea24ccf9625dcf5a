"""What a plain look at a pair says, before anything is learned.

Left to itself, expectation-maximisation finds whichever pairs are most alike and calls them matches, be they
neighbours or a household; or it explains true matches away as fields that go together. These hunches hold it.
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparing import BLANK, COSINE, SAME, STEPS
from isopleth.algorithms.dedup.sampling import Sample
from isopleth.algorithms.dedup.values import Values

# By level: blank, same, one edit, two edits, prefix, then the steps of cosine.
LIKENESS = np.array([0, 1, 0.9, 0.7, 0.6, *((np.arange(STEPS) + 0.5) / STEPS) ** 2], np.float32)
CLOSE, SIMILAR, UNLIKE = 0.65, 0.4, 0.06
# Shares of what two records say: that is close, and that has nothing in common.
ALIKE, SLIGHT, AT_ODDS = 0.6, 0.2, 0.45
MANY_FIELDS = 3.2  # independent ones
MARGIN = 1.3  # times the likeness of the next nearest
LONG = 64  # letters; free text that differs contradicts little


@dataclass(frozen=True)
class Hunches:
    """One flag per pair."""

    at_odds: np.ndarray  # about half of what they say has nothing in common: strangers
    alike: np.ndarray  # most of it is close
    sure: np.ndarray  # alike in many independent fields
    nearest: np.ndarray  # each is the other's nearest, and alike or far nearer than the next


def hunches(values: Values, sample: Sample, levels: np.ndarray) -> Hunches:
    if not len(levels):
        return Hunches(*np.zeros((4, 0), bool))
    present, stands_for = (levels != BLANK).astype(np.float32), sample.stands_for.astype(np.float32)
    compared = stands_for @ present + 30
    likeness = LIKENESS[levels]
    for level in range(SAME + 1, COSINE):
        # In a short value, an edit or two is no closer than strangers come.
        likeness[(levels == level) & (stands_for @ (levels == level) > 0.1 * compared)] = 0
    close, unlike = likeness >= CLOSE, (likeness < UNLIKE) * present

    def share(flags: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return flags @ weights / np.maximum(present @ weights, 1e-9)

    def standing_out(weights: np.ndarray, margin: float) -> np.ndarray:
        compared_enough = np.minimum(present @ weights / max(np.median(present @ weights), 1e-9), 1)
        overall = share(likeness, weights) * compared_enough
        return sample.stands_out(overall, margin) & (overall > 0.2)

    equal = stands_for @ (levels == SAME)
    lengths, digit_shares = values.shapes(sample.rows[:1000])
    say = (
        np.log(np.minimum(compared / (equal + 1), values.size + 30)) * (LONG / np.maximum(lengths, LONG)) ** 2
    )
    own = _own_share(present, likeness >= SIMILAR, stands_for * (share(unlike, say) > 0.5), say)
    say *= own

    # Row keys, times and amounts differ even between records whose words agree, far more often than by chance.
    words = say * (digit_shares < 0.3) * (stands_for @ close > 0)
    same_words = (share(close, words) > 0.95) | standing_out(words, MARGIN) & (share(unlike, words) < 0.2)
    by_chance = stands_for.sum() * np.prod(((stands_for @ close + 1) / compared) ** (own * (words > 0)))
    if stands_for @ same_words > 3 * by_chance + 2:
        agreement = (close[same_words].sum(axis=0) + 1) / (present[same_words].sum(axis=0) + 2)
        say *= np.where(digit_shares < 0.3, 1, np.minimum(2 * agreement, 1) ** 2)

    conflict = share(unlike, say)
    alike = (share(close, say) >= ALIKE) & (present @ say >= 0.5 * np.median(present @ say))
    sure = alike & (close @ (own * (say > 1)) > MANY_FIELDS)
    in_a_crowd = sample.two_best(sure * 1.0)[1] > 0
    sure |= alike & in_a_crowd[sample.pairs.a] & in_a_crowd[sample.pairs.b]
    alike &= sure | (conflict < SLIGHT)
    nearest = standing_out(say, 1) & alike | standing_out(say, MARGIN) & (conflict < SLIGHT)
    return Hunches(conflict >= AT_ODDS, alike, sure, nearest)


def _own_share(present: np.ndarray, agree: np.ndarray, strangers: np.ndarray, say: np.ndarray) -> np.ndarray:
    """How much of each field is not settled by a field with more to say, as a town is by its postcode."""
    weighted = agree * strangers[:, None]
    follows = weighted.T @ agree / (weighted.T @ present + 5)
    return 1 - 0.85 * np.where(say[:, None] > say, follows, 0).max(axis=0)
