"""Learns weights without labels: expectation-maximisation of a Fellegi-Sunter model on a sample of pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.comparison_vectors import ComparisonVectors
from isopleth.algorithms.dedup.counts import LevelCounts
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.initialisation import InitialLabels, initial_labels
from isopleth.algorithms.dedup.pairs import HOPELESS, one_to_one_penalty, outcomes, probability
from isopleth.algorithms.dedup.placeholders import find_placeholders
from isopleth.algorithms.dedup.roles import roles_of
from isopleth.algorithms.dedup.sampling import PairSample
from isopleth.algorithms.dedup.weights import Weights

ROUNDS = 12
SETTLED = 0.02  # the most that any pair's probability moved in a round
# The most that matches outside the initial labels may weigh, relative to those inside.
UNBACKED_IN_AGREEMENT = 0.3
UNBACKED_IN_NUMBER = 1
MIN_ALONE = 0.1  # share of the records


def learn(index: InvertedIndex, fields: Sequence[str], sample: PairSample, progress: Progress) -> Weights:
    placeholders = find_placeholders(index.values, sample.rows)
    seen = outcomes(index, sample.pairs, placeholders, progress.between(0, 0.3))
    counts = LevelCounts(index, sample, seen, placeholders)
    if not len(seen):
        return counts.weights(*np.zeros((3, 0)))
    vectors = ComparisonVectors(sample, counts.levels, index.size)
    initial = initial_labels(vectors, roles_of(index.values, fields, vectors))
    chance, is_best = (initial.alike | initial.nearest) * 1.0, initial.nearest
    for done in range(ROUNDS):
        progress.report(0.3 + 0.7 * done / ROUNDS)
        weights = _m_step(index, counts, initial, chance, is_best)
        log_odds = weights.scale(index.size).log_odds(seen)
        if index.values.has_sources:
            log_odds += weights.pairing
            log_odds -= one_to_one_penalty(index.values, sample.pairs, log_odds)
        else:
            is_best = sample.stands_out(np.maximum(log_odds - HOPELESS, 0), 1.01) & initial.alike
            is_best |= initial.nearest & ~initial.alike
            log_odds += np.where(is_best, weights.pairing, -weights.crowding)
        chance, earlier = probability(log_odds), chance
        if abs(chance - earlier).max() < SETTLED:
            break
    return _m_step(index, counts, initial, chance, is_best)


def _m_step(
    index: InvertedIndex, counts: LevelCounts, initial: InitialLabels, chance: np.ndarray, is_best: np.ndarray
) -> Weights:
    sample, backed = counts.sample, initial.alike | initial.nearest
    chance = chance * ~initial.at_odds
    excess = (chance * ~backed).sum() / (chance @ backed + 1) * (not index.values.has_sources)

    def capped(most: float) -> np.ndarray:
        return np.where(backed, chance, chance * most / max(excess, most))

    counted = capped(UNBACKED_IN_NUMBER)
    partners = sample.two_best(counted)[:, sample.covered].sum(axis=1)
    matched, crowded = (partners + 1) / (len(sample.covered) + 2)
    # Where entities seldom pass two records, a record's other lookalikes are most likely not in its own.
    room = min(crowded / matched**2, 1)
    trust = np.where(is_best | initial.sure, 1, room)
    # With sources, the one-to-one constraint has already done that.
    kept = 1 if index.values.has_sources else trust
    related = np.maximum(counted * kept, initial.alike * trust)
    weights = counts.weights(capped(UNBACKED_IN_AGREEMENT) * kept, counted * kept, related)
    alone = max(1 - matched, MIN_ALONE)
    all_to_allowed = max(index.size * (index.size - 1) / 2 / (sample.stands_for.sum() + 1), 1)
    matches = counted * kept * sample.pair_weights
    return replace(
        weights,
        kin_fields=initial.relatives.fields,
        kin=initial.relatives.evidence(counts.levels, matches, (1 - chance) * sample.pair_weights),
        together=counts.together(matches) * np.outer(~initial.names, ~initial.names),
        pairing=np.log(max((matched - crowded) / alone**2 / weights.partners, 1) * all_to_allowed),
        joining=np.log(room / alone),
        crowding=-np.log(room),
    )
