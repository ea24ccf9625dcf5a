"""Which decision or rule put two records where they are."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from isopleth.algorithms.dedup.entities import Entities
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.algorithms.dedup.links import within
from isopleth.algorithms.dedup.table import Table

RuleName = Literal["decision", "must_agree", "match_on", "source_field"]


@dataclass(frozen=True)
class Ruling:
    name: RuleName
    fields: list[str]
    rows: tuple[int, int]  # that it applies to: the pair itself, or two other members of its entities


def ruling(table: Table, entities: Entities, grouping: Grouping, a: int, b: int) -> Ruling | None:
    """`grouping` holds the entities of both rows. None if the evidence alone decided."""
    ends = entities.of(np.array([a, b]))
    if a == b:
        return None
    if ends[0] == ends[1]:
        return _joining(table, np.array([[a, b]])) or _joining(table, _path(grouping, a, b))
    return _parting(table, np.array([a]), np.array([b])) or _parting(
        table, entities.members(ends[:1]), entities.members(ends[1:])
    )


def _path(grouping: Grouping, a: int, b: int) -> np.ndarray:
    """The pairs of rows whose merges lead from one to the other."""
    from scipy.sparse import coo_array, csgraph

    edges, rows = grouping.tree.edges, grouping.rows
    merges = coo_array((np.ones(len(edges.a)), (edges.a, edges.b)), shape=(len(rows), len(rows)))
    start, at = rows.searchsorted([a, b])
    earlier, steps = csgraph.breadth_first_order(merges.tocsr(), start, directed=False)[1], []
    while earlier[at] >= 0:
        steps.append((rows[earlier[at]], rows[at]))
        at = earlier[at]
    return np.array(steps, np.int32).reshape(-1, 2)


def _joining(table: Table, pairs: np.ndarray) -> Ruling | None:
    decided = set(map(frozenset, table.decisions.together.tolist()))
    for a, b in pairs.tolist():
        if frozenset((a, b)) in decided:
            return Ruling("decision", [], (a, b))
    first, second = map(table.records.keys.matching, pairs.T)
    for place, rule in np.argwhere((first == second) & (first != 0)).tolist():
        return Ruling("match_on", list(table.records.keys.rules.match_on[rule]), tuple(pairs[place].tolist()))
    return None


def _parting(table: Table, some: np.ndarray, others: np.ndarray) -> Ruling | None:
    records, rows = table.records, np.append(some, others).astype(np.int32)
    apart = np.sort(within(records, rows, table.decisions.apart), axis=1)
    for places in apart[(apart[:, 0] < len(some)) & (apart[:, 1] >= len(some))]:
        return Ruling("decision", [], tuple(rows[places].tolist()))
    keys = records.keys
    for name, own, other in zip(
        keys.rules.must_agree, keys.agreeing(some).T, keys.agreeing(others).T, strict=True
    ):
        is_own, is_other = (own != 0) & ~np.isin(own, other), (other != 0) & ~np.isin(other, own)
        if is_own.any() and is_other.any():
            return Ruling("must_agree", [name], (int(some[is_own][0]), int(others[is_other][0])))
    sources = records.values.source_codes
    shared, own, other = np.intersect1d(sources[some], sources[others], return_indices=True)
    if (shared >= 0).any():
        return Ruling(
            "source_field", [str(records.sources.field)], (int(some[own[-1]]), int(others[other[-1]]))
        )
    return None
