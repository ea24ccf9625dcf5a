"""The job that learns a feed again, while writes go on."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.values import with_room
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.definition import Feed, afresh
from isopleth.service.operations.feeds.memory import Memory
from isopleth.service.operations.feeds.revision import Assignment, Revision, locked
from isopleth.service.store import feed_rows

CATCH_UPS = 3  # before the lock is taken, so that little is left to do under it


class Rebuilt:
    """The new grouping of a feed's rows, kept abreast of later writes."""

    def __init__(self, connection: Connection, feed: Feed, progress: Progress) -> None:
        self.memory = memory = Memory()
        memory.start(feed, feed.compared)
        memory.replay(connection, feed, progress.between(0, 0.3))
        memory.table.decisions = memory.ledger.decided(memory.decisions)
        self.groups, self.probabilities = Entities(), np.zeros(1)
        self.doubts: dict[int, tuple[int, float]] = {}
        self._last_group = 0
        self._take(Assignment.of(memory.table.learn(progress.between(0.3, 0.95))))

    def _take(self, assignment: Assignment) -> None:
        self.groups.assign(assignment.rows, self._last_group + 1 + assignment.groups.astype(np.int64))
        self._last_group += len(assignment.rows)
        self.probabilities = with_room(self.probabilities, len(self.memory.ledger.ids))
        self.probabilities[assignment.rows] = assignment.probabilities
        for row in assignment.rows.tolist() if self.doubts else ():
            self.doubts.pop(row, None)
        self.doubts |= assignment.doubts

    def catch_up(self, connection: Connection, feed: Feed) -> None:
        memory, table = self.memory, self.memory.table
        if feed.revision == memory.revision:
            return
        before, decisions = table.index.rows(), memory.decisions
        memory.replay(connection, feed, Progress())
        now = table.index.rows()
        gone = np.setdiff1d(before, now, assume_unique=True)
        left = self.groups.of(gone)
        self.groups.assign(gone, np.full(len(gone), NONE))
        decided = [each for pair, _ in decisions.items() ^ memory.decisions.items() for each in pair]
        changed = [now[now > before.max(initial=-1)], self.groups.members(left), memory.ledger.rows(decided)]
        if table.fixed_threshold != feed.settings["threshold"]:
            table.fixed_threshold, changed = feed.settings["threshold"], [now]
        table.decisions = memory.ledger.decided(memory.decisions)
        self._take(Assignment.of(table.regroup(np.concatenate(changed), self.groups, Progress())))

    def assignment(self) -> Assignment:
        rows = self.memory.table.index.rows()
        return Assignment(rows, self.groups.of(rows), self.probabilities[rows], self.doubts)


def rebuild(caller: Caller, feed_id: str, progress: Progress) -> Callable[[Connection], None]:
    with caller.database.read() as connection:
        start = afresh(connection, feed_id)
        if not start.records:
            return lambda _: None
        rebuilt = Rebuilt(connection, start, progress)
        for _ in range(CATCH_UPS):
            rebuilt.catch_up(connection, afresh(connection, feed_id))

    def store(connection: Connection) -> None:
        feed, table = locked(connection, feed_id), rebuilt.memory.table
        if feed.learned_at != start.learned_at:
            return  # a write has meanwhile learned from more
        rebuilt.catch_up(connection, feed)
        with feed_rows.overwriting(connection):
            revision, written_since = Revision(connection, feed), feed.unlearned - start.unlearned
            revision.keep_weights(table.fields, table.weights)
            revision.settle(rebuilt.memory.ledger, rebuilt.assignment(), {})
            feed.unlearned = written_since
            revision.save()

    return store
