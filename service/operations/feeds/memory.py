"""What a process holds of a feed, and how it catches up with the database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from zlib import crc32

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve, reserved
from isopleth.algorithms.dedup import estimates, fields
from isopleth.algorithms.dedup.entities import NONE
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.fields import Field, columns_of
from isopleth.algorithms.dedup.letters import MAX_LETTERS
from isopleth.algorithms.dedup.records import ROWS_PER_CHUNK
from isopleth.algorithms.dedup.table import Table
from isopleth.algorithms.tables import slices
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.definition import Feed, afresh
from isopleth.service.operations.feeds.ledger import Ledger
from isopleth.service.operations.feeds.long_text import abridged
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.exclusive import snapshot

BYTES_PER_FEED = 8 << 20
BYTES_PER_VALUE = 120
# What the index keeps for a letter, and what reading a byte of text takes for a while.
BYTES_PER_LETTER, BYTES_PER_READ_BYTE = 8, 10
SPARE_ROWS = 10_000


@dataclass(frozen=True)
class Backlog:
    """What brings a memory up to `feed`. It is read first, so that no snapshot stays open while indexing."""

    feed: Feed
    changed: feed_rows.Changed
    decisions: dict[tuple[str, str], bool]
    estimates: Estimates | None = None

    @classmethod
    def whole(cls, connection: Connection, feed: Feed, columns: Sequence[str]) -> "Backlog":
        """For a memory that starts from nothing, and compares these columns."""
        return cls(feed, _since(connection, feed, 0, columns), feed_rows.decisions(connection, feed.id))

    def inferred(self, wanted: Sequence[Field], *arriving: pa.Table) -> list[Field]:
        """The fields with the kinds that its records suggest, together with those that are `arriving`."""
        records = pa.concat_tables([*self.changed.tables, *arriving], promote_options="default")
        with reserved(_indexing_memory(records, wanted)):
            return fields.inferred(wanted, records)


def _since(connection: Connection, feed: Feed, revision: int, columns: Sequence[str]) -> feed_rows.Changed:
    def keep(piece: pa.Table) -> pa.Table:
        # What is held is measured, so asking for each piece stops a backlog that the process has no room for.
        reserve(BYTES_PER_READ_BYTE * slices.size_of(piece))
        return abridged(piece, columns)

    names = list(
        dict.fromkeys([*columns, *filter(None, [feed.settings["source_field"]]), *feed.rules.columns])
    )
    with reserved():
        return feed_rows.since(connection, feed.id, revision, names, keep)


def _text_sizes(records: pa.Table, compared: Sequence[Field]) -> tuple[int, int]:
    """About how many bytes these fields have, and how many of them an index keeps."""
    sizes = [records[name].nbytes for name in set(columns_of(compared)).intersection(records.column_names)]
    return sum(sizes), sum(min(size, MAX_LETTERS * len(records)) for size in sizes)


def _indexing_memory(records: pa.Table, compared: Sequence[Field]) -> float:
    """Two chunks of rows are read at a time."""
    size, letters = _text_sizes(records, compared)
    read = size * min(2 * ROWS_PER_CHUNK / max(len(records), 1), 1)
    return BYTES_PER_LETTER * letters + BYTES_PER_READ_BYTE * read


class Memory:
    def __init__(self) -> None:
        # False while it is being changed, so that after a failure it is loaded again.
        self.is_sound = False

    def start(self, feed: Feed, compared: Sequence[Field]) -> None:
        self.source_field = feed.settings["source_field"]
        self.table = Table(compared, self.source_field, feed.settings["threshold"], feed.rules)
        # True while the feed has no stored estimates, and each process has made its own.
        self.is_provisional = False
        self.ledger = Ledger()
        self._letters = 0
        self.decisions: dict[tuple[str, str], bool] = {}
        self.revision = self.stamp = self.learned_at = self.decided_at = 0

    def empty(self, feed: Feed) -> None:
        """For a feed that has no records left. Those that were deleted keep their spellings."""
        spellings = self.ledger.spellings
        self.start(feed, [])
        self.ledger.spellings = spellings

    @property
    def columns(self) -> list[str]:
        return columns_of(self.table.records.fields)

    def size(self, feed: Feed) -> int:
        return max(size_of(feed), BYTES_PER_FEED + BYTES_PER_LETTER * self._letters)

    def compares(self, compared: Sequence[Field]) -> bool:
        return set(self.table.records.fields) == set(compared)

    def follows(self, feed: Feed) -> bool:
        """Whether its records were read under the feed's rules and sources."""
        return (self.table.records.keys.rules, self.source_field) == (
            feed.rules,
            feed.settings["source_field"],
        )

    def has_lost_column(self, feed: Feed) -> bool:
        """Whether its estimates name a column that the feed no longer compares."""
        return not set(self.columns) <= set(feed.compared)

    def is_at(self, feed: Feed) -> bool:
        return (self.revision, self.stamp) == (feed.revision, feed.stamp)

    def is_usable(self, feed: Feed) -> bool:
        return self.is_sound and self.is_at(feed) and self.follows(feed) and not self._is_wasteful(feed)

    def precedes(self, connection: Connection, feed: Feed) -> bool:
        """False if it holds a revision that the database has lost, as in a failover."""
        if feed.revision <= self.revision or feed.stamp == self.stamp:
            return feed.revision >= self.revision and feed.stamp == self.stamp
        return feed_rows.stamp_of(connection, feed.id, self.revision) == self.stamp

    def _is_wasteful(self, feed: Feed) -> bool:
        return len(self.ledger.ids) > 2 * feed.records + SPARE_ROWS

    def prepare(self, connection: Connection, feed: Feed) -> Backlog:
        """Forgets what cannot be built on, and reads what it lacks. It is unsound until `catch_up`."""
        was_sound, self.is_sound = self.is_sound, False
        if not (
            was_sound
            and (feed.learned_at or not self.learned_at)
            and self.follows(feed)
            and not self._is_wasteful(feed)
            and self.precedes(connection, feed)
        ):
            self.start(feed, [])
        if feed.learned_at == self.learned_at:
            return self.backlog(connection, feed)
        if not (learned := stored_estimates(connection, feed)):
            self.start(feed, [])
            return Backlog.whole(connection, feed, feed.compared)
        if not self.compares(learned.fields):
            self.start(feed, learned.fields)
        return self.backlog(connection, feed, learned)

    def catch_up(self, backlog: Backlog) -> None:
        """No caller can stop this, since the next would need it too."""
        feed, progress = backlog.feed, Progress()
        if backlog.estimates:
            self.table.adopt(backlog.estimates)
            self.is_provisional = False
        if feed.learned_at != self.learned_at and not backlog.estimates:
            self.start(feed, backlog.inferred(feed.fields))
            self.replay(backlog, progress)
            self.table.estimate(progress)
            self.is_provisional = True
        else:
            self.replay(backlog, progress)
        self.table.fixed_threshold, self.learned_at = feed.settings["threshold"], feed.learned_at
        self.is_sound = True

    def backlog(self, connection: Connection, feed: Feed, learned: Estimates | None = None) -> Backlog:
        """`connection` must see just that revision: by a snapshot, or under the feed's lock."""
        changed = _since(connection, feed, self.revision, self.columns)
        is_decided = feed.decided_at != self.decided_at
        decisions = feed_rows.decisions(connection, feed.id) if is_decided else self.decisions
        return Backlog(feed, changed, decisions, learned)

    def replay(self, backlog: Backlog, progress: Progress) -> None:
        feed, changed, entries = backlog.feed, backlog.changed, backlog.changed.entries
        self.ledger.note_spellings(entries.ids)
        self.remove(list(compress(entries.ids, (entity == NONE for entity in entries.entities))))
        if changed.written:
            self.put(changed.written, pa.concat_tables(changed.tables), progress)
        self.ledger.note(entries.where(entries.entities))
        self.decisions, self.decided_at = backlog.decisions, feed.decided_at
        self.revision, self.stamp = feed.revision, feed.stamp

    def put(self, ids: Sequence[str], records: pa.Table, progress: Progress) -> np.ndarray:
        """The records are `abridged`."""
        self._unindex(self.ledger.enter(ids))
        ranks = np.fromiter(map(crc32, map(str.encode, ids)), np.uint32, len(ids))
        self._letters += _text_sizes(records, compared := self.table.records.fields)[1]
        with reserved(_indexing_memory(records, compared)):
            return self.table.records.add(records, progress, ranks)

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            self._unindex(self.ledger.strike(ids))

    def _unindex(self, rows: np.ndarray) -> None:
        if len(rows):
            self.table.records.remove(rows)


