"""A table that is deduplicated whole, or a corner at a time as its records come and go."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa

from isopleth.algorithms.dedup import linking, reading, sampling
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.grouping import Grouping, best_threshold
from isopleth.algorithms.dedup.index import Index
from isopleth.algorithms.dedup.learning import learn
from isopleth.algorithms.dedup.linking import Decisions
from isopleth.algorithms.dedup.pairs import Pairs, candidates, in_content_order, layout
from isopleth.algorithms.dedup.values import EDITION, Values
from isopleth.algorithms.dedup.weights import Weights
from isopleth.algorithms.progress import Progress, spans

ROWS_PER_CHUNK = 50_000
WITHIN_REACH = -5.0  # log-odds at which a neighbour's entity is grouped again


class Table:
    """Rows count from 0 as records are added, and are not used again. One thread at a time."""

    weights: Weights

    def __init__(
        self,
        fields: Sequence[str],
        source_field: str | None,
        threshold: float | None = None,
        edition: int = EDITION,
    ) -> None:
        self.fields = sorted(fields)
        self.sources = reading.Sources(source_field)
        self.values = Values(len(fields), edition)
        self.decisions = Decisions()
        self.candidate_count = 0
        self.fixed_threshold = threshold
        self._layout, self._laid_out_at = layout(self.values), 0
        self.index = Index(self.values, *self._layout)

    @property
    def threshold(self) -> float:
        return self.weights.threshold if self.fixed_threshold is None else self.fixed_threshold

    @contextmanager
    def visiting(self, records: pa.Table) -> Iterator[np.ndarray]:
        """Gives the records rows for a while, outside the index."""
        stored = self.values.size
        try:
            yield self._read(records)
        finally:
            self.values.truncate(stored)

    def _read(self, records: pa.Table) -> np.ndarray:
        first, codes = self.values.size, self.sources.codes(records)
        for start, stop in spans(len(records), ROWS_PER_CHUNK):
            reading.append(self.values, records.slice(start, stop - start), self.fields, codes[start:stop])
        return np.arange(first, self.values.size, dtype=np.int32)

    def add(self, records: pa.Table, progress: Progress) -> np.ndarray:
        entering = rows = self._read(records)
        if self.index.size + len(rows) > 1.5 * self._laid_out_at:
            self._laid_out_at = self.index.size + len(rows)
            if (wanted := layout(self.values)) != self._layout or not self.index.size:
                entering = np.concatenate([self.index.rows(), rows])
                self._layout, self.index = wanted, Index(self.values, *wanted)
        ordered = in_content_order(self.values, entering)
        for start, stop in spans(len(ordered), ROWS_PER_CHUNK):
            progress.report(start / len(ordered))
            self.index.add(ordered[start:stop])
        return rows

    def learn(self, progress: Progress) -> Grouping:
        """Learns the weights, and groups every row."""
        rows = self.index.rows()
        pairs = candidates(self.index, rows, progress.between(0, 0.4)).distinct()
        self.candidate_count = len(pairs)
        sample = sampling.draw(self.values, in_content_order(self.values, rows), pairs)
        weights = learn(self.index, sample, progress.between(0.4, 0.5))
        scored = linking.score(self.index, weights, pairs, progress.between(0.5, 0.8))
        tree = linking.merge(self.index, weights, rows, scored, self.decisions, progress.between(0.8, 1))
        self.weights = replace(weights, threshold=best_threshold(tree))
        return Grouping(rows, tree, self.threshold)

    def regroup(self, changed: np.ndarray, entities: Entities, progress: Progress) -> Grouping:
        """Groups the changed rows again, with every entity that they are in or might join."""
        region = fresh = np.union1d(changed, entities.members(entities.of(changed)))
        found = []
        # A record that loses its match to a rival from its source may take another's.
        for _ in range(2 if self.values.has_sources else 1):
            pairs = candidates(self.index, fresh, progress)
            pairs = pairs[linking.log_odds(self.index, self.weights, pairs, progress) > WITHIN_REACH]
            found.append(pairs)
            reached = np.union1d(pairs.b, entities.members(entities.of(pairs.b)))
            fresh = np.setdiff1d(reached, region, assume_unique=True)
            region = np.union1d(region, fresh)
        found += [candidates(self.index, fresh, progress), Pairs(*entities.links(region).T)]
        pairs = Pairs.joined(found)
        scored = linking.score(self.index, self.weights, pairs[np.isin(pairs.b, region)].distinct(), progress)
        tree = linking.merge(
            self.index, self.weights, region, scored, self.decisions.within(region), progress
        )
        return Grouping(region, tree, self.threshold)
