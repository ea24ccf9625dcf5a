"""What a process reads from the database to bring its memory of a feed up to date."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa
from sqlalchemy import Connection

from isopleth.algorithms.core.machine import usable_cores
from isopleth.algorithms.core.pipeline import pipelined
from isopleth.algorithms.core.reservations import reserve, reserved
from isopleth.algorithms.dedup import fields
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.fields import Field, columns_of
from isopleth.algorithms.dedup.letters import MAX_LETTERS
from isopleth.algorithms.dedup.records import ROWS_PER_CHUNK, Parsed, Records
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.long_text import abridged
from isopleth.service.store import feed_rows, feed_scan
from isopleth.service.store.feed_scan import NO_IDS, Piece, Places

T = TypeVar("T")
# What the index keeps for a letter, and what reading a byte of text takes for a while.
BYTES_PER_LETTER, BYTES_PER_READ_BYTE = 8, 10


@dataclass(frozen=True)
class BacklogRecords:
    """The records that changed after some revision, and the content of those that were written."""

    places: Places
    written: pa.Array
    tables: list[pa.Table]
    # If given, the records and so many letters are in a memory already, and the tables hold only sources.
    parsed_letters: int | None


@dataclass(frozen=True)
class Backlog:
    """What brings a memory up to `feed`. It is read first, so that no snapshot stays open while indexing."""

    feed: Feed
    changed: BacklogRecords
    decisions: dict[tuple[str, str], bool]
    estimates: Estimates | None = None

    @classmethod
    def whole(cls, connection: Connection, feed: Feed, columns: Sequence[str]) -> "Backlog":
        """For a memory that starts from nothing, and compares these columns."""
        reader = _Reader(connection, feed, 0, columns)
        changed = reader.changed(list(reader.each(lambda table: table)), None)
        return cls(feed, changed, feed_rows.decisions(connection, feed.id))

    def inferred(self, feed: Feed, *arriving: pa.Table) -> tuple[list[Field], tuple[str, ...]]:
        """The feed's fields with kinds, and its `month_first_columns`, from these and `arriving` records."""
        records = pa.concat_tables([*self.changed.tables, *arriving], promote_options="default")
        with reserved(indexing_memory(records, wanted := feed.fields)):
            month_first = fields.month_first_columns(feed.rules.columns, wanted, records)
            return fields.inferred(wanted, records), month_first


class _Reader:
    def __init__(self, connection: Connection, feed: Feed, revision: int, compared: Sequence[str]) -> None:
        self._pieces = feed_scan.since(connection, feed.id, revision, feed.revision, feed.records)
        self._compared, self.sources = compared, list(filter(None, [feed.settings["source_field"]]))
        self._names = list(dict.fromkeys([*compared, *self.sources, *feed.rules.columns]))
        self._indexed = {*compared, *feed.rules.columns}
        self._places: list[Places] = []
        self._written = [NO_IDS]

    def each(self, work: Callable[[pa.Table], T]) -> Iterator[T]:
        """What `work` makes of each piece of the written records. It runs while the next are fetched."""

        def read(piece: Piece) -> T:
            table = feed_rows.as_table(piece.contents, len(piece.written), self._names)
            return work(abridged(table, self._indexed))

        with reserved():
            # One more, since this thread often waits for the database.
            yield from pipelined(read, self._with_contents(), usable_cores() + 1)

    def _with_contents(self) -> Iterator[Piece]:
        for piece in self._pieces:
            self._places.append(piece.places)
            self._written.append(piece.written)
            if len(piece.written):
                size, values = len(piece.contents), len(piece.written) * len(self._compared)
                # What is held is measured, so this stops a backlog that the process has no room for.
                reserve(BYTES_PER_READ_BYTE * size + BYTES_PER_LETTER * min(size, MAX_LETTERS * values))
                yield piece

    def changed(self, tables: list[pa.Table], parsed_letters: int | None) -> BacklogRecords:
        return BacklogRecords(
            Places.joined(self._places), pa.concat_arrays(self._written), tables, parsed_letters
        )


def read_into(records: Records, connection: Connection, feed: Feed, revision: int) -> BacklogRecords:
    """Appends the records that were written after that revision, and leaves them to be indexed."""
    reader = _Reader(connection, feed, revision, columns_of(records.fields))

    def parse(table: pa.Table) -> tuple[Parsed, pa.Table, int]:
        # Arrow loses the length of tables with no columns.
        sources = table.select(reader.sources) if reader.sources else pa.table({"": pa.nulls(len(table))})
        return records.parse(table), sources, text_sizes(table, records.fields)[1]

    tables, letters = [], 0
    with ThreadPoolExecutor(1) as beside:
        if not revision and feed.records > ROWS_PER_CHUNK:
            # Claiming the index's memory takes as long as filling it, and needs no record.
            beside.submit(records.index.reserve, feed.records)
        for parsed, sources, more in reader.each(parse):
            records.append(parsed, feed.records)
            tables.append(sources)
            letters += more
    return reader.changed(tables, letters)


def text_sizes(records: pa.Table, compared: Sequence[Field]) -> tuple[int, int]:
    """About how many bytes these fields have, and how many of them an index keeps."""
    sizes = [records[name].nbytes for name in set(columns_of(compared)).intersection(records.column_names)]
    return sum(sizes), sum(min(size, MAX_LETTERS * len(records)) for size in sizes)


def indexing_memory(records: pa.Table, compared: Sequence[Field]) -> float:
    """A few chunks of rows are read at a time."""
    size, letters = text_sizes(records, compared)
    read = size * min(4 * ROWS_PER_CHUNK / max(len(records), 1), 1)
    return BYTES_PER_LETTER * letters + BYTES_PER_READ_BYTE * read
