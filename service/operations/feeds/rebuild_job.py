"""The job that learns a feed again, while writes go on."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup.entities import NONE, Entities
from isopleth.algorithms.dedup.values import with_room
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.backlog import Backlog
from isopleth.service.operations.feeds.definition import reloaded
from isopleth.service.operations.feeds.edit import LARGE_FEED
from isopleth.service.operations.feeds.memory import FeedMemory
from isopleth.service.operations.feeds.revision import Assignment, revising
from isopleth.service.store.exclusive import snapshot

CATCH_UPS = 3  # before the lock is taken, so that little is left to do under it


class Rebuilt:
    """The new grouping of a feed's rows, kept abreast of later writes."""

    def __init__(self, memory: FeedMemory, progress: Progress) -> None:
        self.memory = memory
        memory.table.decisions = memory.ledger.decided(memory.decisions)
        self.groups, self.probabilities = Entities(), np.zeros(1)
        self.doubts: dict[int, tuple[int, float]] = {}
        self._last_group = 0
        self._take(Assignment.of(memory.table.learn(progress)))

    def _take(self, assignment: Assignment) -> None:
        self.groups.assign(assignment.rows, self._last_group + 1 + assignment.groups.astype(np.int64))
        self._last_group += len(assignment.rows)
        self.probabilities = with_room(self.probabilities, len(self.memory.ledger.ids))
        self.probabilities[assignment.rows] = assignment.probabilities
        for row in assignment.rows.tolist() if self.doubts else ():
            self.doubts.pop(row, None)
        self.doubts |= assignment.doubts

    def catch_up(self, backlog: Backlog, progress: Progress) -> None:
        memory, table, feed = self.memory, self.memory.table, backlog.feed
        if memory.is_at(feed):
            return
        before, decisions = table.records.rows(), memory.decisions
        memory.replay(backlog, progress)
        now = table.records.rows()
        gone = np.setdiff1d(before, now, assume_unique=True)
        left = self.groups.of(gone)
        self.groups.assign(gone, np.full(len(gone), NONE))
        decided = [each for pair, _ in decisions.items() ^ memory.decisions.items() for each in pair]
        changed = [now[now > before.max(initial=-1)], self.groups.members(left), memory.ledger.rows(decided)]
        if table.fixed_threshold != feed.settings["threshold"]:
            table.fixed_threshold, changed = feed.settings["threshold"], [now]
        table.decisions = memory.ledger.decided(memory.decisions)
        if decided and len(now):
            table.teach(progress)
            # A larger feed's decisions have queued another rebuild.
            changed = [now] if len(now) <= LARGE_FEED else changed
        self._take(Assignment.of(table.regroup(np.concatenate(changed), self.groups, progress)))

    def assignment(self) -> Assignment:
        rows = self.memory.table.records.rows()
        return Assignment(rows, self.groups.of(rows), self.probabilities[rows], self.doubts)


def rebuild(caller: Caller, feed_id: str, progress: Progress) -> Callable[[Connection], None]:
    """It stores its own result, which may take many transactions. Doing so twice changes nothing."""
    while not _try_rebuild(caller, feed_id, progress):
        pass
    return lambda _: None


def _try_rebuild(caller: Caller, feed_id: str, progress: Progress) -> bool:
    """False if the database has lost writes that were read, or the feed a column or its rules."""
    memory = FeedMemory()
    with snapshot(caller.database) as connection:
        start = reloaded(connection, feed_id)
        if not (start.records and start.compared):
            return True
        backlog = Backlog.whole(connection, start, start.compared)
    memory.start(start, *backlog.inferred(start))
    memory.replay(backlog, progress.between(0, 0.3))
    del backlog
    rebuilt = Rebuilt(memory, progress.between(0.3, 0.95))
    ending = progress.between(0.95, 0.99)
    for _ in range(CATCH_UPS):
        with snapshot(caller.database) as connection:
            if not (
                memory.precedes(connection, feed := reloaded(connection, feed_id)) and memory.follows(feed)
            ):
                return False
            backlog = memory.backlog(connection, feed)
        rebuilt.catch_up(backlog, ending)
    with revising(caller, feed_id) as revision:
        stored, feed = revision.stored, revision.feed
        if not (memory.precedes(revision.connection, stored) and memory.follows(stored)):
            return False
        if stored.learned_from > start.revision:
            return True  # it has meanwhile learned from more
        rebuilt.catch_up(memory.backlog(revision.connection, stored), ending)
        revision.keep_estimates(memory.table.estimates)
        revision.settle(memory.ledger, rebuilt.assignment(), {})
        feed.learned_from = start.revision
        feed.unlearned = stored.unlearned - (
            start.unlearned if stored.learned_from == start.learned_from else 0
        )
        with revision.committing(ending):
            return set(start.compared) <= set(stored.compared)
