"""Which entities records would join, if they were added. Nothing changes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.constraints import Rank
from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.graph import NO_PAIRS, Graph, Pairs
from isopleth.algorithms.dedup.links import PairConstraints
from isopleth.algorithms.dedup.priors import MAX_RULED, MIN_PLAUSIBLE_LOG_ODDS, MIN_PROBABILITY, NEIGHBOURS
from isopleth.algorithms.dedup.scoring import ScoredGraph, probability
from isopleth.algorithms.dedup.table import Table

ANY = np.uint64(2**64 - 2)  # a mark that is no entity's number, and no value's hash, since those are odd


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
        near = np.flatnonzero(allowed & np.isin(keys, keys[allowed & (alone > MIN_PLAUSIBLE_LOG_ODDS)]))
        alone = np.append(alone, scored.extend(np.unique(pairs.b[near]), progress)[1])
        log_odds = scored.judged(progress).corrected(table.estimates.correction, progress)
        near = near[np.argsort(-log_odds[near], kind="stable")]
        pairs, probabilities = pairs[near], probability(log_odds[near])
        _, nearest, groups = np.unique(keys[near], return_index=True, return_inverse=True)
        # A member that only a decision holds in its entity says nothing against the record.
        counted = (probabilities >= MIN_PROBABILITY) | _can_merge(scored.graph, alone, pairs.b)
        counted[nearest] = True
        probabilities = np.bincount(groups, probabilities * counted) / np.bincount(groups, counted)
        equal_rows = table.records.index.equal_to(visitors)
        is_copy = pairs.b == equal_rows[pairs.a - stored]
        # A copy goes where its original is, whatever the other members are like.
        np.maximum.at(probabilities, groups[is_copy], probability(log_odds[near[is_copy]]))
        kept = log_odds[near[nearest]] > MIN_PLAUSIBLE_LOG_ODDS
        pairs, probabilities = pairs[nearest[kept]], probabilities[kept]
        if table.records.source_sizes.any() or table.records.keys.rules.must_agree:
            kept = PairConstraints(table.records, table.decisions, entities, pairs).may_join(Rank.SCORED)
            pairs, probabilities = pairs[kept], probabilities[kept]
        if len(ruled := _by_rule(table, entities, visitors, stored, pairs)):
            pairs, probabilities = _overruled(entities, pairs, probabilities, ruled)
            equal_rows[ruled.a - stored] = -1
    order = np.lexsort((entities.of(pairs.b), -probabilities, pairs.a))
    return Matches(pairs.a[order] - stored, pairs.b[order], probabilities[order].clip(max=1), equal_rows)


def _overruled(
    entities: Entities, pairs: Pairs, probabilities: np.ndarray, ruled: Pairs
) -> tuple[Pairs, np.ndarray]:
    """Adds 2 to the probability of entities that a rule joins, so that they sort first, in their order."""
    pairs, probabilities = Pairs.joined([pairs, ruled]), np.append(probabilities, np.zeros(len(ruled)))
    keys = entities.of(pairs.b) << 32 | pairs.a
    firsts = np.unique(keys, return_index=True)[1]
    return pairs[firsts], probabilities[firsts] + 2 * np.isin(keys[firsts], keys[-len(ruled) :])


def _can_merge(graph: Graph, log_odds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each row has a copy, or a neighbour that may be its match."""
    listed = np.append(log_odds, -np.inf)[graph.lists[graph.places(rows), :NEIGHBOURS]]
    return (probability(listed.max(axis=1)) >= MIN_PROBABILITY) | (graph.records.copy_counts[rows] > 0)


def _by_rule(table: Table, entities: Entities, visitors: np.ndarray, stored: int, scored: Pairs) -> Pairs:
    """Each visitor with one row of each entity that `match_on` joins it to.

    `must_agree` can split a key's holders into thousands of entities, too many to try. So entities and
    visitors get marks, and a visitor tries `MAX_RULED` entities for each mark that it shares with them.
    The marks are `ANY`, the values of the `must_agree` fields, and the entities that it was `scored` with.
    """
    keys = table.records.keys
    holders = table.records.in_content_order(keys.holders(keys.matching(visitors), stored))
    if not len(holders):
        return NO_PAIRS

    def listed(owner: str, owners: np.ndarray, name: str, values: np.ndarray) -> pa.Table:
        return pa.table({owner: owners[np.nonzero(values)[0]], name: values[values != 0].astype(np.uint64)})

    def marks(owner: str, owners: np.ndarray, rows: np.ndarray, near: np.ndarray) -> pa.Table:
        values = np.column_stack([np.full(len(rows), ANY), near.astype(np.uint64), keys.agreeing(rows)])
        return listed(owner, owners, "mark", values).group_by([owner, "mark"]).aggregate([])

    # A holder is known by its place in the order of content, so that of arrival plays no part.
    held = listed("place", np.arange(len(holders)), "key", keys.matching(holders))
    held = held.append_column("entity", pa.array(entities.of(holders[held["place"].to_numpy()])))
    held = held.group_by(["key", "entity"]).aggregate([("place", "min")])
    homes = entities.of(members := entities.members(entities.of(holders)))
    held = held.join(marks("entity", homes, members, homes), "entity", join_type="inner").sort_by("place_min")
    held = held.group_by(["key", "mark"], use_threads=False).aggregate([("place_min", "list")])
    few = pc.list_slice(held["place_min_list"], 0, MAX_RULED).combine_chunks()
    held = held.select(["key", "mark"]).take(few.value_parent_indices()).append_column("place", few.flatten())
    rows, near = np.append(visitors, scored.a), np.append(np.zeros(len(visitors), int), entities.of(scored.b))
    wanted = listed("row", visitors, "key", keys.matching(visitors))
    wanted = wanted.join(marks("row", rows, rows, near), "row", join_type="inner")
    found = wanted.join(held, ["key", "mark"], join_type="inner").sort_by([("place", "ascending")])
    pairs = Pairs(found["row"].to_numpy(), holders[found["place"].to_numpy()])
    return pairs[PairConstraints(table.records, table.decisions, entities, pairs).may_join(Rank.MATCHED)]
