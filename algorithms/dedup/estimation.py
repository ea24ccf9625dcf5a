"""Learns weights without labels: expectation-maximisation of a Fellegi-Sunter model on a sample of pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.comparison_vectors import Look
from isopleth.algorithms.dedup.counts import Tally
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.initialisation import Hunches, hunches
from isopleth.algorithms.dedup.pairs import HOPELESS, one_to_one_penalty, outcomes, probability
from isopleth.algorithms.dedup.placeholders import find_placeholders
from isopleth.algorithms.dedup.roles import roles_of
from isopleth.algorithms.dedup.sampling import PairSample
from isopleth.algorithms.dedup.weights import Weights

ROUNDS = 12
SETTLED = 0.02  # the most that any pair's probability moved in a round
# The most that matches which no hunch backs may weigh, against those that one does.
UNBACKED_IN_AGREEMENT = 0.3
UNBACKED_IN_NUMBER = 1
MIN_ALONE = 0.1  # share of the records


def learn(index: InvertedIndex, fields: Sequence[str], sample: PairSample, progress: Progress) -> Weights:
    placeholders = find_placeholders(index.values, sample.rows)
    seen = outcomes(index, sample.pairs, placeholders, progress.between(0, 0.3))
    tally = Tally(index, sample, seen, placeholders)
    if not len(seen):
        return tally.weights(*np.zeros((3, 0)))
    look = Look(sample, tally.levels, index.size)
    hunch = hunches(look, roles_of(index.values, fields, look))
    chance, is_best = (hunch.alike | hunch.nearest) * 1.0, hunch.nearest
    for done in range(ROUNDS):
        progress.report(0.3 + 0.7 * done / ROUNDS)
        weights = _maximised(index, tally, hunch, chance, is_best)
        log_odds = weights.scale(index.size).log_odds(seen)
        if index.values.has_sources:
            log_odds += weights.pairing
            log_odds -= one_to_one_penalty(index.values, sample.pairs, log_odds)
        else:
            is_best = sample.stands_out(np.maximum(log_odds - HOPELESS, 0), 1.01) & hunch.alike
            is_best |= hunch.nearest & ~hunch.alike
            log_odds += np.where(is_best, weights.pairing, -weights.crowding)
        chance, earlier = probability(log_odds), chance
        if abs(chance - earlier).max() < SETTLED:
            break
    return _maximised(index, tally, hunch, chance, is_best)


def _maximised(
    index: InvertedIndex, tally: Tally, hunch: Hunches, chance: np.ndarray, is_best: np.ndarray
) -> Weights:
    sample, backed = tally.sample, hunch.alike | hunch.nearest
    chance = chance * ~hunch.at_odds
    excess = (chance * ~backed).sum() / (chance @ backed + 1) * (not index.values.has_sources)

    def capped(most: float) -> np.ndarray:
        return np.where(backed, chance, chance * most / max(excess, most))

    counted = capped(UNBACKED_IN_NUMBER)
    matched, crowded = (sample.two_best(counted)[:, sample.covered].sum(axis=1) + 1) / (
        len(sample.covered) + 2
    )
    # Where entities seldom pass two records, a record's other lookalikes are most likely not in its own.
    room = min(crowded / matched**2, 1)
    trust = np.where(is_best | hunch.sure, 1, room)
    # With sources, rivalry has already done that.
    kept = 1 if index.values.has_sources else trust
    related = np.maximum(counted * kept, hunch.alike * trust)
    weights = tally.weights(capped(UNBACKED_IN_AGREEMENT) * kept, counted * kept, related)
    alone = max(1 - matched, MIN_ALONE)
    all_to_allowed = max(index.size * (index.size - 1) / 2 / (sample.stands_for.sum() + 1), 1)
    matches = counted * kept * sample.voice
    return replace(
        weights,
        kin_fields=hunch.kin.fields,
        kin=hunch.kin.evidence(tally.levels, matches, (1 - chance) * sample.voice),
        together=tally.together(matches) * np.outer(~hunch.names, ~hunch.names),
        pairing=np.log(max((matched - crowded) / alone**2 / weights.partners, 1) * all_to_allowed),
        joining=np.log(room / alone),
        crowding=-np.log(room),
    )
