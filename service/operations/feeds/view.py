"""Why a feed's records are where they are, and what to ask about them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.entity_view import EntityView
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.dedup.grouping import Doubts, Grouping
from isopleth.algorithms.dedup.table import Table
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.memory import FeedMemory, held
from isopleth.service.store import feed_rows


class FeedView(EntityView):
    def __init__(self, caller: Caller, feed: Feed, memory: FeedMemory) -> None:
        self._database, self._feed, self._table, self.ledger = (
            caller.database,
            feed,
            memory.table,
            memory.ledger,
        )
        self.entities = memory.ledger.entities
        self.decisions = memory.table.decisions = memory.ledger.decided(memory.decisions)
        self.columns = [name for name in feed.compared if name in memory.columns]

    @property
    def table(self) -> Table:
        return self._table

    def ids_of(self, rows: np.ndarray) -> list[str | int]:
        return [self._feed.shown_id(self.ledger.ids[row]) for row in rows.tolist()]

    def rows_of(self, ids: list[str | int]) -> np.ndarray:
        return self.ledger.rows_named(ids)

    def contents(self, rows: np.ndarray) -> list[Json]:
        ids = [self.ledger.ids[row] for row in rows.tolist()]
        with self._database.read() as connection:
            found = feed_rows.contents(connection, self._feed.id, ids)
        return [found.get(each, {}) for each in ids]

    def grouping(self, rows: np.ndarray, progress: Progress) -> Grouping:
        return self._table.regroup(rows, self.entities, progress)

    def doubts(self) -> Doubts:
        ids = self.ledger.ids
        found = sorted((a, b, probability) for a, (b, probability) in self.ledger.doubts.items() if b in ids)
        return Doubts(
            Pairs.of([(ids.row(a), ids.row(b)) for a, b, _ in found]), np.array([p for _, _, p in found])
        )


@contextmanager
def viewing(caller: Caller, feed: Feed) -> Iterator[FeedView]:
    with held(caller, feed) as memory:
        yield FeedView(caller, feed, memory)


def record(caller: Caller, feed: Feed, written: str) -> Json:
    with viewing(caller, feed) as view:
        if (rows := view.rows_of([written]))[0] < 0:
            raise not_found("record", written)
        entities = view.entities.of(rows)
        return {
            "id": view.ids_of(rows)[0],
            "entity": int(entities[0]),
            "probability": float(view.ledger.probabilities[rows[0]]),
            "size": len(view.entities.members(entities)),
            "record": dict.fromkeys(feed.columns) | view.contents(rows)[0],
            "reason": view.reason(int(rows[0]), caller.progress),
        }
