"""One record for each entity. Values that belong together come from the same member."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.tables import cells, names
from isopleth.algorithms.tables.columns import column_type
from isopleth.algorithms.tables.compounds import compound
from isopleth.algorithms.tables.headings import coordinate
from isopleth.algorithms.tables.options import DEFAULTS
from isopleth.algorithms.tables.type_inference import RawTable, TypeInference
from isopleth.algorithms.tables.values import as_text

LEADING = ("entity", "size", "members")


@dataclass(frozen=True)
class Freshness:
    newest: str | None = option("A column of numbers or times. Values come from its greatest record.", None)


@dataclass(frozen=True)
class Choice(Freshness):
    min_size: int = option("Leave out entities with fewer records.", 1, minimum=1)


@dataclass(frozen=True)
class Members:
    """Records by entity. Those of the entity `entities[i]` are `rows[starts[i] : starts[i + 1]]`."""

    entities: np.ndarray
    starts: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, entities: np.ndarray, min_size: int = 1) -> "Members":
        """From each row's entity."""
        rows = np.argsort(entities, kind="stable")
        found, sizes = np.unique(entities[rows], return_counts=True)
        kept = sizes >= min_size
        return cls(found[kept], np.append(0, sizes[kept].cumsum()), rows[kept.repeat(sizes)])

    def __len__(self) -> int:
        return len(self.entities)

    def part(self, span: range) -> "Members":
        starts = self.starts[span.start : max(span.start, span.stop) + 1] if len(span) else self.starts[:1]
        return Members(
            self.entities[span.start : span.stop], starts - starts[0], self.rows[starts[0] : starts[-1]]
        )


def recency(records: pa.Table, name: str) -> np.ndarray:
    """Each record's rank by the `newest` field, which holds numbers or times. A blank is the oldest."""
    name = names.require(name, records.column_names, "newest")
    column = cells.contiguous(records[name])
    if column.type == pa.string():
        column = TypeInference(RawTable({name: column}, len(column), "cells"), DEFAULTS).guess(name, column)
    if column_type(column.type) not in ("number", "time") and not _is_blank(column).all():
        raise InputError(
            f"newest needs a column of numbers or times, and {name!r} has other values.", field="newest"
        )
    return pc.rank(column, tiebreaker="dense").to_numpy().astype(np.int64) * column.is_valid().to_numpy(False)


@dataclass(frozen=True)
class MergedRecords:
    """A table of `entity`, `size`, `members` and the columns, which is made a part at a time."""

    records: pa.Table
    ids: pa.Array
    members: Members
    fields: Sequence[Field]
    ranks: np.ndarray | None = None  # from `recency`, if the newest values are to win

    def __len__(self) -> int:
        return len(self.members)

    def whole(self) -> pa.Table:
        return self.part(range(len(self)))

    def part(self, span: range) -> pa.Table:
        records, ids, members, fields, ranks = (
            self.records,
            self.ids,
            self.members.part(span),
            self.fields,
            self.ranks,
        )
        sizes, rows = np.diff(members.starts), members.rows
        shared = np.repeat(sizes > 1, sizes)
        contest = _Contest(sizes[sizes > 1], None if ranks is None else ranks[rows[shared]])
        numeric = {name for field in fields if field.kind in ("number", "place") for name in field.columns}
        columns = {}

        def choose(related: list[list[str]]) -> None:
            winners = rows[:0]
            for group in related:
                winners = contest.winners(records.select(group).take(rows[shared]), numeric, winners)
                chosen = rows[members.starts[:-1]]
                chosen[sizes > 1] = rows[shared][winners]
                columns.update({name: records[name].take(chosen) for name in group})

        groups, progress = groups_of(records.column_names, fields), Progress()
        progress.map(choose, groups) if len(rows) > 5000 else list(map(choose, groups))
        listed = pa.ListArray.from_arrays(pa.array(members.starts, pa.int32()), ids.take(rows))
        table = pa.table([members.entities.astype(np.int64), sizes, listed], LEADING)
        for name in records.column_names:
            taken = [*LEADING, *records.column_names, *table.column_names]
            table = table.append_column(names.unused(name, taken) if name in LEADING else name, columns[name])
        return table


def groups_of(columns: Sequence[str], fields: Sequence[Field]) -> list[list[list[str]]]:
    """The columns in groups that come from one member. An address is listed with its place."""
    wholes = {name: compound(name) for name in columns}
    places = {name for name in columns if coordinate(name)}
    for field in fields:
        if field.kind in ("address", "place"):
            first = wholes.get(field.columns[0])
            whole = first if first and first[0] == "address" else ("address", ())
            wholes |= {name: whole for name in field.columns if name in wholes}
            places.update(field.columns if field.kind == "place" else ())
    groups = defaultdict[object, tuple[list[str], list[str]]](lambda: ([], []))
    for name in columns:
        groups[wholes[name] or name][name in places].append(name)
    return [list(filter(None, parts)) for parts in groups.values()]


def _is_blank(column: pa.Array, is_number: bool = False) -> np.ndarray:
    if column.type != pa.string():
        return column.is_null().to_numpy(False)
    return texts.are_blank(column, is_number=is_number)


class _Contest:
    """Among the members of entities, which are adjacent."""

    def __init__(self, sizes: np.ndarray, ranks: np.ndarray | None) -> None:
        self._sizes, self._starts, self._ranks = sizes, sizes.cumsum() - sizes, ranks
        self._owners = np.arange(len(sizes), dtype=np.uint64).repeat(sizes)

    def winners(self, group: pa.Table, numeric: set[str], favoured: np.ndarray) -> np.ndarray:
        """The place of each entity's best member.

        It says something, and then is newest, is `favoured`, and has the commonest values. Ties go to the
        longest, which are least likely to be cut short, and then by a hash, so that order plays no part.
        """
        if not len(group):
            return self._starts
        support, lengths = np.zeros((2, len(group)), np.int64)
        digests = np.zeros(len(group), np.uint64)
        for name, column in zip(group.column_names, map(cells.contiguous, group.columns), strict=True):
            text = as_text(column)
            hashes = texts.hashes(text)
            _, firsts, values, counts = np.unique(
                texts.combined(self._owners, hashes[:, None]), True, True, True
            )
            support += np.where(_is_blank(column.take(firsts), name in numeric), 0, counts)[values]
            lengths += pc.utf8_length(text).fill_null(-1).to_numpy()
            digests = texts.combined(digests, hashes[:, None])
        is_best = np.ones(len(group), bool)
        is_favoured = np.bincount(favoured, minlength=len(group))
        for merit in (support > 0, self._ranks, is_favoured, support, lengths + group.num_columns, digests):
            if merit is not None:
                is_best &= merit == np.maximum.reduceat(merit * is_best, self._starts).repeat(self._sizes)
        places = np.flatnonzero(is_best)
        return places[places.searchsorted(self._starts)]
