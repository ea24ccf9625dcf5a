"""Which entities records would join, if they were added. Nothing changes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.scoring import HOPELESS, ScoredGraph, probability
from isopleth.algorithms.dedup.table import Table


@dataclass(frozen=True)
class Matches:
    """An entry for each record and each entity near it, by record and then from the likeliest."""

    records: np.ndarray
    rows: np.ndarray  # the entity's member that is most like the record
    probabilities: np.ndarray
    equal_rows: np.ndarray  # by record: a row that says just the same and has its source, or -1

    def best(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the probability of each record's first entry; 0 where it has none."""
        rows, probabilities = np.zeros_like(self.equal_rows), np.zeros(len(self.equal_rows))
        records, first = np.unique(self.records, return_index=True)
        rows[records], probabilities[records] = self.rows[first], self.probabilities[first]
        return rows, probabilities


def match(table: Table, entities: Entities, records: pa.Table) -> Matches:
    """Each record is judged alone. As in merging, an entity is as likely as its listed members on average."""
    stored, progress = table.records.values.size, Progress()
    with table.records.visiting(records) as visitors:
        scored = ScoredGraph(table.records, table.scorer)
        pairs, alone = scored.extend(visitors, progress)
        allowed = scored.graph.may_match(pairs)
        scored.extend(np.unique(pairs.b[allowed & (alone > HOPELESS)]), progress)
        log_odds = scored.log_odds(progress)[: len(pairs)]
        order = np.flatnonzero(allowed)[np.argsort(-log_odds[allowed], kind="stable")]
        pairs, log_odds = pairs[order], log_odds[order]
        keys = entities.of(pairs.b) * len(records) + pairs.a - stored
        _, nearest, groups = np.unique(keys, return_index=True, return_inverse=True)
        chances = np.bincount(groups, probability(log_odds)) / np.bincount(groups)
        kept = log_odds[nearest] > HOPELESS
        pairs, chances = pairs[nearest[kept]], chances[kept]
        kept = _have_room(table, entities, pairs)
        equal_rows = table.records.index.equal_to(visitors)
    pairs, chances = pairs[kept], chances[kept]
    order = np.lexsort((entities.of(pairs.b), -chances, pairs.a))
    return Matches(pairs.a[order] - stored, pairs.b[order], chances[order], equal_rows)


def _have_room(table: Table, entities: Entities, pairs: Pairs) -> np.ndarray:
    """Whether the entity of each `b` has no record from the source of its `a`."""
    sources = table.records.values.source_codes
    wanted = sources[pairs.a]
    if not (wanted >= 0).any():
        return wanted < 0
    members = entities.members(entities.of(pairs.b))
    taken = (entities.of(members) << 32) + sources[members]
    return (wanted < 0) | ~np.isin((entities.of(pairs.b) << 32) + wanted, taken)


def blank_columns(table: Table, rows: np.ndarray) -> list[set[str]]:
    """For each row, the compared columns that say nothing, as placeholders do."""
    fields, are_blank = table.records.fields, table.records.values.value_hashes[rows] == 0
    return [{name for at in np.flatnonzero(flags) for name in fields[at].columns} for flags in are_blank]
