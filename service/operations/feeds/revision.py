"""One write to a feed: its records' new entities, the entries in its log, and its counters."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress

import numpy as np
import orjson
from sqlalchemy import Connection, bindparam, update

from isopleth.algorithms.dedup.entities import NONE, name_groups
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.algorithms.dedup.weights import Weights
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.definition import Feed, afresh
from isopleth.service.operations.feeds.memory import Entries, Ledger, Memory, held
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.codec import Encoded
from isopleth.service.store.database import lock
from isopleth.service.store.relations.feeds import feed_changes, feed_records, feed_successors, feeds

SAVE = update(feeds).where(feeds.c.id == bindparam("feed_id"))
WORTH_WRITING = 0.02  # a change in a stored probability


@dataclass(frozen=True)
class Assignment:
    """The group and the probability of some rows, which make up whole entities."""

    rows: np.ndarray
    groups: np.ndarray
    probabilities: np.ndarray
    doubts: dict[int, tuple[int, float]]

    @classmethod
    def of(cls, grouping: Grouping) -> "Assignment":
        doubts: dict[int, tuple[int, float]] = {}
        for a, b, probability in zip(*(part.tolist() for part in grouping.doubts()), strict=True):
            first, second = (b, a) if a in doubts else (a, b)
            doubts.setdefault(first, (second, round(probability, 3)))
        return cls(grouping.rows, grouping.groups, grouping.probabilities.round(4), doubts)

    def pieces(self, size: int) -> Iterator["Assignment"]:
        """Of whole entities, and about `size` rows each."""
        order = np.argsort(self.groups, kind="stable")
        groups = self.groups[order]
        for piece in np.split(order, np.unique(groups.searchsorted(groups[::size]))[1:]):
            rows = self.rows[piece := np.sort(piece)]
            doubts = {row: self.doubts[row] for row in self.doubts.keys() & rows.tolist()}
            yield Assignment(rows, self.groups[piece], self.probabilities[piece], doubts)


class Revision:
    """Made under the feed's lock. `feed` is as it will be once this commits."""

    def __init__(self, connection: Connection, feed: Feed) -> None:
        self.connection, self.feed = connection, feed
        feed.revision += 1

    def save(self) -> None:
        changed = {
            name: value for name, value in vars(self.feed).items() if name not in ("id", "team", "name")
        }
        self.connection.execute(SAVE, {**changed, "feed_id": self.feed.id})

    def keep_weights(self, fields: Sequence[str], weights: Weights) -> None:
        blobs.remove(self.connection, self.feed.id, "weights")
        state = {"fields": sorted(fields), "weights": weights.state()}
        blobs.put(self.connection, self.feed.id, "weights", Encoded(state))
        self.feed.learned_at, self.feed.unlearned = self.feed.revision, 0

    def tombstone(self, record_id: str, version: str | None) -> None:
        """Keeps only the record's id and version, so that an older write that comes late is ignored."""
        feed = self.feed
        content = orjson.dumps({feed.settings["version_field"]: version}) if version else None
        self._put(Entries([record_id], [NONE], [0.0], [None], [None]), [content])

    def log_deletion(self, record_id: str, entity: int, was_alone: bool) -> None:
        self._log(["deleted"], [record_id], [None], [entity])
        self.feed.records, self.feed.entities = self.feed.records - 1, self.feed.entities - was_alone

    def settle(self, ledger: Ledger, assignment: Assignment, contents: Mapping[int, bytes]) -> Entries:
        """Stores what differs from the ledger, and the new contents by row. Returns the entries to note."""
        feed, rows = self.feed, assignment.rows
        before = ledger.entities.of(rows)
        naming = name_groups(assignment.groups, before, feed.last_entity)
        differs = (before != naming.entities) | np.isin(rows, [*contents, *assignment.doubts])
        differs |= abs(ledger.probabilities[rows] - assignment.probabilities) > WORTH_WRITING
        differs |= np.array([ledger.ids[row] in ledger.doubts for row in rows.tolist()], bool)
        changed, before, after = rows[differs].tolist(), before[differs], naming.entities[differs]
        doubts = list(map(assignment.doubts.get, changed))
        entries = Entries(
            [ledger.ids[row] for row in changed],
            after.tolist(),
            assignment.probabilities[differs].tolist(),
            [doubt and ledger.ids[doubt[0]] for doubt in doubts],
            [doubt and doubt[1] for doubt in doubts],
        )
        written = list(map(contents.get, changed))
        self._put(entries.where(written), list(filter(None, written)))
        moved = entries.where([content is None for content in written])
        feed_rows.move(self.connection, feed.id, moved.ids, self._assignment(moved))
        retired, successors = list(naming.successors), list(naming.successors.values())
        feed_rows.put(self.connection, feed_successors, feed.id, entity=retired, successor=successors)
        self._log_moves(entries.ids, before, after, retired)
        feed.records += int(np.count_nonzero(before == NONE))
        feed.entities += naming.last_id - feed.last_entity - len(retired)
        feed.last_entity = naming.last_id
        return entries

    def _put(self, entries: Entries, contents: Sequence[bytes | None]) -> None:
        assignment = self._assignment(entries)
        written = {"id": entries.ids, "written_at": assignment["revision"], "content": contents}
        feed_rows.put(self.connection, feed_records, self.feed.id, **written, **assignment)

    def _assignment(self, entries: Entries) -> dict[str, Sequence[object]]:
        return {
            "revision": [self.feed.revision] * len(entries.ids),
            "entity": entries.entities,
            "probability": entries.probabilities,
            "doubt": entries.doubts,
            "doubt_probability": entries.doubt_probabilities,
        }

    def _log_moves(
        self, ids: Sequence[str], before: np.ndarray, after: np.ndarray, retired: Sequence[int]
    ) -> None:
        founds = np.zeros(len(ids), bool)
        founds[np.unique(after, return_index=True)[1]] = True
        founds &= after > self.feed.last_entity
        moves = np.where(np.isin(before, retired), "merged", "split")
        types = np.where(before == NONE, np.where(founds, "created", "joined"), moves)
        moves = before != after
        previous = [entity or None for entity in before[moves].tolist()]
        self._log(types[moves].tolist(), list(compress(ids, moves)), after[moves].tolist(), previous)

    def _log(
        self,
        types: Sequence[str],
        ids: Sequence[str],
        entities: Sequence[int | None],
        previous: Sequence[int | None],
    ) -> None:
        first = self.feed.last_change + 1
        self.feed.last_change += len(ids)
        entries = {"type": types, "id": ids, "entity": entities, "previous": previous}
        feed_rows.put(
            self.connection, feed_changes, self.feed.id, sequence=range(first, first + len(ids)), **entries
        )


def locked(connection: Connection, feed_id: str) -> Feed:
    lock(connection, "feed", feed_id)
    return afresh(connection, feed_id)


@contextmanager
def writing(caller: Caller, feed: Feed) -> Iterator[tuple[Connection, Feed, Memory]]:
    """A transaction under the feed's lock, and its memory. Set `is_sound` to False before changing that."""
    with held(caller, feed) as memory:
        with caller.database.write() as connection, feed_rows.overwriting(connection):
            feed = locked(connection, feed.id)
            memory.catch_up(connection, feed)
            yield connection, feed, memory
        memory.is_sound = True