def stored_estimates(connection: Connection, feed: Feed) -> Estimates | None:
    return estimates.restore(blobs.get(connection, feed.id, "weights")) if feed.learned_at else None


def size_of(feed: Feed) -> int:
    """If its values are short. Only a loaded feed knows better."""
    return BYTES_PER_FEED + BYTES_PER_VALUE * feed.records * (len(feed.compared) + 2)


@contextmanager
def held(caller: Caller, feed: Feed) -> Iterator[Memory]:
    """The feed as of `feed.revision` or later, for this thread alone."""
    cache, key = caller.service.cache, ("feed", feed.id)
    with caller.service.turns.take(caller.progress, *key):
        memory = cache.peek(key) or Memory()
        try:
            if not memory.is_usable(feed):
                with reserved(0 if memory.is_sound else size_of(feed)):
                    feed = _refresh(caller, feed.id, memory)
            cache.put(key, memory, memory.size(feed))
            yield memory
        finally:
            if not memory.is_sound:
                cache.drop(key)


def _refresh(caller: Caller, feed_id: str, memory: Memory) -> Feed:
    with snapshot(caller.database) as connection:
        feed = afresh(connection, feed_id)
        backlog = None if memory.is_usable(feed) else memory.prepare(connection, feed)
    if backlog:
        memory.catch_up(backlog)
    return feed
