"""EM's M-step: counts comparison levels among matches and non-matches, for their m and u probabilities."""

import numpy as np

from isopleth.algorithms.dedup.comparison import BLANK, COSINE, LEVELS, SAME, STEPS
from isopleth.algorithms.dedup.evidence import DIFFERS, RARITIES, TIER_OF_LEVEL, TIERS
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.sampling import PairSample
from isopleth.algorithms.dedup.weights import Weights, unseen_records

# How matches agree until the data says otherwise: blank, same, one edit, two, prefix, then cosines.
EXPECTED = np.array(
    [1e-9, 0.62, 0.1, 0.03, 0.02, 0.04, 0.01, *[0.005] * 4, *[0.16 / (STEPS - 6)] * (STEPS - 6)]
)
EXPECTED_PAIRS = 10  # pseudo-count of that prior
MIN_NON_MATCHES = 0.02  # among the pairs with any one outcome
FULLY_SEARCHED = 30_000  # records; well below this, the candidates hold nearly every pair that is alike
IN_TIER = TIER_OF_LEVEL[:, None] == np.arange(TIERS)


class LevelCounts:
    """Counts are in candidates: a pair that was drawn as one counts 1."""

    def __init__(
        self, index: InvertedIndex, sample: PairSample, seen: np.ndarray, placeholders: np.ndarray
    ) -> None:
        self.sample, self._size, self._placeholders = sample, index.size, placeholders
        self._edition = index.values.edition
        self._width = width = index.values.width
        self._filled = (index.values.value_hashes[sample.rows] > 0).mean(axis=0)
        self._unseen = unseen_records(index.values.shapes(sample.rows[:1000]))[:, None]
        self._pairs = sample.stands_for / sample.per_candidate
        self.levels = levels = np.ascontiguousarray(seen["level"])
        self._cells = (levels + np.arange(width) * LEVELS).astype(np.int16)
        self._all_levels = self._by_level(self._pairs)
        self._same_pair, field = np.nonzero(levels == SAME)
        rarity = np.log2(seen["others"][self._same_pair, field]).astype(int).clip(max=RARITIES - 1)
        self._same_cell = field * RARITIES + rarity
        self._all_same = self._by_rarity(self._pairs)

        # A node is a field and a tier of agreement. Only pairs with two can show that fields go together.
        nodes = IN_TIER.astype(np.float32)[levels].reshape(len(levels), width * TIERS)
        self._trials = ((nodes.T * self._pairs.astype(np.float32)) @ (levels != BLANK)).repeat(TIERS, axis=1)
        self._twice = np.flatnonzero(nodes.sum(axis=1) > 1)
        self._nodes = nodes[self._twice]

    def _by_level(self, counts: np.ndarray) -> np.ndarray:
        some = np.flatnonzero(counts > 1e-4)
        found = np.bincount(self._cells[some].ravel(), counts[some].repeat(self._width), self._width * LEVELS)
        return found.reshape(self._width, LEVELS) * (np.arange(LEVELS) != BLANK)

    def _by_rarity(self, counts: np.ndarray) -> np.ndarray:
        found = np.bincount(self._same_cell, counts[self._same_pair], self._width * RARITIES)
        return found.reshape(-1, RARITIES)

    def weights(self, typical: np.ndarray, counted: np.ndarray, related: np.ndarray) -> Weights:
        """Each pair's weight: in the m probabilities, as a match, and taken off the u probabilities."""
        pair_weights, per_candidate = self.sample.pair_weights, self.sample.per_candidate
        m_probability = self._by_level(typical * pair_weights) + EXPECTED_PAIRS * EXPECTED
        m_probability /= m_probability.sum(axis=1, keepdims=True)
        unseen = 0.5 + 0.3 * self.sample.per_random * min(self._size / FULLY_SEARCHED, 1) ** 2
        u_probability = self._all_levels - self._by_level(related * self._pairs)
        u_probability = np.maximum(u_probability, MIN_NON_MATCHES * self._all_levels) + unseen / per_candidate
        u_probability /= u_probability.sum(axis=1, keepdims=True)
        evidence = np.log(m_probability / u_probability)
        evidence[:, BLANK] = 0
        evidence[:, COSINE:] = list(map(_isotonic, m_probability[:, COSINE:], u_probability[:, COSINE:]))
        same_non_matches = 1 - self._by_rarity(related * self._pairs) / (self._all_same + 2)
        return Weights(
            partners=(2 * per_candidate * (counted @ pair_weights) + 0.5) / (self._size + 1),
            match=m_probability,
            evidence=evidence,
            filled=self._filled,
            strangers=np.maximum(same_non_matches, MIN_NON_MATCHES),
            implied=self._implied(1 - related, m_probability, u_probability),
            placeholders=self._placeholders,
            unseen=self._unseen,
            edition=self._edition,
        )

    def together(self, matches: np.ndarray) -> np.ndarray:
        """How often one difference comes with another between matches, beyond chance and beyond noise."""
        some = np.flatnonzero(matches > 0.01)
        differ, present = DIFFERS[self.levels[some]], self.levels[some] != BLANK
        weighted = differ.T * matches[some]
        both, trials = weighted @ differ, weighted @ present
        usual = weighted.sum(axis=1) / (matches[some] @ present + 1)
        excess = (both - 2 * np.sqrt(both) - trials * usual) / (trials * (1 - usual) + 1)
        return np.clip(excess, 0, 1).round(5)

    def _implied(self, apart: np.ndarray, m_probability: np.ndarray, u_probability: np.ndarray) -> np.ndarray:
        """How often one agreement comes with another between non-matches, beyond chance and noise."""
        weighted = self._nodes * (apart * self._pairs)[self._twice, None].astype(np.float32)
        # In a handful of records, one pair is all the warning that there will be.
        noise = 2 * np.sqrt(weighted.T @ weighted) * min(self._size / 50, 1) ** 2
        by_chance = self._trials * (u_probability @ IN_TIER).ravel()
        excess = (weighted.T @ self._nodes - noise - by_chance) / (self._trials + 1)
        return np.clip(excess / (m_probability @ IN_TIER).ravel(), 0, 1).round(5)


def _isotonic(m_probability: np.ndarray, u_probability: np.ndarray) -> np.ndarray:
    """log(m / u), made to rise with similarity by isotonic regression (pool adjacent violators)."""
    pools: list[tuple[float, float, int]] = []
    for above, below in zip(m_probability.tolist(), u_probability.tolist(), strict=True):
        steps = 1
        while pools and pools[-1][0] * below > above * pools[-1][1]:
            earlier = pools.pop()
            above, below, steps = above + earlier[0], below + earlier[1], steps + earlier[2]
        pools.append((above, below, steps))
    return np.log([above / below for above, below, steps in pools for _ in range(steps)])
