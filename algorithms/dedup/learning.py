"""Learns weights without labels: expectation-maximisation of a Fellegi-Sunter model on a sample of pairs."""

import numpy as np

from isopleth.algorithms.dedup.comparing import BLANK, COSINE, LEVELS, SAME, STEPS
from isopleth.algorithms.dedup.hunches import hunches
from isopleth.algorithms.dedup.index import Index
from isopleth.algorithms.dedup.pairs import outcomes, probability, rivalry
from isopleth.algorithms.dedup.placeholders import find_placeholders
from isopleth.algorithms.dedup.sampling import Sample
from isopleth.algorithms.dedup.weighing import RARITIES, TIER_OF_LEVEL, TIERS
from isopleth.algorithms.dedup.weights import Weights
from isopleth.algorithms.progress import Progress
import os


def P(name, default):
    return float(os.environ.get(name, default))


# How matches agree until the data says otherwise: blank, same, one edit, two, prefix, then steps of cosine.
EXPECTED = np.array([0, 0.62, 0.1, 0.03, 0.02, 0.04, 0.01, *[0.005] * 4, *[0.16 / (STEPS - 6)] * (STEPS - 6)])
EXPECTED_PAIRS = P("EP", 10)  # how many matches that belief is worth
ROUNDS = int(P("ROUNDS", 20))
FEWEST_STRANGERS = P("FS", 0.02)


def learn(index: Index, sample: Sample, progress: Progress) -> Weights:
    placeholders = find_placeholders(index.values, sample.rows)
    seen = outcomes(index, sample.pairs, placeholders, progress.between(0, 0.3))
    tally = _Tally(index, sample, seen, placeholders)
    weights = tally.weights((tally.hunches.alike | tally.hunches.nearest) * 1.0)
    for done in range(ROUNDS):
        progress.report(0.3 + 0.7 * done / ROUNDS)
        log_odds = weights.scale(index.size).log_odds(seen)
        if index.values.has_sources:
            log_odds += weights.pairing
            log_odds -= rivalry(index.values, sample.pairs, log_odds)
        else:
            log_odds += np.where(tally.hunches.nearest, weights.pairing, -weights.crowding)
        weights = tally.weights(probability(log_odds))
    return weights


