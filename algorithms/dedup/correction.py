"""What answers teach: a linear correction of the log-odds, by Bayesian probit regression.

The posterior is found by expectation propagation (Minka, 2001), under a likelihood in which some answers are
wrong. The prior is scaled to the table, so that each group of features moves doubtful pairs alike.
"""

from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.cached import cached_property
from isopleth.algorithms.core.one_thread import one_blas_thread
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.priors import (
    ASKABLE_SHARE,
    DAMPING,
    FADING,
    IMBALANCE_POWER,
    MAX_ANSWERS,
    NEARNESS_TEMPERATURE,
    PASSED_OVER,
    REWEIGHINGS,
    SAMPLED_PAIRS,
    SHIFT_DEVIATION,
    SLOPE_DEVIATION,
    STAND_INS,
    SURPRISING,
    SWEEPS,
    VOLUNTEERED_ODDS,
    WRONG_ANSWERS,
)
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.scoring import ScoredGraph, ScoredPairs, Scorer, probability

LOGISTIC_VARIANCE = 8 / np.pi  # of the probit that is most like a logistic curve


class Posterior(NamedTuple):
    """`features @ weights` corrects pairs. Products of rows of `features @ factor` are covariances."""

    weights: np.ndarray
    factor: np.ndarray
    imbalance: float = 1.0  # of the answers: 0 if as many go each way, and 1 if all go one


class Answers(NamedTuple):
    features: np.ndarray
    log_odds: np.ndarray
    same: np.ndarray
    weights: np.ndarray


def is_askable(records: Records, pairs: Pairs) -> np.ndarray:
    """Whether each pair is in the half of all pairs, chosen by hash, that review prefers.

    Nothing records why a pair was answered. This lets the answers show whether review asked for them.
    """
    contents = records.values.content_hashes
    return (contents[pairs.a] + contents[pairs.b]) >> np.uint64(63) == 0


def _volunteered(records: Records, answered: Pairs) -> float:
    """The probability that people chose these pairs themselves, and review did not."""
    shares = np.where(is_askable(records, answered), ASKABLE_SHARE, 1 - ASKABLE_SHARE)
    return float(probability(np.log(VOLUNTEERED_ODDS) - np.log(2 * shares).sum()))


def systematic_sample(masses: np.ndarray, count: int) -> np.ndarray:
    """A systematic sample of places, in proportion to their masses. It may repeat them."""
    totals = masses.cumsum(dtype=float)
    if not totals[-1:].any():
        return np.zeros(0, int)
    return totals.searchsorted((np.arange(count) + 0.5) / count * totals[-1])


def nearness(log_odds: np.ndarray) -> np.ndarray:
    """How near pairs are to even odds, and so how much a correction could matter to them."""
    return probability(log_odds / NEARNESS_TEMPERATURE) * probability(-log_odds / NEARNESS_TEMPERATURE)


