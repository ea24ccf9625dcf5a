"""A table that is deduplicated whole, or a corner at a time as its records come and go."""

from collections.abc import Sequence

import numpy as np

from isopleth.algorithms.core.progress import SERIAL, Progress
from isopleth.algorithms.dedup import clustering, estimation, prior
from isopleth.algorithms.dedup.clustering import Decisions
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.grouping import DEFAULT_THRESHOLD, Grouping
from isopleth.algorithms.dedup.records import Records
from isopleth.algorithms.dedup.scoring import ScoredGraph, Scorer

WITHIN_REACH = -5.0  # log-odds at which a neighbour's entity is grouped again


class Table:
    """One thread at a time."""

    estimates: Estimates
    scorer: Scorer

    def __init__(
        self, fields: Sequence[Field], source_field: str | None, threshold: float | None = None
    ) -> None:
        self.records = Records(fields, source_field)
        self.decisions = Decisions()
        self.candidate_count = 0
        self.fixed_threshold = threshold

    @property
    def threshold(self) -> float:
        return self.fixed_threshold or DEFAULT_THRESHOLD

    def adopt(self, estimates: Estimates) -> None:
        self.estimates, self.scorer = estimates, estimates.scorer(prior.weights())
        self.records.lay_out(estimates.layout, SERIAL)

    def estimate(self, progress: Progress) -> np.ndarray:
        """Learns from the records that are here. Returns the originals, in the order of their content."""
        records = self.records
        ordered = records.in_content_order(records.index.rows())
        records.lay_out(records.best_layout(ordered), progress.between(0, 0))
        self.adopt(estimation.learn(records, ordered, progress))
        return ordered

    def learn(self, progress: Progress) -> Grouping:
        """Learns, and groups every row."""
        ordered = self.estimate(progress.between(0, 0.1))
        scored = ScoredGraph(self.records, self.scorer)
        self.candidate_count = len(scored.extend(ordered, progress.between(0.1, 0.85))[0])
        return self._grouped(scored, self.records.rows(), progress.between(0.85, 1))

    def regroup(self, changed: np.ndarray, entities: Entities, progress: Progress) -> Grouping:
        """Groups the changed rows again, with every entity that they are in or might join."""
        records, scored = self.records, ScoredGraph(self.records, self.scorer)
        region = fresh = self._whole(changed, entities)
        # A record that loses its match to a rival from its source may take another's.
        for steps_left in reversed(range(3 if records.source_sizes.any() else 2)):
            originals = records.in_content_order(fresh[records.originals(fresh) == fresh])
            pairs, log_odds = scored.extend(originals, progress)
            if steps_left:
                reached = pairs.b[(log_odds > WITHIN_REACH) & scored.graph.may_match(pairs)]
                fresh = np.setdiff1d(self._whole(reached, entities), region, assume_unique=True)
                region = np.union1d(region, fresh)
            if not len(fresh):
                break
        return self._grouped(scored, region, progress)

    def _whole(self, rows: np.ndarray, entities: Entities) -> np.ndarray:
        """The rows with all that are equal to one of them or in its entity, and so on."""
        rows, count = np.unique(rows).astype(np.int32), -1
        while len(rows) > count:
            rows = np.union1d(rows, entities.members(entities.of(rows)))
            count, originals = len(rows), self.records.originals(rows)
            rows = np.unique(np.concatenate([rows, originals, self.records.copies(originals)]))
        return rows

    def _grouped(self, scored: ScoredGraph, rows: np.ndarray, progress: Progress) -> Grouping:
        tree = clustering.merge(scored.graph, scored.log_odds(progress), rows, self.decisions)
        return Grouping(rows, tree, self.threshold)
