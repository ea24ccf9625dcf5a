"""What a process holds of a feed, and how it catches up with the database."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress, repeat
from threading import Lock
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, select

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.clustering import Decisions
from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.table import Table
from isopleth.algorithms.dedup.values import EDITION, with_room
from isopleth.algorithms.dedup.weights import Weights
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.definition import Feed, afresh
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.relations.feeds import feed_decisions

BYTES_PER_FEED = 8 << 20
BYTES_PER_VALUE = 120
SPARE_ROWS = 10_000


class Entries(NamedTuple):
    """Each record's entity, probability and doubtful merge, in columns."""

    ids: list[str]
    entities: list[int]
    probabilities: list[float]
    doubts: list[str | None]  # the other record of a doubtful merge
    doubt_probabilities: list[float | None]

    def where(self, chosen: Sequence[object]) -> "Entries":
        return self if all(chosen) else Entries._make(list(compress(column, chosen)) for column in self)


class Ledger:
    """Each record's row, entity and probability, as they are stored."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.row_of: dict[str, int] = {}
        self.entities = Entities()
        self.probabilities = np.zeros(1)
        self.doubts: dict[str, tuple[Any, Any]] = {}

    def rows(self, ids: Sequence[str]) -> np.ndarray:
        """Of those that are here."""
        rows = np.fromiter(map(self.row_of.get, ids, repeat(-1)), np.int32, len(ids))
        return rows[rows >= 0]

    def enter(self, ids: Sequence[str]) -> np.ndarray:
        """Gives the records new rows, and returns the old rows of those that had one."""
        known = [each for each in ids if each in self.row_of] if self.row_of else []
        old = self.rows(known)
        self.row_of.update(zip(ids, range(len(self.ids), len(self.ids) + len(ids)), strict=True))
        self.ids += ids
        self.probabilities = with_room(self.probabilities, len(self.ids))
        if known:
            entities = np.concatenate([self.entities.of(old), np.full(len(old), NONE)])
            self.entities.assign(np.concatenate([self.rows(known), old]), entities)
        return old

    def note(self, entries: Entries) -> None:
        rows = self.rows(entries.ids)
        self.entities.assign(rows, np.array(entries.entities, np.int64))
        self.probabilities[rows] = entries.probabilities
        for record_id in entries.ids if self.doubts else ():
            self.doubts.pop(record_id, None)
        doubtful = entries.where(entries.doubts)
        self.doubts.update(
            zip(doubtful.ids, zip(doubtful.doubts, doubtful.doubt_probabilities, strict=True), strict=True)
        )

    def decided(self, decisions: Mapping[tuple[str, str], bool]) -> Decisions:
        def rows(wanted: bool) -> np.ndarray:
            known = ((a, b) for a, b in decisions if a in self.row_of and b in self.row_of)
            return self.rows([each for pair in known if decisions[pair] == wanted for each in pair])

        return Decisions(rows(True).reshape(-1, 2), rows(False).reshape(-1, 2))

    def strike(self, ids: Sequence[str]) -> np.ndarray:
        old = self.rows(ids)
        self.entities.assign(old, np.full(len(old), NONE))
        for record_id in ids:
            self.row_of.pop(record_id, None)
            self.doubts.pop(record_id, None)
        return old


class Memory:
    def __init__(self) -> None:
        self.lock = Lock()
        # False while it is being changed, so that after a failure it is loaded again.
        self.is_sound = False

    def start(self, feed: Feed, fields: Sequence[str], edition: int = EDITION) -> None:
        self.source_field = feed.settings["source_field"]
        self.table = Table(fields, self.source_field, feed.settings["threshold"], edition)
        self.ledger = Ledger()
        self.decisions: dict[tuple[str, str], bool] = {}
        self.revision = self.learned_at = self.decided_at = 0

    def compares(self, fields: Sequence[str], edition: int = EDITION) -> bool:
        return (self.table.fields, self.table.values.edition) == (sorted(fields), edition)

    def catch_up(self, connection: Connection, feed: Feed) -> None:
        if self.is_sound and feed.revision <= self.revision and not self._is_wasteful(feed):
            return
        was_sound, self.is_sound = self.is_sound, False
        if not was_sound or self._is_wasteful(feed) or self.source_field != feed.settings["source_field"]:
            self.start(feed, [])
        if feed.learned_at != self.learned_at:
            learned = blobs.get(connection, feed.id, "weights")
            weights = Weights.restore(learned["weights"])
            if not self.compares(learned["fields"], weights.edition):
                self.start(feed, learned["fields"], weights.edition)
            self.table.adopt(weights)
            self.learned_at = feed.learned_at
        self.table.fixed_threshold = feed.settings["threshold"]
        self.replay(connection, feed, Progress())
        self.is_sound = True

    def _is_wasteful(self, feed: Feed) -> bool:
        return len(self.ledger.ids) > 2 * feed.records + SPARE_ROWS

    def replay(self, connection: Connection, feed: Feed, progress: Progress) -> None:
        """Rows from after `feed.revision` may come too, and are simply read again next time."""
        if self.table.fields:
            *columns, contents = feed_rows.since(connection, feed.id, self.revision)
            changed = Entries(*columns)
            self.remove(
                [each for each, entity in zip(changed.ids, changed.entities, strict=True) if entity == NONE]
            )
            changed, contents = changed.where(changed.entities), list(compress(contents, changed.entities))
            if written := list(compress(changed.ids, contents)):
                names = [*self.table.fields, *filter(None, [self.source_field])]
                self.put(written, feed_rows.as_table(list(filter(None, contents)), names), progress)
            self.ledger.note(changed)
        if feed.decided_at != self.decided_at:
            stored = connection.execute(select(feed_decisions).where(feed_decisions.c.feed == feed.id))
            self.decisions = {(row.a, row.b): row.same for row in stored}
        self.revision, self.decided_at = feed.revision, feed.decided_at

    def put(
        self, ids: Sequence[str], records: pa.Table, progress: Progress, *, to_learn: bool = False
    ) -> np.ndarray:
        self.table.index.remove(self.ledger.enter(ids))
        ranks = np.fromiter(map(crc32, map(str.encode, ids)), np.uint32, len(ids))
        return self.table.add(records, progress, ranks, to_learn=to_learn)

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            self.table.index.remove(self.ledger.strike(ids))


def size_of(feed: Feed) -> int:
    return BYTES_PER_FEED + BYTES_PER_VALUE * feed.records * (len(feed.compared) + 2)


@contextmanager
def held(caller: Caller, feed: Feed) -> Iterator[Memory]:
    """The feed as of `feed.revision` or later, for this thread alone."""
    cache, key = caller.service.cache, ("feed", feed.id)
    memory = cache.get(key, Memory, BYTES_PER_FEED)
    with memory.lock:
        if not memory.is_sound or feed.revision > memory.revision:
            with caller.database.read() as connection:
                memory.catch_up(connection, afresh(connection, feed.id))
        cache.resize(key, size_of(feed))
        yield memory
