"""A table's records and their index. Of equal records only one, their original, is indexed and compared."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.pipeline import pipelined
from isopleth.algorithms.core.progress import SERIAL, Progress, spans
from isopleth.algorithms.dedup import texts
from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.fields import Field
from isopleth.algorithms.dedup.index import InvertedIndex
from isopleth.algorithms.dedup.priors import (
    ALL_GRAMS_RECORDS,
    LAYOUT_SAMPLE,
    MAX_GRAM_RECORDS,
    MAX_JOINED,
    NEIGHBOURS,
)
from isopleth.algorithms.dedup.rules import NO_RULES, RuleKeys, Rules
from isopleth.algorithms.dedup.values import Values, with_room

ROWS_PER_CHUNK = 10_000
USUAL_LETTERS = 12  # of a value, to make room in advance


class IndexLayout(NamedTuple):
    """Which keys the index has beside values and words."""

    gram_stride: int
    joined: tuple[tuple[int, int], ...] = ()


def _gram_stride(records: int) -> int:
    """One gram in so many is a key, or none if 0. It is a power of two that grows as the root of the size."""
    stride = 1
    while records > ALL_GRAMS_RECORDS * stride**2:
        stride *= 2
    return stride if records <= MAX_GRAM_RECORDS else 0


class Parsed(NamedTuple):
    """Records that belong to no table yet."""

    values: Values
    keys: np.ndarray  # of the rules


class Records:
    """Rows count from 0 as records are added, and are not used again. A record with a source is no copy."""

    def __init__(
        self,
        fields: Sequence[Field],
        source_field: str | None,
        rules: Rules = NO_RULES,
        month_first: tuple[str, ...] = (),
    ) -> None:
        """`month_first` comes from `fields.month_first_columns`."""
        self.month_first = month_first
        self.fields = sorted(fields, key=lambda field: field.columns)
        self.sources = texts.Sources(source_field)
        self.values = self._no_values()
        self.keys = RuleKeys(
            rules, [*self.fields, *(Field((name,), month_first=True) for name in month_first)]
        )
        self.layout: IndexLayout | None = None
        self.index = InvertedIndex(self.values, 0, [])
        self.count = 0
        self.changes = 0  # so that what was worked out from the records can tell that it is stale
        self.source_sizes = np.zeros(0, np.int64)
        self.copy_counts = np.zeros(1, np.int32)  # of each original
        self._copies = Entities()  # a copy's "entity" is its original plus one
        self._places = np.zeros(1, np.int32)

    def rows(self) -> np.ndarray:
        return np.sort(np.append(self.index.rows(), np.flatnonzero(self._copies.of_row)).astype(np.int32))

    def originals(self, rows: np.ndarray) -> np.ndarray:
        """Each row's original, which is the row itself unless it is a copy."""
        owners = self._copies.of(rows)
        return np.where(owners == NONE, rows, owners - 1).astype(np.int32)

    def copies(self, originals: np.ndarray) -> np.ndarray:
        return self._copies.members(originals[self.copy_counts[originals] > 0] + 1)

    def in_content_order(self, rows: np.ndarray) -> np.ndarray:
        """Sorted by hash, so that any prefix is a fair sample, whatever the order in which they came."""
        contents = self.values.content_hashes
        rows = rows[np.argsort(contents[rows])]
        is_tied = np.diff(contents[rows]) == 0
        tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied)) if len(rows) else rows
        some = rows[tied]
        rows[tied] = some[
            np.lexsort((self.values.ranks[some], self.values.source_codes[some], contents[some]))
        ]
        return rows

    def places(self, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Where each of `wanted` is among `rows`, or -1, at a cost that does not grow with the table."""
        self._places[rows] = np.arange(1, len(rows) + 1)
        found = self._places[wanted] - 1
        self._places[rows] = 0
        return found

    @contextmanager
    def visiting(self, table: pa.Table) -> Iterator[np.ndarray]:
        """Gives the records temporary rows, outside the index, so that they can be looked up."""
        stored = self.values.size
        try:
            self._read(table, SERIAL)
            yield self._last_rows(self.sources.codes(table, to_keep=False))
        finally:
            self.values.truncate(stored)
            self.keys.truncate(stored)

    def add(self, table: pa.Table, progress: Progress, ranks: np.ndarray | None = None) -> np.ndarray:
        """Among equal records, those of lowest rank come first. By default that is their order."""
        self._read(table, progress.between(0, 0.3))
        return self.admit(self.sources.codes(table, to_keep=True), progress, ranks)

    def parse(self, table: pa.Table) -> Parsed:
        """The slow part of reading records. It changes nothing, so any thread may do it."""
        values, keys = self._no_values(), self.keys.of(table)
        text = texts.folded([texts.column(table, *field.columns) for field in self.fields])
        texts.append(values, text, np.full(len(table), -1, np.int32))
        if self.keys.rules.must_agree:  # records that differ there are no copies
            contents, agreeing = values.content_hashes, keys[:, len(self.keys.rules.match_on) :]
            contents[:] = texts.combined(contents, agreeing) * (contents != 0)
        return Parsed(values, keys)

    def append(self, parsed: Parsed, expected: int) -> None:
        """Gives the records rows, outside the index. Room is made at once for the `expected` rows in all."""
        if (more := expected - self.values.size) > ROWS_PER_CHUNK:
            self.values.reserve(more, USUAL_LETTERS * self.values.width * more)
        self.values.extend(parsed.values)
        self.keys.append(parsed.keys)
        self.copy_counts = with_room(self.copy_counts, self.values.size)
        self._places = with_room(self._places, self.values.size + 1)  # the last stands for row -1

    def admit(self, sources: np.ndarray, progress: Progress, ranks: np.ndarray | None) -> np.ndarray:
        """Indexes the rows that were appended last, which have these codes of `sources`."""
        rows = self._last_rows(sources)
        self.values.ranks[rows] = rows if ranks is None else ranks
        self._count(rows, 1)
        originals = self._set_copies_aside(self.in_content_order(np.append(rows, self._outranked(rows))))
        if self.layout is None:
            self.lay_out(self.best_layout(originals), progress)
        self._enter(originals, progress.between(0.3, 1))
        return rows

    def remove(self, rows: np.ndarray) -> None:
        self._count(rows, -1)
        self.keys.clear(rows)
        owners = self.originals(rows)
        self._note_copies(rows[owners != rows], None)
        if len(orphans := self._unindex(rows[owners == rows])):
            self._enter(self._set_copies_aside(self.in_content_order(orphans)), SERIAL)

    def best_layout(self, ordered: np.ndarray) -> IndexLayout:
        """Joins the most selective pairs of fields whose usual value overfills a list of neighbours."""
        collisions = {}  # how likely two records are to share a field's value
        for field, column in enumerate(self.index.coarse_hashes(ordered[:LAYOUT_SAMPLE]).T):
            counts = np.unique(column[column > 0], return_counts=True)[1]
            collision = (counts * (counts - 1)).sum() / max(counts.sum(), 1) ** 2
            if collision * len(ordered) > NEIGHBOURS:
                collisions[field] = collision / counts.sum()
        best = sorted(combinations(collisions, 2), key=lambda pair: collisions[pair[0]] * collisions[pair[1]])
        return IndexLayout(_gram_stride(len(ordered)), tuple(sorted(best[:MAX_JOINED])))

    def lay_out(self, layout: IndexLayout, progress: Progress) -> None:
        if layout != self.layout:
            rows = self.in_content_order(self.index.rows())
            self.layout, self.index = layout, InvertedIndex(self.values, *layout)
            self._enter(rows, progress)

    def _no_values(self) -> Values:
        return Values([f.kind or "text" for f in self.fields], [f.month_first for f in self.fields])

    def _read(self, table: pa.Table, progress: Progress) -> None:
        chunks, first = spans(len(table), ROWS_PER_CHUNK), self.values.size
        tables = (table.slice(start, stop - start) for start, stop in chunks)
        for parsed in pipelined(self.parse, tables, progress.threads):
            progress.report((self.values.size - first) / len(table))
            self.append(parsed, first + len(table))

    def _last_rows(self, sources: np.ndarray) -> np.ndarray:
        """Those that were appended last get these sources."""
        first = self.values.size - len(sources)
        self.values.source_codes[first:] = sources
        return np.arange(first, self.values.size, dtype=np.int32)

    def _enter(self, ordered: np.ndarray, progress: Progress) -> None:
        def keys(span: tuple[int, int]) -> tuple[Any, ...]:
            return span[0], (rows := ordered[slice(*span)]), *self.index.keys_for(rows)

        self.index.reserve(len(ordered))
        for start, *keyed in pipelined(keys, spans(len(ordered), ROWS_PER_CHUNK), progress.threads):
            progress.report(start / len(ordered))
            self.index.add(*keyed)

    def _unindex(self, originals: np.ndarray) -> np.ndarray:
        """Returns their copies, which are left without an original."""
        self.index.remove(originals)
        orphans = self.copies(originals)
        self._note_copies(orphans, None)
        return orphans

    def _outranked(self, rows: np.ndarray) -> np.ndarray:
        """Takes out, with their copies, the originals that one of these equals and comes before.

        So a record's original does not depend on the order in which the records came.
        """
        if not self.index.size:
            return rows[:0]
        known, ranks = self.index.equal_to(rows), self.values.ranks
        outranked = known[(known >= 0) & (self.values.source_codes[rows] < 0) & (ranks[rows] < ranks[known])]
        return (
            np.append(outranked := np.unique(outranked), self._unindex(outranked))
            if len(outranked)
            else outranked
        )

    def _count(self, rows: np.ndarray, sign: int) -> None:
        sources = self.values.source_codes[rows]
        change = np.bincount(sources[sources >= 0], minlength=len(self.source_sizes))
        self.source_sizes = np.append(self.source_sizes, np.zeros(len(change) - len(self.source_sizes), int))
        self.source_sizes += sign * change
        self.count, self.changes = self.count + sign * len(rows), self.changes + 1

    def _set_copies_aside(self, ordered: np.ndarray) -> np.ndarray:
        """Returns the rows that are equal to no indexed record, and to no earlier one of these."""
        contents = self.values.content_hashes[ordered]
        may_be_copy = (self.values.source_codes[ordered] < 0) & (contents != 0)
        is_first = ~may_be_copy | (np.diff(contents, prepend=np.uint64(0)) != 0)
        owners = ordered[is_first]
        if self.index.size:
            known = self.index.equal_to(owners)
            owners = np.where((known >= 0) & may_be_copy[is_first], known, owners)
        owners = owners[np.cumsum(is_first) - 1]
        self._note_copies(ordered[owners != ordered], owners[owners != ordered])
        return ordered[owners == ordered]

    def _note_copies(self, rows: np.ndarray, originals: np.ndarray | None) -> None:
        """With None, the rows are copies no more."""
        if not len(rows):
            return
        if originals is None:
            np.subtract.at(self.copy_counts, self.originals(rows), 1)
            self._copies.assign(rows, np.full(len(rows), NONE))
        else:
            np.add.at(self.copy_counts, originals, 1)
            self._copies.assign(rows, originals.astype(np.int64) + 1)