class Learner:
    """Fits the correction for a table as it is now. `survey` holds its pairs, or a fair sample of them."""

    def __init__(self, survey: ScoredPairs, scorer: Scorer) -> None:
        self.survey, self._scorer = survey, scorer
        self._latest: tuple[Decisions, Posterior] | None = None

    @cached_property
    def _prior(self) -> np.ndarray:
        """Turns features into centred ones whose weights are standard normal."""
        survey = self.survey
        features = survey.features(
            survey.plausible[systematic_sample(nearness(survey.log_odds[survey.plausible]), SAMPLED_PAIRS)]
        ).astype(float)
        means = features.sum(axis=0) / max(len(features), 1)
        variances = ((features - means) ** 2).sum(axis=0) / max(len(features), 1)
        scales = np.zeros(len(means))
        for group in survey.feature_groups:
            if len(varying := group[variances[group] > 1e-6]):
                # Halfway to standardised, so that a feature which barely varies gains no great weight.
                shrunk = 1 / (variances[varying] + variances[varying].mean())
                scales[varying] = np.sqrt(shrunk / (shrunk @ variances[varying]))
        scales[:2], means[:2] = (SHIFT_DEVIATION, SLOPE_DEVIATION), 0
        transform = np.diag(scales)
        transform[0] -= means * scales
        return transform[:, scales > 0]

    def learn(self, decisions: Decisions, progress: Progress) -> Posterior:
        """The latest result is kept, since every page of a review needs it."""
        if not (self._latest and self._latest[0].equals(decisions)):
            self._latest = decisions, self._posterior(decisions, progress)
        return self._latest[1]

    @one_blas_thread()
    def _posterior(self, decisions: Decisions, progress: Progress) -> Posterior:
        records, prior = self.survey.graph.records, self._prior
        pairs, same = decisions.labelled()
        judged, places = ScoredGraph.around(records, self._scorer, pairs, progress)
        taught = np.flatnonzero(np.isin(places, judged.plausible))
        pairs = judged.graph.pairs[places]
        contents = records.values.content_hashes
        order = (same, contents[pairs.a], contents[pairs.b], abs(judged.log_odds[places]))
        taught = taught[np.lexsort([key[taught] for key in order])[:MAX_ANSWERS]]
        if not len(taught):
            return Posterior(np.zeros(len(prior)), prior)
        places, pairs, same = places[taught], pairs[taught], same[taught]
        answers = Answers(judged.features(places) @ prior, judged.log_odds[places], same, np.ones(len(same)))
        signs = np.where(same, 1, -1)
        counted = (probability(-signs * answers.log_odds) / SURPRISING).clip(max=1)
        imbalance = float(counted @ signs / counted.sum())
        passed_over = (
            PASSED_OVER * counted.sum() * (_volunteered(records, pairs) * abs(imbalance)) ** IMBALANCE_POWER
        )
        stand_ins = self._stand_ins(imbalance < 0, passed_over, pairs)
        total = stand_ins.weights.sum()
        for _ in range(REWEIGHINGS if total > 1 else 1):
            both = Answers(*map(np.concatenate, zip(answers, stand_ins, strict=True)))
            weights, precisions = expectation_propagation(both)
            margins = np.where(stand_ins.same, 1, -1) * (stand_ins.log_odds + stand_ins.features @ weights)
            kept = probability(margins) ** FADING + 1e-9
            stand_ins = stand_ins._replace(weights=total * kept / kept.sum())
        precision = np.eye(len(weights)) + (both.features.T * precisions) @ both.features
        return Posterior(
            prior @ weights, np.linalg.solve(np.linalg.cholesky(precision), prior.T).T, abs(imbalance)
        )

    def _stand_ins(self, same: bool, weight: float, answered: Pairs) -> Answers:
        """Pseudo-answers that confirm the model, for when people report its mistakes and pass over the rest.

        Without them, twenty wrong merges would say that all merges are wrong. They weigh nothing if the
        answers go both ways, or if review asked for them, since its questions are a fair sample.
        """
        survey = self.survey
        others = survey.plausible[~np.isin(survey.graph.pairs[survey.plausible].codes(), answered.codes())]
        probabilities = probability(survey.log_odds[others] * (1 if same else -1))
        masses = probabilities * (probabilities > 0.5)
        chosen = others[systematic_sample(masses, STAND_INS)]
        return Answers(
            survey.features(chosen) @ self._prior,
            survey.log_odds[chosen],
            np.full(len(chosen), same),
            # No more can have been passed over than there are.
            np.full(len(chosen), min(weight, masses.sum()) / STAND_INS),
        )


def expectation_propagation(answers: Answers) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean of standard normal weights, and the precision that each answer adds."""
    from scipy.special import ndtr  # slow to import, and most fits have no decisions

    # With few answers, only the space that they span can move.
    basis = np.linalg.qr(answers.features.T)[0]
    features, signs = answers.features @ basis, np.where(answers.same, 1, -1)
    precisions, shifts = np.zeros((2, len(signs)))
    for _ in range(SWEEPS):
        covariance = np.linalg.inv(np.eye(basis.shape[1]) + (features.T * precisions) @ features)
        weights = covariance @ (shifts @ features)
        variances = np.einsum("pk,pk->p", features @ covariance, features)
        cavity_variances = 1 / (1 / variances - precisions)
        cavity_means = cavity_variances * (features @ weights / variances - shifts)
        deviations = np.sqrt(cavity_variances + LOGISTIC_VARIANCE)
        margins = signs * (answers.log_odds + cavity_means) / deviations
        densities = np.exp(-(margins**2) / 2) / np.sqrt(2 * np.pi)
        ratios = densities / (WRONG_ANSWERS / (1 - 2 * WRONG_ANSWERS) + ndtr(margins))
        # An answer that seems wrong would make the posterior wider, which EP does not survive.
        curvatures = (ratios * (ratios + margins)).clip(0) / deviations**2
        matched = curvatures / (1 - curvatures * cavity_variances)
        moved = signs * ratios / deviations * (1 + matched * cavity_variances) + matched * cavity_means
        precisions += DAMPING * (answers.weights * matched - precisions)
        shifts += DAMPING * (answers.weights * moved - shifts)
    return basis @ weights, precisions
