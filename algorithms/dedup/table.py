"""A table that is deduplicated whole, or a corner at a time as its records come and go."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.dedup import clustering, sampling, texts
from isopleth.algorithms.dedup.clustering import Decisions
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.estimation import learn
from isopleth.algorithms.dedup.grouping import Grouping, best_threshold
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.pairs import Pairs, candidates, in_content_order, layout
from isopleth.algorithms.dedup.values import EDITION, Values
from isopleth.algorithms.dedup.weights import Weights

ROWS_PER_CHUNK = 20_000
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
        self.sources = texts.Sources(source_field)
        self.values = Values(len(fields), edition)
        self.decisions = Decisions()
        self.candidate_count = 0
        self.fixed_threshold = threshold
        self._layout = [1]
        self._is_laid_out = False
        self.index = InvertedIndex(self.values, 1, [])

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
        if len(records) > ROWS_PER_CHUNK:
            compared = records.select([name for name in self.fields if name in records.column_names])
            self.values.reserve(len(records), compared.nbytes)
        for start, stop in spans(len(records), ROWS_PER_CHUNK):
            texts.append(self.values, records.slice(start, stop - start), self.fields, codes[start:stop])
        return np.arange(first, self.values.size, dtype=np.int32)

    def add(
        self,
        records: pa.Table,
        progress: Progress,
        ranks: np.ndarray | None = None,
        *,
        to_learn: bool = False,
    ) -> np.ndarray:
        """Of rows that are equally near to a record, those of lowest rank are its candidates."""
        rows = self._read(records)
        if ranks is not None:
            self.values.ranks[rows] = ranks
        if to_learn or not self._is_laid_out:
            self._lay_out(layout(self.values, np.concatenate([self.index.rows(), rows])))
        self._enter(rows, progress)
        return rows

    def adopt(self, weights: Weights) -> None:
        self.weights = weights
        if len(weights.layout):
            self._lay_out(weights.layout.tolist())

    def _lay_out(self, wanted: list[int]) -> None:
        self._is_laid_out = True
        if wanted != self._layout:
            rows = self.index.rows()
            self._layout, self.index = wanted, InvertedIndex(self.values, wanted[0], wanted[1:])
            self._enter(rows, Progress())

    def _enter(self, rows: np.ndarray, progress: Progress) -> None:
        """One thread enters a chunk's keys while another works out those of the next."""
        index, ordered = self.index, in_content_order(self.values, rows)
        index.reserve(len(rows))

        def prepare(start: int) -> tuple[np.ndarray, np.ndarray]:
            index.count_grams(rows[start : start + ROWS_PER_CHUNK], 1)
            return index.keys_for(ordered[start : start + ROWS_PER_CHUNK])

        keys: Any = prepare(0)
        for start, stop in spans(len(rows), ROWS_PER_CHUNK):
            tasks: list[Callable[[], object]] = [partial(index.add, ordered[start:stop], *keys)]
            tasks += [partial(prepare, stop)] if stop < len(rows) else []
            keys = progress.between(start / len(rows), stop / len(rows)).map(operator.call, tasks)[-1]

    def contradictions(self, decisions: Decisions) -> np.ndarray:
        """The pairs that are to be apart, and that those which are to be together connect."""
        rows = np.union1d(decisions.together, decisions.apart)
        founders = clustering.clusters(self.index, self.weights, rows, decisions).founders()
        a, b = founders[rows.searchsorted(decisions.apart)].T
        return decisions.apart[a == b]

    def learn(self, progress: Progress) -> Grouping:
        """Learns the weights, and groups every row."""
        rows = self.index.rows()
        pairs = candidates(self.index, rows, progress.between(0, 0.4)).distinct()
        self.candidate_count = len(pairs)
        sample = sampling.draw(self.values, in_content_order(self.values, rows), pairs)
        weights = learn(self.index, self.fields, sample, progress.between(0.4, 0.5))
        scored = clustering.score(self.index, weights, pairs, progress.between(0.5, 0.8))
        tree = clustering.merge(self.index, weights, rows, scored, self.decisions, progress.between(0.8, 1))
        self.weights = replace(weights, threshold=best_threshold(tree), layout=np.array(self._layout))
        return Grouping(rows, tree, self.threshold)

    def regroup(self, changed: np.ndarray, entities: Entities, progress: Progress) -> Grouping:
        """Groups the changed rows again, with every entity that they are in or might join."""
        region = fresh = np.union1d(changed, entities.members(entities.of(changed)))
        found = []
        # A record that loses its match to a rival from its source may take another's.
        for _ in range(2 if self.values.has_sources else 1):
            pairs = candidates(self.index, fresh, progress)
            pairs = pairs[clustering.log_odds(self.index, self.weights, pairs, progress) > WITHIN_REACH]
            found.append(pairs)
            reached = np.union1d(pairs.b, entities.members(entities.of(pairs.b)))
            fresh = np.setdiff1d(reached, region, assume_unique=True)
            region = np.union1d(region, fresh)
        found += [candidates(self.index, fresh, progress), Pairs(*entities.links(region).T)]
        pairs = Pairs.joined(found)
        pairs = pairs[np.isin(pairs.b, region)].distinct()
        scored = clustering.score(self.index, self.weights, pairs, progress)
        tree = clustering.merge(
            self.index, self.weights, region, scored, self.decisions.within(region), progress
        )
        return Grouping(region, tree, self.threshold)
