"""The comparison vectors of a sample's pairs: how alike each field is, before anything is learned."""

import numpy as np

from isopleth.algorithms.dedup.comparison import BLANK, COSINE, SAME, STEPS
from isopleth.algorithms.dedup.evidence import DIFFERS
from isopleth.algorithms.dedup.sampling import PairSample
from isopleth.algorithms.dedup.weights import UNSEEN_RECORDS

# By level: blank, same, one edit, two edits, prefix, then the steps of cosine.
LIKENESS = np.array([0, 1, 0.9, 0.7, 0.7, *((np.arange(STEPS) + 0.5) / STEPS) ** 2], np.float32)
CLOSE, SIMILAR, UNLIKE = 0.65, 0.4, 0.06
AT_ODDS = 0.45  # a pair with nothing in common in this share of its field weight is a non-match
PARTLY = 0.3  # the least share of it that agrees, in lookalikes
MARGIN = 1.3  # times the likeness of the next nearest
STEADY = 0.25  # the share of lookalikes in which a field must agree, to say who is who


class ComparisonVectors:
    """Arrays are (pair, field)."""

    def __init__(self, sample: PairSample, levels: np.ndarray, size: int) -> None:
        self.sample, self.stands_for = sample, sample.stands_for.astype(np.float32)
        self.size = size
        self.present, self.same = (levels != BLANK).astype(np.float32), levels == SAME
        self.compared = self.total(self.present) + UNSEEN_RECORDS
        self.likeness = LIKENESS[levels]
        for level in range(SAME + 1, COSINE):
            # In a short value, an edit or two is no closer than non-matches come.
            self.likeness[(levels == level) & (self.total(levels == level) > 0.1 * self.compared)] = 0
        self.close, self.similar = self.likeness >= CLOSE, self.likeness >= SIMILAR
        self.differ = DIFFERS[levels]
        self.agree = self.similar & ~self.differ
        self.unlike = (self.likeness < UNLIKE) * self.present
        found, expected = self._by_pattern()
        self.beyond_chance = found > 2 * expected + 3 * np.sqrt(expected)
        surplus = np.maximum(1 - 2 * expected / found, 0)
        self._surplus = surplus * sample.pair_weights * (self.agree.sum(axis=1) > 1)

    def total(self, flags: np.ndarray) -> np.ndarray:
        """Over all pairs of the table."""
        return self.stands_for @ flags

    def share(self, flags: np.ndarray, field_weights: np.ndarray) -> np.ndarray:
        return flags @ field_weights / np.maximum(self.present @ field_weights, 1e-9)

    def standing_out(self, field_weights: np.ndarray, margin: float) -> np.ndarray:
        known = self.present @ field_weights
        completeness = np.minimum(known / max(np.median(known), 1e-9), 1)
        overall = self.share(self.likeness, field_weights) * completeness
        return self.sample.stands_out(overall, margin) & (overall > 0.2)

    def lookalikes(self, field_weights: np.ndarray) -> np.ndarray:
        """A weight for each pair that agrees enough to be taken for a match, less what chance would bring."""
        is_rare = self.agree @ field_weights > np.log(self.size) + 2
        return self._surplus * (is_rare & (self.share(self.agree, field_weights) > PARTLY))

    def steady(self, weights: np.ndarray) -> np.ndarray:
        """The fields that often agree in the pairs that have weight."""
        return weights @ self.agree >= STEADY * (weights @ self.present)

    def _by_pattern(self) -> tuple[np.ndarray, np.ndarray]:
        """How many pairs are similar in just these fields, and how many would be if they were independent."""
        agree = self.similar
        chances = ((self.total(agree) + 0.5) / self.compared).clip(max=0.999)
        expected = np.exp(agree @ np.log(chances) + (self.present - agree) @ np.log1p(-chances))
        expected *= self.stands_for.sum()
        names = agree @ np.random.default_rng(0).integers(2**55, size=agree.shape[1])
        patterns = np.unique(names, return_inverse=True)[1]
        return np.bincount(patterns, self.stands_for)[patterns], expected
