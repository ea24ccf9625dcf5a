"""The stored histories of one monitor's keys."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.monitoring.history import Batch, History, Watch
from isopleth.algorithms.monitoring.novelty import LEARNED_FROM
from isopleth.algorithms.monitoring.rows import STATUSES
from isopleth.algorithms.monitoring.simd.detector import QUIET_RECORDS
from isopleth.algorithms.monitoring.verdicts import seconds_open
from isopleth.service.store import codec
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_pages as pages

PAGE_ROWS = 32
DISTANCE_PAGE = -1
KEYS_PER_QUERY = 500

OF_KEY = (pages.c.monitor == bindparam("of"), pages.c.key == bindparam("name"))
TAILS = select(keys.c.key, keys.c.learned, keys.c.rows, keys.c.records).where(
    keys.c.monitor == bindparam("of")
)
ONE_TAIL = TAILS.where(keys.c.key == bindparam("name"))
SOME_TAILS = TAILS.where(keys.c.key.in_(bindparam("names", expanding=True)))
PAGES = (
    select(pages.c.rows, pages.c.records)
    .where(*OF_KEY, pages.c.page >= bindparam("first"), pages.c.page < bindparam("stop"))
    .order_by(pages.c.page)
)
FORGET = delete(pages).where(*OF_KEY, pages.c.page >= 0, pages.c.page < bindparam("first"))
ADD_KEY, ADD_PAGE = insert(keys), insert(pages)
CHANGE_KEY = update(keys).where(keys.c.monitor == bindparam("of"), keys.c.key == bindparam("name"))


class MonitorLog:
    """Keys are in their stored form. Hold the monitor's lock from `catch_up` until `append` is committed."""

    def __init__(self, connection: Connection, monitor_id: str, watch: Watch) -> None:
        self._connection, self._id, self._watch = connection, monitor_id, watch

    def tails(self, names: Sequence[str]) -> list[Row]:
        if len(names) == 1:
            return list(self._connection.execute(ONE_TAIL, {"of": self._id, "name": names[0]}))
        groups = (
            {"of": self._id, "names": names[slice(*span)]} for span in spans(len(names), KEYS_PER_QUERY)
        )
        return [tail for group in groups for tail in self._connection.execute(SOME_TAILS, group)]

    def read(self, tail: Row, start: int) -> Batch:
        """A key's records from the page that holds number `start`, or from the oldest that is kept."""
        first, stop = max(start, tail.learned - self._watch.kept, 0) // PAGE_ROWS, tail.learned // PAGE_ROWS
        stored = [*self._pages(tail.key, first, stop), tail]
        kind = self._watch.row_type
        if self._watch.distance is None:
            return Batch(np.frombuffer(b"".join(page.rows for page in stored), kind))
        tables = (codec.decode([page.records])["records"] for page in stored)
        return Batch.joined(
            [Batch(np.frombuffer(p.rows, kind), t) for p, t in zip(stored, tables, strict=True)]
        )

    def catch_up(self, histories: Mapping[str, History]) -> None:
        for tail in self.tails(list(histories)):
            history = histories[tail.key]
            if history.count != tail.learned:
                history.extend(self.read(tail, history.count), tail.learned)
            if history.novelty and not history.novelty.distance and tail.learned >= LEARNED_FROM:
                (page,) = self._pages(tail.key, DISTANCE_PAGE, 0)
                history.novelty.distance = Distance.restore(codec.decode([page.records]))

    def append(self, histories: Mapping[str, History], stored_counts: Mapping[str, int]) -> None:
        """Stores what each history has learned since it had that many records."""
        writes: dict[object, list[Json]] = defaultdict(list)
        now = time.time()
        for name, history in histories.items():
            if (before := stored_counts[name]) == history.count:
                continue
            named, referred = {"monitor": self._id, "key": name}, {"of": self._id, "name": name}
            oldest, stop = max(0, history.count - self._watch.kept) // PAGE_ROWS, history.count // PAGE_ROWS
            first = max(oldest, before // PAGE_ROWS)
            unstored = history.last(history.count - first * PAGE_ROWS)
            for index in range(stop - first):
                page = unstored.between(index * PAGE_ROWS, (index + 1) * PAGE_ROWS)
                writes[ADD_PAGE].append({**named, "page": first + index, **_packed(page)})
            if oldest > max(0, before - self._watch.kept) // PAGE_ROWS:
                writes[FORGET].append({**referred, "first": oldest})
            if history.novelty and history.novelty.distance and before < LEARNED_FROM:
                state = _encoded(history.novelty.distance.state())
                writes[ADD_PAGE].append({**named, "page": DISTANCE_PAGE, "rows": b"", "records": state})
            recent = history.last(QUIET_RECORDS).rows
            summary = {
                "learned": history.count,
                "episodes": int(recent["episode"][-1]),
                "alerting": (seconds := seconds_open(recent)) > 0,
                "lapses_after": seconds,
                "status": STATUSES[recent["status"][-1]],
                "checked_at": now,
                **_packed(unstored.between((stop - first) * PAGE_ROWS, len(unstored.rows))),
            }
            writes[CHANGE_KEY if before else ADD_KEY].append((referred if before else named) | summary)
        for statement in (ADD_PAGE, FORGET, ADD_KEY, CHANGE_KEY):
            if statement in writes:
                self._connection.execute(statement, writes[statement])

    def _pages(self, name: str, first: int, stop: int) -> Sequence[Row]:
        wanted = {"of": self._id, "name": name, "first": first, "stop": stop}
        return self._connection.execute(PAGES, wanted).all() if first < stop else []


def _encoded(state: State) -> bytes:
    return b"".join(codec.Encoded(state).chunks())


def _packed(batch: Batch) -> Json:
    records = None if batch.records is None else _encoded({"records": batch.records})
    return {"rows": batch.rows.view(np.uint8).tobytes(), "records": records}
