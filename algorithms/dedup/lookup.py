"""Which entities records would join, if they were added. Nothing changes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.clustering import MIN_PROBABILITY
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.graph import NEIGHBOURS, Graph, Pairs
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
        keys = entities.of(pairs.b) * len(records) + pairs.a - stored
        allowed = scored.graph.may_match(pairs)
        near = np.flatnonzero(allowed & np.isin(keys, keys[allowed & (alone > HOPELESS)]))
        alone = np.append(alone, scored.extend(np.unique(pairs.b[near]), progress)[1])
        log_odds = scored.log_odds(progress)
        near = near[np.argsort(-log_odds[near], kind="stable")]
        pairs, chances = pairs[near], probability(log_odds[near])
        _, nearest, groups = np.unique(keys[near], return_index=True, return_inverse=True)
        # A member that only a decision holds in its entity says nothing against the record.
        counted = (chances >= MIN_PROBABILITY) | _can_merge(scored.graph, alone, pairs.b)
        counted[nearest] = True
        chances = np.bincount(groups, chances * counted) / np.bincount(groups, counted)
        equal_rows = table.records.index.equal_to(visitors)
        is_copy = pairs.b == equal_rows[pairs.a - stored]
        # A copy goes where its original is, whatever the other members are like.
        np.maximum.at(chances, groups[is_copy], probability(log_odds[near[is_copy]]))
        kept = log_odds[near[nearest]] > HOPELESS
        pairs, chances = pairs[nearest[kept]], chances[kept]
        kept = _have_room(table, entities, pairs)
    pairs, chances = pairs[kept], chances[kept]
    order = np.lexsort((entities.of(pairs.b), -chances, pairs.a))
    return Matches(pairs.a[order] - stored, pairs.b[order], chances[order], equal_rows)


def _can_merge(graph: Graph, log_odds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each row has a copy, or a neighbour that may be its match."""
    listed = np.append(log_odds, -np.inf)[graph.lists[graph.places(rows), :NEIGHBOURS]]
    return (probability(listed.max(axis=1)) >= MIN_PROBABILITY) | (graph.records.copy_counts[rows] > 0)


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
