"""One write to a feed: its records' new standing, the entries in its log, and its counters."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass

import numpy as np
import orjson
from sqlalchemy import Connection, bindparam, update

from isopleth.algorithms.dedup.entities import NONE, name_groups
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.algorithms.dedup.weights import Weights
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.finding import Feed, afresh
from isopleth.service.operations.feeds.memory import Entry, Ledger, Memory, held
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.codec import Encoded
from isopleth.service.store.database import lock
from isopleth.service.store.relations.feeds import feeds

SAVE = update(feeds).where(feeds.c.id == bindparam("feed_id"))
WORTH_WRITING = 0.02  # a change in a stored probability


@dataclass(frozen=True)
class Standing:
    """Where some rows, which are whole entities, now belong."""

    rows: np.ndarray
    groups: np.ndarray
    probabilities: np.ndarray
    doubts: dict[int, tuple[int, float]]

    @classmethod
    def of(cls, grouping: Grouping) -> "Standing":
        doubts: dict[int, tuple[int, float]] = {}
        for a, b, probability in zip(*(part.tolist() for part in grouping.doubts()), strict=True):
            first, second = (b, a) if a in doubts else (a, b)
            doubts.setdefault(first, (second, round(probability, 3)))
        return cls(grouping.rows, grouping.groups, grouping.probabilities.round(4), doubts)

    def pieces(self, size: int) -> Iterator["Standing"]:
        """Of whole entities, and about `size` rows each."""
        order = np.argsort(self.groups, kind="stable")
        groups = self.groups[order]
        for piece in np.split(order, np.unique(groups.searchsorted(groups[::size]))[1:]):
            rows = self.rows[piece := np.sort(piece)]
            doubts = {row: self.doubts[row] for row in self.doubts.keys() & rows.tolist()}
            yield Standing(rows, self.groups[piece], self.probabilities[piece], doubts)


class Revision:
    """Made under the feed's lock. `feed` is as it will be once this commits."""

    def __init__(self, connection: Connection, feed: Feed) -> None:
        self.connection, self.feed = connection, feed
        feed.revision += 1

    def save(self) -> None:
        changed = {
            name: value for name, value in asdict(self.feed).items() if name not in ("id", "team", "name")
        }
        self.connection.execute(SAVE, {**changed, "feed_id": self.feed.id})

    def keep_weights(self, fields: Sequence[str], weights: Weights) -> None:
        blobs.remove(self.connection, self.feed.id, "weights")
        blobs.put(
            self.connection,
            self.feed.id,
            "weights",
            Encoded({"fields": sorted(fields), "weights": weights.state()}),
        )
        self.feed.learned_at, self.feed.unlearned = self.feed.revision, 0

    def bury(self, record_id: str, version: str | None) -> None:
        """Leaves of a record only its id and its version, by which late messages are known."""
        feed = self.feed
        content = orjson.dumps({feed.settings["version_field"]: version}) if version else None
        tombstone = (feed.revision, NONE, 0.0, None, None, feed.id, record_id, feed.revision, content)
        feed_rows.write(self.connection, feed_rows.PUT_RECORD, [tombstone])

    def log_deletion(self, record_id: str, entity: int, was_alone: bool) -> None:
        self._log([("deleted", record_id, None, entity)])
        self.feed.records, self.feed.entities = self.feed.records - 1, self.feed.entities - was_alone

    def settle(self, ledger: Ledger, standing: Standing, contents: Mapping[int, bytes]) -> list[Entry]:
        """Stores what differs from the ledger, and the new contents by row. Returns the entries to note."""
        feed, rows = self.feed, standing.rows
        before = ledger.entities.of(rows)
        naming = name_groups(standing.groups, before, feed.last_entity)
        differs = (before != naming.entities) | (
            abs(ledger.probabilities[rows] - standing.probabilities) > WORTH_WRITING
        )
        differs |= np.isin(rows, [*contents, *standing.doubts])
        if len(rows) < len(ledger.doubts):
            differs |= np.array([ledger.ids[row] in ledger.doubts for row in rows.tolist()], bool)
        else:
            differs |= np.isin(rows, ledger.rows(list(ledger.doubts)))
        columns = (part[differs].tolist() for part in (rows, before, naming.entities, standing.probabilities))
        puts, moves, changes, founded = [], [], [], set()
        for row, previous, entity, probability in zip(*columns, strict=True):
            record_id, (other, doubt) = ledger.ids[row], standing.doubts.get(row, (None, None))
            stored = (
                feed.revision,
                entity,
                probability,
                None if other is None else ledger.ids[other],
                doubt,
                feed.id,
                record_id,
            )
            if row in contents:
                puts.append((*stored, feed.revision, contents[row]))
            else:
                moves.append(stored)
            if previous == NONE:
                is_first = entity > feed.last_entity and entity not in founded
                changes.append(("created" if is_first else "joined", record_id, entity, None))
            elif previous != entity:
                changes.append(
                    ("merged" if previous in naming.successors else "split", record_id, entity, previous)
                )
            founded.add(entity)
        feed_rows.write(self.connection, feed_rows.PUT_RECORD, puts)
        feed_rows.write(self.connection, feed_rows.MOVE_RECORD, moves)
        feed_rows.write(
            self.connection, feed_rows.ADD_SUCCESSOR, [(feed.id, *pair) for pair in naming.successors.items()]
        )
        self._log(changes)
        feed.records += int(np.count_nonzero(before == NONE))
        feed.entities += naming.last_id - feed.last_entity - len(naming.successors)
        feed.last_entity = naming.last_id
        return [(stored[6], *stored[1:5]) for stored in (*puts, *moves)]

    def _log(self, changes: Sequence[tuple[str, str, int | None, int | None]]) -> None:
        feed = self.feed
        entries = [
            (feed.id, sequence, *change) for sequence, change in enumerate(changes, feed.last_change + 1)
        ]
        feed_rows.write(self.connection, feed_rows.ADD_CHANGE, entries)
        feed.last_change += len(changes)


def locked(connection: Connection, feed_id: str) -> Feed:
    lock(connection, "feed", feed_id)
    return afresh(connection, feed_id)


@contextmanager
def writing(caller: Caller, feed: Feed) -> Iterator[tuple[Connection, Feed, Memory]]:
    """A transaction under the feed's lock, and its memory. Mark that unsound before changing it."""
    with held(caller, feed) as memory:
        with caller.database.write() as connection, feed_rows.overwriting(connection):
            feed = locked(connection, feed.id)
            memory.catch_up(connection, feed)
            yield connection, feed, memory
        memory.is_sound = True
