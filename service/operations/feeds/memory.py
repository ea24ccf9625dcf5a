"""What a process holds of a feed, and how it catches up with the database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.dedup import estimates
from isopleth.algorithms.dedup.entities import NONE
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.fields import Field, columns_of
from isopleth.algorithms.dedup.table import Table
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.backlog import (
    BYTES_PER_LETTER,
    Backlog,
    indexing_memory,
    read_into,
    text_sizes,
)
from isopleth.service.operations.feeds.definition import Feed, reloaded
from isopleth.service.operations.feeds.ledger import Ledger
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.exclusive import snapshot

BYTES_PER_FEED = 8 << 20
BYTES_PER_VALUE = 120
SPARE_ROWS = 10_000  # rows of deleted and replaced records that any feed may hold before it is loaded again


class FeedMemory:
    """One process's index of a feed, with its ledger and decisions, as of one revision."""

    def __init__(self) -> None:
        # False while it is being changed, so that after a failure it is loaded again.
        self.is_consistent = False

    def start(self, feed: Feed, compared: Sequence[Field], month_first: tuple[str, ...] = ()) -> None:
        self.source_field = feed.settings["source_field"]
        self.table = Table(compared, self.source_field, feed.settings["threshold"], feed.rules, month_first)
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

    def compares(self, compared: Sequence[Field], month_first: tuple[str, ...]) -> bool:
        """Whether its records were read in this way."""
        records = self.table.records
        return set(records.fields) == set(compared) and records.month_first == month_first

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
        return self.is_consistent and self.is_at(feed) and self.follows(feed) and not self._is_wasteful(feed)

    def precedes(self, connection: Connection, feed: Feed) -> bool:
        """False if it holds a revision that the database has lost, as in a failover."""
        if feed.revision <= self.revision or feed.stamp == self.stamp:
            return feed.revision >= self.revision and feed.stamp == self.stamp
        return feed_rows.stamp_of(connection, feed.id, self.revision) == self.stamp

    def _is_wasteful(self, feed: Feed) -> bool:
        return len(self.ledger.ids) > 2 * feed.records + SPARE_ROWS

    def prepare(self, connection: Connection, feed: Feed) -> Backlog:
        """Forgets what cannot be built on, and reads what it lacks. Call `catch_up` next."""
        was_consistent, self.is_consistent = self.is_consistent, False
        if not (
            was_consistent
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
        if not self.compares(learned.fields, learned.month_first):
            self.start(feed, learned.fields, learned.month_first)
            self.table.records.lay_out(learned.layout, Progress())
        return self.backlog(connection, feed, learned)

    def catch_up(self, backlog: Backlog) -> None:
        """Applies what `prepare` read. It goes on if the caller gives up, since the next needs it too."""
        feed, progress = backlog.feed, Progress()
        if backlog.estimates:
            self.table.adopt(backlog.estimates)
            self.is_provisional = False
        if feed.learned_at != self.learned_at and not backlog.estimates:
            self.start(feed, *backlog.inferred(feed))
            self.replay(backlog, progress)
            self.table.estimate(progress)
            self.is_provisional = True
        else:
            self.replay(backlog, progress)
        self.table.fixed_threshold, self.learned_at = feed.settings["threshold"], feed.learned_at
        self.is_consistent = True

    def backlog(self, connection: Connection, feed: Feed, learned: Estimates | None = None) -> Backlog:
        """`connection` must see just that revision: by a snapshot, or under the feed's lock.

        The memory takes in the records as they are read, so `replay` must come next.
        """
        changed = read_into(self.table.records, connection, feed, self.revision)
        is_decided = feed.decided_at != self.decided_at
        decisions = feed_rows.decisions(connection, feed.id) if is_decided else self.decisions
        return Backlog(feed, changed, decisions, learned)

    def replay(self, backlog: Backlog, progress: Progress) -> None:
        feed, changed, places = backlog.feed, backlog.changed, backlog.changed.places
        self.ledger.note_spellings(places.ids)
        self.remove(places.ids.filter(places.entities == NONE).to_pylist())
        if len(changed.written):
            self.put(changed.written, pa.concat_tables(changed.tables), progress, changed.parsed_letters)
        self.ledger.place(places)
        self.decisions, self.decided_at = backlog.decisions, feed.decided_at
        self.revision, self.stamp = feed.revision, feed.stamp

    def put(
        self,
        ids: Sequence[str] | pa.Array,
        table: pa.Table,
        progress: Progress,
        parsed_letters: int | None = None,
    ) -> np.ndarray:
        """The table is `abridged`. With `parsed_letters`, its records only need indexing."""
        records, first = self.table.records, len(self.ledger.ids)
        self._unindex(self.ledger.enter(ids))
        ranks = self.ledger.ids.checksums(first)
        if parsed_letters is None:
            self._letters += text_sizes(table, records.fields)[1]
            with reserved(indexing_memory(table, records.fields)):
                return records.add(table, progress, ranks)
        self._letters += parsed_letters
        with reserved(BYTES_PER_LETTER * parsed_letters):
            return records.admit(records.sources.codes(table, to_keep=True), progress, ranks)

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            self._unindex(self.ledger.remove(ids))

    def _unindex(self, rows: np.ndarray) -> None:
        if len(rows):
            self.table.records.remove(rows)


def stored_estimates(connection: Connection, feed: Feed) -> Estimates | None:
    return estimates.restore(blobs.get(connection, feed.id, "weights")) if feed.learned_at else None


def size_of(feed: Feed) -> int:
    """Its bytes in memory, assuming short values. `FeedMemory.size` knows better once it is loaded."""
    return BYTES_PER_FEED + BYTES_PER_VALUE * feed.records * (len(feed.compared) + 2)


@contextmanager
def held(caller: Caller, feed: Feed) -> Iterator[FeedMemory]:
    """The feed as of `feed.revision` or later, for this thread alone."""
    cache, key = caller.service.cache, ("feed", feed.id)
    with caller.service.turns.take(caller.progress, *key):
        memory = cache.peek(key) or FeedMemory()
        try:
            if not memory.is_usable(feed):
                with reserved(0 if memory.is_consistent else size_of(feed)):
                    feed = _refresh(caller, feed.id, memory)
            cache.put(key, memory, memory.size(feed))
            yield memory
        finally:
            if not memory.is_consistent:
                cache.drop(key)


def _refresh(caller: Caller, feed_id: str, memory: FeedMemory) -> Feed:
    with snapshot(caller.database) as connection:
        feed = reloaded(connection, feed_id)
        backlog = None if memory.is_usable(feed) else memory.prepare(connection, feed)
    if backlog:
        memory.catch_up(backlog)
    return feed
