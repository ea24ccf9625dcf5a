"""Questions that change nothing: which entity a record would join, and why two records match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import clustering
from isopleth.algorithms.dedup.clustering import Decisions
from isopleth.algorithms.dedup.comparison import COSINE
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.evidence import TIER_OF_LEVEL
from isopleth.algorithms.dedup.pairs import (
    HOPELESS,
    Pairs,
    candidates,
    in_content_order,
    outcomes,
    probability,
    row_hashes,
)
from isopleth.algorithms.dedup.table import Table

AGREEMENTS = ["blank", "same", "one_edit", "two_edits", "prefix"]
AGREEMENTS += ["similar" if tier >= 0 else "different" for tier in TIER_OF_LEVEL[COSINE:]]
BITS = 1 / np.log(2)


@dataclass(frozen=True)
class Matches:
    """An entry for each record and each entity near it, by record and then from the likeliest."""

    records: np.ndarray
    rows: np.ndarray  # the entity's member that is most like the record
    probabilities: np.ndarray

    def best(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The row and the probability of each record's first entry; 0 where it has none."""
        rows, probabilities = np.zeros(count, np.int32), np.zeros(count)
        records, first = np.unique(self.records, return_index=True)
        rows[records], probabilities[records] = self.rows[first], self.probabilities[first]
        return rows, probabilities


@dataclass(frozen=True)
class FieldComparison:
    field: str
    a: str | None
    b: str | None
    agreement: str
    swapped: bool
    evidence: float


@dataclass(frozen=True)
class PairExplanation:
    """The prior and the fields' evidence are in bits, and add up to the log-odds of a match."""

    probability: float
    prior: float
    fields: list[FieldComparison]


class ExactMatches:
    """Finds the rows that say just what new records say, in a table that does not change."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._hashes, self._rows = np.unique(row_hashes(table.values, table.index.rows()), return_index=True)

    def of(self, records: pa.Table) -> np.ndarray:
        """-1 where there is none."""
        with self._table.visiting(records) as rows:
            hashes = row_hashes(self._table.values, rows)
        places = self._hashes.searchsorted(hashes).clip(max=len(self._hashes) - 1)
        return np.where(self._hashes[places] == hashes, self._rows[places], -1)


def match(
    table: Table, entities: Entities, records: pa.Table, rank: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> Matches:
    """Each record is judged alone, by the evidence that merges clusters. `rank` orders rows that tie."""
    stored, progress = table.values.size, Progress()
    with table.visiting(records) as queries:
        pairs = candidates(table.index, queries, progress)
        alone = clustering.log_odds(table.index, table.weights, pairs, progress)
        best_first = np.lexsort((rank(pairs.b), -alone))
        pairs = pairs[best_first[alone[best_first] > HOPELESS]]
        pairs = pairs[np.unique(entities.of(pairs.b) * len(records) + pairs.a - stored, return_index=True)[1]]
        members = entities.members(entities.of(pairs.b))
        rows = np.union1d(members, pairs.a)
        links = entities.links(in_content_order(table.values, members))
        clusters = clustering.clusters(table.index, table.weights, rows, Decisions(links))
        log_odds = clusters.judge(*(rows.searchsorted(end).astype(np.int32) for end in (pairs.a, pairs.b)))
    order = np.lexsort((entities.of(pairs.b), -log_odds, pairs.a))
    order = order[log_odds[order] > HOPELESS]
    return Matches(pairs.a[order] - stored, pairs.b[order], probability(log_odds[order]))


def placeholders(table: Table, rows: np.ndarray) -> list[set[str]]:
    """For each row, the fields that say nothing."""
    hashes = table.values.value_hashes[rows]
    is_blank = (hashes == 0) | np.isin(hashes, table.weights.placeholders)
    return [set(compress(table.fields, flags)) for flags in is_blank.tolist()]


def explain(
    table: Table, pairs: Pairs, records: Sequence[tuple[Json, Json]], fields: Sequence[str]
) -> list[PairExplanation]:
    """Each pair on its own, whatever else its records match."""
    seen = outcomes(table.index, pairs, table.weights.placeholders, Progress(threads=1))
    scale = table.weights.scale(table.index.size)
    evidence = scale.fields(seen).astype(float)
    places = [(name, table.fields.index(name)) for name in fields]
    explanations = []
    for outcome, weights, (a, b) in zip(seen, evidence, records, strict=True):
        levels, swapped, bits = outcome["level"], outcome["swapped"], (weights * BITS).tolist()
        compared = [
            FieldComparison(name, a.get(name), b.get(name), AGREEMENTS[levels[i]], bool(swapped[i]), bits[i])
            for name, i in places
        ]
        chance = float(probability(scale.prior + weights.sum()))
        explanations.append(PairExplanation(chance, scale.prior * BITS, compared))
    return explanations
