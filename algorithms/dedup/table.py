"""A table that is deduplicated whole, or only around the records that have changed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.dedup import clustering, estimation, fitted_prior
from isopleth.algorithms.dedup.correction import Learner
from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.algorithms.dedup.links import Decisions
from isopleth.algorithms.dedup.priors import (
    CORRECTION_DIGITS,
    DEFAULT_THRESHOLD,
    MAX_SURVEYED,
    MIN_CROWD,
    MIN_PLAUSIBLE_LOG_ODDS,
    REGROUP_LOG_ODDS,
)
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.rules import NO_RULES, Rules
from isopleth.algorithms.dedup.scoring import ScoredGraph, ScoredPairs, Scorer


class Table:
    """Records, what was learned from them, and their decisions. It is not safe to share between threads."""

    estimates: Estimates
    scorer: Scorer

    def __init__(
        self,
        fields: Sequence[Field],
        source_field: str | None,
        threshold: float | None = None,
        rules: Rules = NO_RULES,
        month_first: tuple[str, ...] = (),
    ) -> None:
        self.fields = fields  # in the caller's order, which `records` does not keep
        self.records = Records(fields, source_field, rules, month_first)
        self.decisions = Decisions()
        self.candidate_count = 0
        self.fixed_threshold = threshold
        self._learner: tuple[int, Learner] | None = None  # with the count of changes that it has seen

    @property
    def threshold(self) -> float:
        return self.fixed_threshold or DEFAULT_THRESHOLD

    def adopt(self, estimates: Estimates) -> None:
        if self._learner and not estimates.weighs_as(self.estimates):
            self._learner = None
        self.estimates, self.scorer = estimates, estimates.scorer(fitted_prior.weights(estimates.refined))
        self.records.lay_out(estimates.layout, SERIAL)

    def estimate(self, progress: Progress) -> np.ndarray:
        """Learns from the records that are here. Returns the originals, in the order of their content."""
        records = self.records
        ordered = records.in_content_order(records.index.rows())
        records.lay_out(records.best_layout(ordered), progress.between(0, 0))
        self.adopt(estimation.learn(records, ordered, progress))
        return ordered

    def learn(self, progress: Progress) -> Grouping:
        """Learns from the records and the decisions, and groups every row."""
        ordered = self.estimate(progress.between(0, 0.1))
        if len(ordered) <= MAX_SURVEYED:
            judged = self.learner(progress.between(0.1, 0.85)).survey
        else:
            scored = ScoredGraph(self.records, self.scorer)
            scored.extend(ordered, progress.between(0.1, 0.85))
            judged = scored.judged(progress.between(0.85, 0.9))
        self.candidate_count = len(judged.graph.pairs)
        self.teach(progress.between(0.9, 0.9))
        return self._grouped(judged, self.records.rows(), progress.between(0.9, 1))

    def learner(self, progress: Progress) -> Learner:
        """Scores up to `MAX_SURVEYED` records, and is kept until the records or the estimates change."""
        records = self.records
        if not self._learner or self._learner[0] != records.changes:
            ordered, scored = (
                records.in_content_order(records.index.rows()),
                ScoredGraph(records, self.scorer),
            )
            pairs, alone = scored.extend(ordered[:MAX_SURVEYED], progress.between(0, 0.8))
            if len(ordered) > MAX_SURVEYED:
                partners = np.setdiff1d(pairs.b[alone > MIN_PLAUSIBLE_LOG_ODDS], ordered[:MAX_SURVEYED])
                scored.extend(records.in_content_order(partners)[:MAX_SURVEYED], progress.between(0.8, 0.9))
            self._learner = records.changes, Learner(scored.judged(progress.between(0.9, 1)), self.scorer)
        return self._learner[1]

    def teach(self, progress: Progress) -> None:
        """Learns the correction afresh from the decisions."""
        weights = (
            self.learner(progress).learn(self.decisions, progress).weights if self.decisions else np.zeros(0)
        )
        correction = weights.round(CORRECTION_DIGITS).astype(np.float32) if weights.any() else None
        self.estimates = replace(self.estimates, correction=correction)

    def regroup_surveyed(self, progress: Progress) -> Grouping:
        """Groups every row of a table that has no more than `MAX_SURVEYED`."""
        return self._grouped(self.learner(progress).survey, self.records.rows(), progress)

    def regroup(self, changed: np.ndarray, entities: Entities, progress: Progress) -> Grouping:
        """Groups the changed rows again, with every entity that they are in or might join."""
        records, scored = self.records, ScoredGraph(self.records, self.scorer)
        region = fresh = self._whole(changed, entities)
        crowd, near = region[:0], []
        # The changed rows, and then their neighbours. With sources there is one step more, since a record
        # that loses its match to a rival from its source may take another's.
        for steps_left in reversed(range(2 + bool(records.source_sizes.any()))):
            if not len(crowd):
                crowd = np.setdiff1d(self._crowd(fresh, entities), changed)
            originals = np.unique(records.originals(fresh[~np.isin(fresh, crowd)]))
            pairs, log_odds = scored.extend(records.in_content_order(originals), progress)
            near.append(pairs.b[log_odds > MIN_PLAUSIBLE_LOG_ODDS])
            if steps_left:
                reached = pairs.b[(log_odds > REGROUP_LOG_ODDS) & scored.graph.may_match(pairs)]
                fresh = np.setdiff1d(self._whole(reached, entities), region, assume_unique=True)
                region = np.union1d(region, fresh)
            if not len(fresh):
                break
        if len(crowd):
            unlisted = np.setdiff1d(np.intersect1d(crowd, np.concatenate(near)), scored.graph.rows)
            scored.extend(records.in_content_order(unlisted), progress)
        return self._grouped(scored.judged(progress), region, progress)

    def _crowd(self, rows: np.ndarray, entities: Entities) -> np.ndarray:
        """The holders of the rows' commonest `match_on` key, if they are many and all in one entity.

        The rule holds them together, so only those near another row need to be scored. With two crowds
        left out, the pairs between them would be lost.
        """
        keys = self.records.keys.matching(rows) * (entities.of(rows) != NONE)[:, None]
        if np.count_nonzero(keys) < MIN_CROWD:
            return rows[:0]
        distinct, counts = np.unique(keys[keys != 0], return_counts=True)
        holders = rows[(keys == distinct[counts.argmax()]).any(axis=1)]
        return holders if len(holders) >= MIN_CROWD and np.ptp(entities.of(holders)) == 0 else rows[:0]

    def _whole(self, rows: np.ndarray, entities: Entities) -> np.ndarray:
        """The rows with all that equal one of them, match it by a rule or are in its entity, and so on."""
        rows, count, keys = np.unique(rows).astype(np.int32), -1, self.records.keys
        while len(rows) > count:
            rows = np.union1d(rows, entities.members(entities.of(rows)))
            count, originals = len(rows), self.records.originals(rows)
            matching = keys.holders(keys.matching(rows), self.records.values.size)
            rows = np.unique(np.concatenate([rows, originals, self.records.copies(originals), matching]))
        return rows

    def _grouped(self, judged: ScoredPairs, rows: np.ndarray, progress: Progress) -> Grouping:
        log_odds = judged.corrected(self.estimates.correction, progress)
        tree = clustering.merge(judged.graph, log_odds, rows, self.decisions)
        return Grouping(rows, tree, self.threshold)
