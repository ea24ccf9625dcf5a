"""A call's change to a feed. It is made in this process's memory, and then stored as one revision."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.dedup.priors import MAX_SURVEYED
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.operations import jobs
from isopleth.service.operations.feeds.arrivals import Arrivals
from isopleth.service.operations.feeds.backlog import Backlog
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.memory import FeedMemory, held
from isopleth.service.operations.feeds.revision import Assignment, Revision, revising
from isopleth.service.operations.idempotency import Once
from isopleth.service.store.database import lock

T = TypeVar("T")
# Up to this many records, a feed learns quickly enough to do it within a write.
SMALL_FEED = 2000
# Past this many, not all of its pairs are kept scored, so it takes a large job to regroup them all.
LARGE_FEED = MAX_SURVEYED
# A write that is stopped leaves the feed to be loaded again. Below this share of it, finishing is quicker.
MIN_STOPPABLE_SHARE = 0.1
# What a write takes at its peak, beside the records as they were read.
BYTES_PER_RECORD, BYTES_PER_BYTE = 2500, 3


class Edit:
    """Changes the memory and the revision together. `editing` gives one."""

    def __init__(self, caller: Caller, revision: Revision, memory: FeedMemory) -> None:
        self.caller, self.revision, self.memory = caller, revision, memory
        self.connection, self.feed = revision.connection, revision.feed
        self.progress = caller.progress
        # A rebuild that is only wanted is skipped if one is under way, or if the queue is full.
        self.wants_rebuild = self.needs_rebuild = False
        self._was_taught = False

    def begin(self, records: int, *arriving: pa.Table, learns: bool = False) -> None:
        """Call it before changing the memory or the revision, with the number of records that change.

        A feed that `learns` infers its kinds again, from its own records and those that are `arriving`.
        """
        memory, stored = self.memory, self.revision.stored
        self.caller.progress.report(0)
        if not learns and records < max(MIN_STOPPABLE_SHARE * stored.records, 1):
            self.progress = Progress(threads=self.progress.threads)
        memory.is_consistent = False
        if learns:
            whole = Backlog.whole(
                self.connection, replace(stored, settings=self.feed.settings), self.feed.compared
            )
            inferred = whole.inferred(self.feed, *arriving)
            if not (memory.compares(*inferred) and memory.follows(self.feed)):
                memory.start(self.feed, *inferred)
                memory.replay(whole, self.progress)

    def regroup(self, changed: np.ndarray | None, contents: Mapping[int, bytes]) -> None:
        """Around the changed rows or, with None, everywhere after learning again."""
        table, ledger = self.memory.table, self.memory.ledger
        table.decisions = ledger.decided(self.memory.decisions)
        if changed is None:
            grouping = table.learn(self.progress)
            self.revision.keep_estimates(table.estimates)
            self.memory.is_provisional = False
        else:
            grouping = table.regroup(changed, ledger.entities, self.progress)
        ledger.note(self.revision.settle(ledger, Assignment.of(grouping), contents))

    def teach(self, decided: np.ndarray) -> None:
        """After the decisions on these rows have changed. A large feed regroups the others in a rebuild."""
        table, ledger = self.memory.table, self.memory.ledger
        table.decisions, before = ledger.decided(self.memory.decisions), table.estimates.correction
        table.teach(self.progress)
        self._was_taught = not np.array_equal(before, table.estimates.correction)  # type: ignore[arg-type]
        if self._was_taught:
            self.revision.keep_correction(table.estimates)
            self.memory.is_provisional = False
        if self._was_taught and self.feed.records <= LARGE_FEED:
            grouping = table.regroup_surveyed(self.progress)
            ledger.note(self.revision.settle(ledger, Assignment.of(grouping), {}))
        else:
            self.regroup(decided, {})
            self.wants_rebuild = self._was_taught

    def commit(self, outcome: T, once: Once) -> T:
        kept = once.serialised(outcome)
        if self.memory.is_consistent:  # so nothing has changed
            if once.key:
                with self.revision.hold.transaction() as connection:
                    once.keep(connection, kept)
            return outcome
        # A rebuild that is running may have stored its result already.
        is_too_late = self.wants_rebuild and (self._was_taught or self.memory.has_lost_column(self.feed))
        with self.revision.committing(self.progress) as connection:
            once.keep(connection, kept)
            if self.needs_rebuild:
                request_rebuild(self.caller, connection, self.feed)
            elif self.wants_rebuild and not jobs.unfinished(connection, self.feed.id, queued=is_too_late):
                with suppress(Problem):
                    request_rebuild(self.caller, connection, self.feed)
        return outcome


@contextmanager
def editing(caller: Caller, feed: Feed, arrivals: Arrivals | None = None) -> Iterator[Edit]:
    """The feed and its memory, which nobody else can change meanwhile. End with `Edit.commit`."""
    with held(caller, feed) as memory:
        if arrivals:
            reserve(
                BYTES_PER_RECORD * len(arrivals) + BYTES_PER_BYTE * arrivals.whole.get_total_buffer_size()
            )
        with revising(caller, feed.id) as revision:
            if not memory.is_usable(revision.stored):
                memory.catch_up(memory.prepare(revision.connection, revision.stored))
            yield Edit(caller, revision, memory)
        if not memory.is_consistent:
            feed = revision.feed
            memory.revision, memory.stamp = feed.revision, feed.stamp
            memory.learned_at, memory.decided_at, memory.is_consistent = (
                feed.learned_at,
                feed.decided_at,
                True,
            )
            caller.service.cache.put(("feed", feed.id), memory, memory.size(feed))


def request_rebuild(caller: Caller, connection: Connection, feed: Feed) -> str:
    """A job that learns from all that is written by now. One that is running may have read too early."""
    lock(connection, "feed jobs", feed.id)
    return jobs.unfinished(connection, feed.id, queued=True) or jobs.submit(
        caller, connection, "rebuild", feed.id, "small" if feed.records <= LARGE_FEED else "large"
    )
