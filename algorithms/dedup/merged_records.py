"""One record for each entity. Values that belong together come from the same member."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.tables import cells, names, times
from isopleth.algorithms.tables.columns import column_type
from isopleth.algorithms.tables.compounds import compounds
from isopleth.algorithms.tables.headings import coordinate
from isopleth.algorithms.tables.numbers import NUMBER_LIKE
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.type_inference import RawTable, TypeInference
from isopleth.algorithms.tables.values import as_text

LEADING = ("entity", "size", "members")
DAY_OR_MONTH_FIRST = r"\d\d?[/-]\d\d?[/-]\d\d.*"
MIN_PARALLEL_ROWS = 5000


@dataclass(frozen=True)
class Freshness:
    newest: str | None = option(
        "A column of numbers or times. Each value comes from the member where it is highest.", None
    )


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


def recency(
    records: pa.Table, name: str, others: Callable[[str], Iterable[pa.Array]] = lambda _: ()
) -> np.ndarray:
    """Each record's rank by the `newest` field, which holds numbers or times. A blank is the oldest.

    If the records are a part of a table, `others` gives that column of it, which shows what 03/04/2020 means.
    """
    name = names.require(name, records.column_names, "newest")
    column = cells.contiguous(records[name])
    if column.type == pa.string():
        column = _parsed(column, partial(others, name))
    if column_type(column.type) not in ("number", "time") and column.null_count < len(column):
        values = as_text(column).drop_null().unique().to_pylist()
        odd = (v for v in values if not (NUMBER_LIKE.fullmatch(v) or times.DATE_LIKE.fullmatch(v)))
        held = next((f"{each!r:.60}" for each in odd), "other values")
        detail = f"newest needs a column of numbers or times, and {name!r} has {held}."
        raise InputError(detail, field="newest")
    return pc.rank(column, tiebreaker="dense").to_numpy().astype(np.int64) * column.is_valid().to_numpy(False)


def _parsed(text: pa.Array, others: Callable[[], Iterable[pa.Array]]) -> pa.Array:
    """The text as numbers or times, if every value but the placeholders is one."""
    pieces = chain([text], others()) if cells.any_match(text, DAY_OR_MONTH_FIRST) else ()
    order = next(filter(None, (times.date_order([piece]) for piece in pieces)), "day_first")
    inference = TypeInference(RawTable({}, len(text), "cells"), ReadOptions(dates=cast(Any, order)))
    # A heading such as `version_no`, or leading zeros, would keep the values as text.
    if (column := inference.guess("", text)).type != pa.string():
        return column
    said = cells.without(column, pa.array(_is_blank(column, is_number=True)))
    return inference.guess("", pc.replace_substring_regex(said, r"^0+(\d+)$", r"\1"))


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
        records, members, ranks = self.records, self.members.part(span), self.ranks
        sizes, rows = np.diff(members.starts), members.rows
        rivals = rows[np.repeat(sizes > 1, sizes)]
        survivorship = _Survivorship(sizes[sizes > 1], None if ranks is None else ranks[rivals])
        numeric = {name for each in self.fields if each.kind in ("number", "place") for name in each.columns}
        columns = dict(zip(records.column_names, records.columns, strict=True))

        def choose(related: list[list[str]]) -> None:
            is_best = np.ones(len(rivals), bool)
            for group in related:
                offered = pa.table({name: columns[name].take(rivals) for name in group})
                is_best, chosen = survivorship.best(offered, numeric, is_best), rows[members.starts[:-1]]
                chosen[sizes > 1] = rivals[survivorship.firsts(is_best)]
                columns.update({name: columns[name].take(chosen) for name in group})

        groups = groups_of(list(columns), self.fields)
        Progress().map(choose, groups) if len(rows) > MIN_PARALLEL_ROWS else list(map(choose, groups))
        listed = pa.ListArray.from_arrays(pa.array(members.starts, pa.int32()), self.ids.take(rows))
        shown = [names.unused(name, columns) if name in LEADING else name for name in columns]
        leading = [members.entities.astype(np.int64), sizes, listed]
        return pa.table([*leading, *columns.values()], [*LEADING, *shown])


def groups_of(columns: Sequence[str], fields: Sequence[Field]) -> list[list[list[str]]]:
    """The columns in groups that come from one member. An address is listed with its place."""
    wholes = compounds(columns)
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


class _Survivorship:
    """Chooses whose values survive in each entity. The members of an entity are adjacent."""

    def __init__(self, sizes: np.ndarray, ranks: np.ndarray | None) -> None:
        self._sizes, self._starts, self._ranks = sizes, sizes.cumsum() - sizes, ranks
        self._owners = np.arange(len(sizes), dtype=np.uint64).repeat(sizes)

    def firsts(self, is_chosen: np.ndarray) -> np.ndarray:
        """The place of each entity's first chosen member."""
        places = np.flatnonzero(is_chosen)
        return places[places.searchsorted(self._starts)]

    def best(self, group: pa.Table, numeric: set[str], is_favoured: np.ndarray) -> np.ndarray:
        """Whether each member has its entity's best values.

        In order of rank, the best are: not blank, newest, a favoured member's, commonest, and longest (so
        least likely to be cut short). A hash breaks the last ties, so that the order of rows plays no part.
        """
        columns, is_best = list(map(cells.contiguous, group.columns)), np.ones(len(group), bool)
        written = list(map(as_text, columns))
        hashes = np.column_stack(list(map(texts.hashes, written)))
        digests = texts.combined(np.zeros(len(group), np.uint64), hashes)
        if (digests == digests[self._starts].repeat(self._sizes)).all():
            return is_best
        support = np.zeros(len(group), np.int64)
        for at, (name, column) in enumerate(zip(group.column_names, columns, strict=True)):
            _, firsts, values, counts = np.unique(
                texts.combined(self._owners, hashes[:, [at]]), True, True, True
            )
            support += np.where(_is_blank(column.take(firsts), name in numeric), 0, counts)[values]
        lengths = sum(pc.utf8_length(text).fill_null(-1).to_numpy() + 1 for text in written)
        for merit in (support > 0, self._ranks, is_favoured, support, lengths, digests):
            if merit is not None:
                is_best &= merit == np.maximum.reduceat(merit * is_best, self._starts).repeat(self._sizes)
        return is_best
