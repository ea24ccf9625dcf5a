"""What a plain look at a pair says, before anything is learned.

Left to itself, expectation-maximisation finds whichever pairs are most alike and calls them matches, be they
neighbours or a household; or it explains true matches away as fields that go together. These hunches hold it.
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparing import BLANK, COSINE, SAME, STEPS
from isopleth.algorithms.dedup.index import Index
from isopleth.algorithms.dedup.sampling import Sample
from isopleth.algorithms.dedup.weights import UNSEEN_RECORDS

# By level: blank, same, one edit, two edits, prefix, then the steps of cosine.
LIKENESS = np.array([0, 1, 0.9, 0.7, 0.6, *((np.arange(STEPS) + 0.5) / STEPS) ** 2], np.float32)
CLOSE, SIMILAR, UNLIKE = 0.65, 0.4, 0.06
# Shares of what two records say: that is close, and that has nothing in common.
ALIKE, SLIGHT, AT_ODDS = 0.6, 0.2, 0.45
MANY_FIELDS = 3.2  # independent ones
MARGIN = 1.3  # times the likeness of the next nearest
LONG = 64  # letters; free text that differs contradicts little
NAME = 12  # letters, on average
MOSTLY_WORDS = 0.3  # the share of digits below which a field is made of words


@dataclass(frozen=True)
class Hunches:
    """One flag per pair."""

    at_odds: np.ndarray  # about half of what they say has nothing in common: strangers
    alike: np.ndarray  # most of it is close
    sure: np.ndarray  # alike in many independent fields
    nearest: np.ndarray  # each is the other's nearest, and alike or far nearer than the next


def hunches(index: Index, sample: Sample, levels: np.ndarray) -> Hunches:
    if not len(levels):
        return Hunches(*np.zeros((4, 0), bool))
    look, size = _Look(sample, levels), index.size
    lengths, digit_shares = index.values.shapes(sample.rows[:1000])
    # A field's say is how surprising equal values are in it.
    rarity = np.minimum(look.compared / (look.total(look.same) + 1), size + UNSEEN_RECORDS)
    say = np.log(rarity) * (LONG / np.maximum(lengths, LONG)) ** 2
    say *= look.stability(say * (digit_shares < MOSTLY_WORDS), lengths, size)
    own = look.own_share(say)
    say *= own

    conflict, known = look.share(look.unlike, say), look.present @ say
    telling = (look.likeness >= UNLIKE) @ (3 * rarity > size) | look.beyond_chance() | look.same.all(axis=1)
    alike = (look.share(look.close, say) >= ALIKE) & (known >= np.median(known) / 2) & telling
    sure = alike & (look.close @ (own * (say > 1)) > MANY_FIELDS)
    in_a_crowd = sample.two_best(sure * 1.0)[1] > 0
    sure |= alike & in_a_crowd[sample.pairs.a] & in_a_crowd[sample.pairs.b]
    alike &= sure | (conflict < SLIGHT)
    nearest = (
        look.standing_out(say, 1) & alike | look.standing_out(say, MARGIN) & (conflict < SLIGHT) & telling
    )
    return Hunches(conflict >= AT_ODDS, alike, sure, nearest)


class _Look:
    """Arrays are (pair, field)."""

    def __init__(self, sample: Sample, levels: np.ndarray) -> None:
        self._sample, self._stands_for = sample, sample.stands_for.astype(np.float32)
        self.present, self.same = (levels != BLANK).astype(np.float32), levels == SAME
        self.compared = self.total(self.present) + UNSEEN_RECORDS
        self.likeness = LIKENESS[levels]
        for level in range(SAME + 1, COSINE):
            # In a short value, an edit or two is no closer than strangers come.
            self.likeness[(levels == level) & (self.total(levels == level) > 0.1 * self.compared)] = 0
        self.close, self.similar = self.likeness >= CLOSE, self.likeness >= SIMILAR
        self.unlike = (self.likeness < UNLIKE) * self.present

    def total(self, flags: np.ndarray) -> np.ndarray:
        """Over all pairs of the table."""
        return self._stands_for @ flags

    def share(self, flags: np.ndarray, say: np.ndarray) -> np.ndarray:
        return flags @ say / np.maximum(self.present @ say, 1e-9)

    def standing_out(self, say: np.ndarray, margin: float) -> np.ndarray:
        known = self.present @ say
        overall = self.share(self.likeness, say) * np.minimum(known / max(np.median(known), 1e-9), 1)
        return self._sample.stands_out(overall, margin) & (overall > 0.2)

    def stability(self, word_say: np.ndarray, lengths: np.ndarray, size: int) -> np.ndarray:
        """Near 0 for row keys, times and amounts, which differ even where the words agree; else 1."""
        # Longer text that never repeats, such as a note, has no vote.
        words = word_say * ((self.total(self.close) > 0) | (lengths < NAME))
        agreed = self.share(self.close, words) > 0.95
        agreed |= self.standing_out(words, MARGIN) & (self.share(self.unlike, words) < 0.05)
        known = self.present @ (words * (lengths < LONG))
        agreed &= known >= 0.95 * np.median(known)
        by_chance = self._stands_for.sum() * np.prod(
            ((self.total(self.close) + 1) / self.compared)[words > 0]
        )
        found = self.total(agreed)
        # Namesakes are fewer than this, and records that merely share a town are more.
        if not 3 * by_chance + 0.02 * size < found < 10 * size:
            return np.ones(len(words))
        agreement = (self.close[agreed].sum(axis=0) + 1) / (self.present[agreed].sum(axis=0) + 2)
        return np.where(word_say > 0, 1, np.interp(agreement, [0.25, 0.6], [0, 1]))

    def own_share(self, say: np.ndarray) -> np.ndarray:
        """How much of each field is not settled by a field with more to say, as a town is by its postcode."""
        equal = (self.same * self._stands_for[:, None]).T
        strangers = self.share(self.unlike, say) > AT_ODDS
        follows = equal[:, strangers] @ self.similar[strangers] / (equal @ self.present + 2)
        return 1 - 0.85 * np.where(say[:, None] > say, follows, 0).max(axis=0)

    def beyond_chance(self) -> np.ndarray:
        """Whether far more pairs are similar in just these fields than if the fields were independent."""
        agree = self.similar
        chances = ((self.total(agree) + 0.5) / self.compared).clip(max=0.999)
        expected = np.exp(agree @ np.log(chances) + (self.present - agree) @ np.log1p(-chances))
        expected *= self._stands_for.sum()
        names = agree @ np.random.default_rng(0).integers(2**55, size=agree.shape[1])
        patterns = np.unique(names, return_inverse=True)[1]
        return np.bincount(patterns, self._stands_for)[patterns] > 2 * expected + 3 * np.sqrt(expected)