class _Tally:
    """Counts outcomes among matches and strangers, given each pair's chance of being a match."""

    def __init__(self, index: Index, sample: Sample, seen: np.ndarray, placeholders: np.ndarray) -> None:
        self.rows = index.values.size
        self.size, self.sample, self.placeholders = index.size, sample, placeholders
        self.has_sources = index.values.has_sources
        self.width = width = index.values.width
        self.filled = (index.values.value_hashes[sample.rows] > 0).mean(axis=0)
        levels = np.ascontiguousarray(seen["level"])
        self.hunches = hunches(index.values, sample, levels)
        self.cells = levels + np.arange(width) * LEVELS
        self.all_levels = self._by_level(sample.stands_for, slice(None))
        self.same_pair, field = np.nonzero(levels == SAME)
        rarity = np.log2(seen["others"][self.same_pair, field]).astype(int).clip(max=RARITIES - 1)
        self.same_cell = field * RARITIES + rarity
        tiers = TIER_OF_LEVEL[levels]
        self.agreeing = np.flatnonzero((tiers >= 0).any(axis=1))
        self.nodes = (
            (tiers[self.agreeing, :, None] == np.arange(TIERS)).reshape(-1, width * TIERS).astype(np.float32)
        )
        self.present = (levels[self.agreeing] != BLANK).astype(np.float32)

    def _by_level(self, weights: np.ndarray, pairs: np.ndarray | slice) -> np.ndarray:
        counts = np.bincount(
            self.cells[pairs].ravel(), weights[pairs].repeat(self.width), self.width * LEVELS
        )
        return counts.reshape(self.width, LEVELS) * (np.arange(LEVELS) != BLANK)

    def weights(self, chance: np.ndarray) -> Weights:
        sample = self.sample
        hunch = self.hunches
        chance = chance * ~hunch.at_odds
        if not self.has_sources:
            chance *= hunch.alike | hunch.nearest
        records = len(sample.covered) + 2
        matched, crowded = (
            sample.two_best(chance, self.rows)[:, sample.covered].sum(axis=1) + [1, P("CR", 1)]
        ) / records
        room = min(crowded / matched**2, 1)
        trust = np.where(hunch.nearest | hunch.sure, 1, room ** P("RP", 1))
        related = (
            np.maximum(chance, hunch.alike) * trust
            if not self.has_sources
            else np.maximum(chance, hunch.alike * trust)
        )
        if not self.has_sources:
            chance = chance * trust
        likely = np.flatnonzero(related > 1e-4)
        # The pairs of a large entity grow with its square, and would speak for the whole table.
        matches = chance * np.minimum(sample.stands_for / sample.per_candidate, P("CLIP", 2))
        counts = self._by_level(matches, likely) + EXPECTED_PAIRS * EXPECTED
        match = counts / counts.sum(axis=1, keepdims=True)
        apart = self.all_levels - self._by_level(related * sample.stands_for, likely)
        apart = (
            np.maximum(apart, FEWEST_STRANGERS * self.all_levels)
            + 0.5
            + 0.3 * sample.per_random * min(self.size / 30_000, 1) ** 2
        )
        stranger = apart / apart.sum(axis=1, keepdims=True)
        evidence = np.log(np.maximum(match, 1e-9) / stranger)
        evidence[:, BLANK] = 0
        for field in range(self.width):
            evidence[field, COSINE:] = _rising(match[field, COSINE:], stranger[field, COSINE:])
        partners = (2 * matches.sum() * sample.per_candidate + 0.5) / (self.size + 1)
        return Weights(
            partners=partners,
            pairing=np.log(max((matched - crowded) / max(1 - matched, P("PM", 0.1)) ** 2 / partners, 1))
            * P("PA", 1)
            + np.log(max(self.size**2 / 2 / (sample.stands_for.sum() + 1), 1)),
            crowding=-np.log(room) * P("CW", 1),
            match=np.maximum(match, 1e-9),
            evidence=evidence,
            filled=self.filled,
            strangers=self._strangers(related),
            implied=self._implied(1 - related, match, stranger),
            placeholders=self.placeholders,
        )

    def _strangers(self, chance: np.ndarray) -> np.ndarray:
        pairs = self.sample.stands_for[self.same_pair] / self.sample.per_candidate
        everyone = np.bincount(self.same_cell, pairs, self.width * RARITIES)
        matches = np.bincount(self.same_cell, pairs * chance[self.same_pair], self.width * RARITIES)
        return np.maximum(1 - matches / (everyone + 2), FEWEST_STRANGERS).reshape(self.width, RARITIES)

    def _implied(self, apart: np.ndarray, match: np.ndarray, stranger: np.ndarray) -> np.ndarray:
        """How often strangers who agree in one field agree in another, beyond chance and beyond noise."""
        tiers = TIER_OF_LEVEL[:, None] == np.arange(TIERS)
        pairs = (apart ** P("AP", 1) * self.sample.stands_for / self.sample.per_candidate)[
            self.agreeing, None
        ].astype(np.float32)
        weighted = self.nodes * pairs
        both = weighted.T @ self.nodes
        noise = np.sqrt(weighted.T @ weighted)
        trials = (weighted.T @ self.present).repeat(TIERS, axis=1)
        everyone = (
            self.nodes.T * (self.sample.stands_for / self.sample.per_candidate)[self.agreeing]
        ).astype(np.float32) @ self.present
        excess = (both - P("NZ", 2) * noise - trials * (stranger @ tiers).ravel()) / (
            trials + P("EV", 1) * (everyone.repeat(TIERS, axis=1) - trials) + 1
        )
        return np.clip(excess / (match @ tiers).ravel(), 0, 1).round(5)


def _rising(match: np.ndarray, stranger: np.ndarray) -> np.ndarray:
    """log(match / stranger), with neighbouring steps pooled until more likeness never says less."""
    pools: list[tuple[float, float, int]] = []
    for above, below in zip(match.tolist(), stranger.tolist(), strict=True):
        steps = 1
        while pools and pools[-1][0] * below > above * pools[-1][1]:
            earlier = pools.pop()
            above, below, steps = above + earlier[0], below + earlier[1], steps + earlier[2]
        pools.append((above, below, steps))
    return np.log([above / below for above, below, steps in pools for _ in range(steps)])
