"""Which pairs to ask about: those whose answers are expected to put the most pairs right."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from isopleth.algorithms.core.one_thread import one_blas_thread
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup.constraints import Rank
from isopleth.algorithms.dedup.correction import is_askable, nearness, systematic_sample
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.grouping import Doubts
from isopleth.algorithms.dedup.links import PairConstraints
from isopleth.algorithms.dedup.priors import (
    DOUBTFUL_POOL,
    FOCUS,
    IMBALANCE_POWER,
    LOPSIDED_WORTH,
    MAX_QUESTIONS,
    MIN_QUESTIONS,
    MOVE_VARIANCE,
    REPEAT_PENALTY,
    SAMPLED_PAIRS,
    SURE,
    UNASKABLE_WORTH,
    WEIGHTY_POOL,
)
from isopleth.algorithms.dedup.scoring import probability
from isopleth.algorithms.dedup.table import Table

DOUBTS_PER_STEP = 5000


def questions(
    table: Table, entities: Entities, doubts: Callable[[], Doubts], progress: Progress
) -> Iterator[tuple[int, int]]:
    """Pairs of rows that nothing settles: those that teach most, then the other doubtful merges."""
    asked = set()
    for a, b in _most_instructive(table, entities, progress):
        asked.add(frozenset((a, b)))
        yield a, b
    pairs, probabilities = doubts()
    pairs = pairs[np.argsort(abs(probabilities - table.threshold), kind="stable")]
    for span in spans(len(pairs), DOUBTS_PER_STEP):
        constraints = PairConstraints(table.records, table.decisions, entities, some := pairs[slice(*span)])
        unsettled = some[constraints.may_part() | constraints.may_join(Rank.MATCHED)]
        yield from (pair for pair in unsettled.listed() if frozenset(pair) not in asked)


def _most_instructive(table: Table, entities: Entities, progress: Progress) -> Iterator[tuple[int, int]]:
    survey = table.learner(progress).survey
    pairs, threshold = survey.graph.pairs, min(table.threshold, SURE)
    margins = survey.corrected(table.estimates.correction, progress) - np.log(threshold / (1 - threshold))
    constraints = PairConstraints(table.records, table.decisions, entities, pairs)
    may_part = constraints.may_part()
    is_open = may_part | constraints.may_join(Rank.SCORED)
    candidates = survey.plausible[is_open[survey.plausible]]
    count = 0
    for place in islice(_greedy(table, entities, candidates, margins, progress), MAX_QUESTIONS):
        if count >= MIN_QUESTIONS and probability(abs(margins[place])) > SURE:
            return
        yield int(pairs.a[place]), int(pairs.b[place])
        count += 1
    # Even the answer to a pair that teaches nothing changes the result, if it is a surprise.
    is_left = may_part | constraints.may_join(Rank.MATCHED)
    is_left[candidates] = False
    left = np.flatnonzero(is_left)
    yield from pairs[
        left[np.argsort(abs(margins[left]), kind="stable")[: max(MIN_QUESTIONS - count, 0)]]
    ].listed()


def _greedy(
    table: Table, entities: Entities, candidates: np.ndarray, margins: np.ndarray, progress: Progress
) -> Iterator[int]:
    """Places among the survey's pairs. Each is the best to ask once those before it have been.

    An answer is worth the pairs that it settles itself, and the errors that it is expected to prevent among
    the other pairs near the threshold, by narrowing the posterior of their correction.
    """
    if not len(candidates):
        return
    learner = table.learner(progress)
    pairs, margins = learner.survey.graph.pairs[candidates], margins[candidates]
    links, settled, shares = _stakes(entities, pairs)
    probabilities = probability(margins.astype(float))
    # A pair is in doubt only if the other pairs between its entities are too.
    means = (np.bincount(links, probabilities) / np.bincount(links))[links]
    doubt = np.minimum(probabilities * (1 - probabilities), means * (1 - means)) + 1e-12
    _, factor, imbalance = learner.learn(table.decisions, progress)
    unaskable = UNASKABLE_WORTH * LOPSIDED_WORTH ** (imbalance**IMBALANCE_POWER)
    focus = (4 * doubt) ** FOCUS * np.where(is_askable(table.records, pairs), 1, unaskable)
    pool = np.union1d(
        np.argsort(-focus, kind="stable")[:DOUBTFUL_POOL],
        np.argsort(-focus * settled, kind="stable")[:WEIGHTY_POOL],
    )
    masses = shares * nearness(margins)
    sample = systematic_sample(masses, SAMPLED_PAIRS)
    # A pair at the threshold avoids errors in proportion to the variance by which its log-odds may move.
    surveyed = len(learner.survey.graph.rows) / table.records.index.size
    density = np.exp(-(margins[sample] ** 2) / (2 * MOVE_VARIANCE)) / np.sqrt(2 * MOVE_VARIANCE * np.pi)
    stakes = masses.sum() / surveyed / len(sample) / nearness(margins[sample]) * density / 4
    with one_blas_thread():
        asked, affected = (learner.survey.features(candidates[some]) @ factor for some in (pool, sample))
        among, across = asked @ asked.T, asked @ affected.T
    focus, links, direct = focus[pool], links[pool], 2 * (settled * doubt)[pool]
    for _ in pool:
        # An answer at even odds measures its log-odds with a variance of 4.
        variances = among.diagonal() + 4
        best = int(np.argmax(focus * (np.einsum("qp,qp,p->q", across, across, stakes) / variances + direct)))
        yield int(candidates[pool[best]])
        focus[links == links[best]] /= REPEAT_PENALTY
        focus[best] = -1
        gains = among[best, :, None] / variances[best]
        across -= gains * across[best]
        among -= gains * among[best]


def _stakes(entities: Entities, pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair: a number for its two entities, the pairs that it could move, and those it stands for."""
    ends = entities.of(np.stack([pairs.a, pairs.b]))
    one, other = np.bincount(entities.of_row)[ends].astype(float)
    links = np.unique(ends.min(axis=0) * (ends.max() + 1) + ends.max(axis=0), return_inverse=True)[1]
    settled = np.where(ends[0] == ends[1], one - 1, one * other)
    return (
        links,
        settled,
        np.where(ends[0] == ends[1], settled * one / 2, settled) / np.bincount(links)[links],
    )
