"""Finds records by what they say, and lists the entities that hold them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.merged_records import LEADING, Choice, MergedRecords
from isopleth.algorithms.distances.text import normalized
from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.values import as_text, as_texts, python_memory

MAX_SEARCH_LENGTH = 200
BYTES_PER_SEARCHED_BYTE = 10


def _folded(text: pa.Array) -> pa.Array:
    return normalized(text, fold_case=True, fold_accents=True)


@dataclass(frozen=True)
class Search:
    search: str | None = option(
        "Words, or parts of words, that one record must all hold in its values or its id. "
        "Case and accents do not count.",
        None,
    )

    def __post_init__(self) -> None:
        if len(self.search or "") > MAX_SEARCH_LENGTH:
            raise InputError(f"A search has at most {MAX_SEARCH_LENGTH} characters.", field="search")

    @property
    def words(self) -> set[str]:
        return set(_folded(pa.array([self.search or ""]))[0].as_py().split())

    def matches(self, columns: Iterable[pa.Array]) -> np.ndarray:
        """Whether each row of these columns of text holds all the words."""
        folded, is_match = list(map(_folded, columns)), np.array(True)
        for word in self.words:
            found = [pc.match_substring(column, word).to_numpy(False) for column in folded]
            is_match = is_match & np.any(found, axis=0)
        return is_match


@dataclass(frozen=True)
class EntityQuery(Choice):
    id: str | None = option("Only the entity of the record with this id.", None)
    max_members: int = option(
        "List at most this many members of each entity.", 20, minimum=1, maximum=100_000
    )


def largest_first(of_row: np.ndarray, min_size: int, *wanted: np.ndarray | None) -> np.ndarray:
    """The entities that hold a row of each of the `wanted` lists. `of_row` is 0 for a row that is gone."""
    sizes = np.bincount(of_row, minlength=1)
    entities = np.flatnonzero(sizes[1:] >= min_size) + 1
    for rows in wanted:
        entities = entities if rows is None else entities[np.isin(entities, of_row[rows])]
    return entities[np.argsort(-sizes[entities], kind="stable")]


def with_members(
    merged: MergedRecords, entities: np.ndarray, query: EntityQuery, search: Search
) -> list[Json]:
    """Those of `merged`, in the order of `entities`. The members that were sought come first."""
    members, names = merged.members, merged.records.column_names
    ids = merged.ids.take(members.rows)
    values = [as_text(cells.contiguous(column.take(members.rows))) for column in merged.records.columns]
    clean = as_texts(merged.whole().drop_columns(list(LEADING))).columns
    reserve(sum(map(python_memory, [ids, *values, *clean])))
    written = ids.cast(pa.string())
    is_match = search.matches([written, *values]) if search.words else np.zeros(len(ids), bool)
    is_sought = is_match | pc.equal(written, query.id or "").to_numpy(False)

    def record(columns: Sequence[pa.Array], row: int) -> Json:
        return {name: column[row].as_py() for name, column in zip(names, columns, strict=True)}

    def member(row: int) -> Json:
        return {"id": ids[row].as_py(), "matches": bool(is_match[row]), "record": record(values, row)}

    found = {}
    for at, entity in enumerate(members.entities.tolist()):
        start, stop = members.starts[at : at + 2].tolist()
        listed = start + np.argsort(~is_sought[start:stop], kind="stable")[: query.max_members]
        shown = list(map(member, listed.tolist()))
        found[entity] = {
            "entity": entity,
            "size": stop - start,
            "record": record(clean, at),
            "members": shown,
        }
    return [found[entity] for entity in entities.tolist() if entity in found]
