"""One write to a feed: its records' new entities, the entries in its log, and its counters."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from sqlalchemy import Connection

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.dedup import estimates
from isopleth.algorithms.dedup.entities import NONE, name_groups
from isopleth.algorithms.dedup.estimates import Estimates
from isopleth.algorithms.dedup.grouping import Grouping
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.arrivals import encoded
from isopleth.service.operations.feeds.definition import Feed, reloaded
from isopleth.service.operations.feeds.ledger import Ledger
from isopleth.service.store import feed_rows, feed_writes
from isopleth.service.store.codec import Encoded
from isopleth.service.store.exclusive import Exclusive, exclusive
from isopleth.service.store.feed_rows import Entries
from isopleth.service.store.relations import new_stamp

MIN_PROBABILITY_CHANGE = 0.02  # a smaller one is not stored, or each write would rewrite its neighbours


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
        pairs, probabilities = grouping.doubts()
        for (a, b), probability in zip(pairs.listed(), probabilities.tolist(), strict=True):
            first, second = (b, a) if a in doubts else (a, b)
            doubts.setdefault(first, (second, round(probability, 3)))
        return cls(
            grouping.rows, grouping.groups, grouping.probabilities.round(feed_rows.PROBABILITY_DIGITS), doubts
        )

    def pieces(self, size: int) -> Iterator["Assignment"]:
        """Of whole entities, and about `size` rows each."""
        order = np.argsort(self.groups, kind="stable")
        groups = self.groups[order]
        for piece in np.split(order, np.unique(groups.searchsorted(groups[::size]))[1:]):
            rows = self.rows[piece := np.sort(piece)]
            doubts = {row: self.doubts[row] for row in self.doubts.keys() & rows.tolist()}
            yield Assignment(rows, self.groups[piece], self.probabilities[piece], doubts)


class Revision:
    """Worked out under the feed's lock, and then stored by `committing`.

    `stored` is the feed as it is, and `feed` as it will be.
    """

    def __init__(self, hold: Exclusive, stored: Feed) -> None:
        self.hold, self.connection, self.stored = hold, hold.connection, stored
        self.feed = feed = replace(stored, revision=stored.revision + 1, stamp=new_stamp())
        if stored.counted_at == stored.revision:
            feed.counted_at = feed.revision
        self._write = feed_writes.FeedWrite(
            feed.id, feed.revision, feed.stamp, stored.stamp, stored.last_change + 1
        )

    def committing(self, progress: Progress) -> AbstractContextManager[Connection]:
        """The deciding transaction, to which the caller may add."""
        before = vars(self.stored)
        changed = {name: value for name, value in vars(self.feed).items() if value != before[name]}
        return feed_writes.committing(self.hold, self._write, changed, progress)

    def column_counts(self) -> Counter[str]:
        """How many stored records have each column. An earlier release's writes have not counted them."""
        feed = self.feed
        if feed.counted_at != feed.revision:
            counts = feed_rows.count_columns(self.connection, feed.id)
            feed.columns = list(dict.fromkeys([*feed.columns, *counts]))
            feed.column_counts, feed.counted_at = [counts[name] for name in feed.columns], feed.revision
        return Counter(dict(zip(feed.columns, feed.column_counts, strict=True)))

    def count_columns(self, change: Mapping[str, int], order: Sequence[str] = ()) -> None:
        """A column lasts as long as a record has it. New ones come in this order."""
        counts = self.column_counts()
        counts.update(change)
        self.feed.columns = [name for name in dict.fromkeys([*self.feed.columns, *order]) if counts[name] > 0]
        self.feed.column_counts = [counts[name] for name in self.feed.columns]

    def keep_estimates(self, learned: Estimates | None) -> None:
        self.keep_correction(learned)
        self.feed.learned_from, self.feed.unlearned = self.feed.revision, 0

    def keep_correction(self, taught: Estimates | None) -> None:
        """Estimates that have learned from decisions, but from no more records."""
        self._write.replaces_weights = True
        self._write.weights, self.feed.learned_at = Encoded(estimates.state(taught)), self.feed.revision

    def drop_estimates(self) -> None:
        self._write.replaces_weights = True
        self.feed.learned_at, self.feed.learned_from, self.feed.unlearned = 0, self.feed.revision, 0

    def decide(self, pair: tuple[str, str], same: bool | None) -> None:
        self._write.decisions[pair], self.feed.decided_at = same, self.feed.revision

    def tombstone(self, versions: Mapping[str, str | None]) -> None:
        """Keeps only each record's id and version, so that an older write that comes late is ignored."""
        count, name = len(versions), self.feed.settings["version_field"]
        self._write.entries.extend([list(versions), [NONE] * count, [0.0] * count, *[[None] * count] * 2])
        self._write.contents += [encoded({name: each}) if each else None for each in versions.values()]

    def log_deletions(self, ids: Sequence[str], entities: Sequence[int], emptied: int) -> None:
        self._log(["deleted"] * len(ids), ids, [None] * len(ids), entities)
        self.feed.records, self.feed.entities = self.feed.records - len(ids), self.feed.entities - emptied

    def settle(self, ledger: Ledger, assignment: Assignment, contents: Mapping[int, bytes]) -> Entries:
        """Adds the rows whose entity, probability or content changed. Pass the result to `Ledger.note`."""
        feed, rows = self.feed, assignment.rows
        before = ledger.entities.of(rows)
        naming = name_groups(assignment.groups, before, feed.last_entity)
        differs = (before != naming.entities) | np.isin(rows, [*contents, *assignment.doubts])
        differs |= abs(ledger.probabilities[rows] - assignment.probabilities) > MIN_PROBABILITY_CHANGE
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
        self._write.entries.extend(entries)
        self._write.contents += map(contents.get, changed)
        self._write.successors |= naming.successors
        self._log_moves(entries.ids, before, after, list(naming.successors))
        rewritten = np.isin(changed, list(contents)) & (before != NONE)
        homes = after[rewritten].tolist()
        self._log(["updated"] * len(homes), list(compress(entries.ids, rewritten)), homes, homes)
        feed.records += int(np.count_nonzero(before == NONE))
        feed.entities += naming.last_id - feed.last_entity - len(naming.successors)
        feed.last_entity = naming.last_id
        return entries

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
        for column, values in zip(self._write.log, (types, ids, entities, previous), strict=True):
            column.extend(values)
        self.feed.last_change += len(ids)


@contextmanager
def revising(caller: Caller, feed_id: str) -> Iterator[Revision]:
    """The feed's next revision, under its lock. Nothing is stored unless it is committed within this."""
    with exclusive(caller.database, "feed", feed_id, progress=caller.progress) as hold:
        if (feed := reloaded(hold.connection, feed_id)).staging:
            feed_writes.tidy(hold, feed_id)
        yield Revision(hold, feed)
