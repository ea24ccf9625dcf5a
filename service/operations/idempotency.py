"""A write that is sent again under the same `Idempotency-Key` takes effect once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson
from sqlalchemy import Connection, bindparam, delete, exists, insert, select
from sqlalchemy.exc import IntegrityError

from isopleth.service.context import Service
from isopleth.service.errors import Problem
from isopleth.service.json_text import to_json
from isopleth.service.store.database import clock, lock
from isopleth.service.store.relations.core import idempotency_keys as keys

T = TypeVar("T")
KEPT_SECONDS = 24 * 3600
FIND = select(keys).where(keys.c.team == bindparam("team"), keys.c.key == bindparam("key"))
INSERT = insert(keys).values(created_at=clock())
# As a subquery the time is a constant, so the index applies.
IS_OLD = keys.c.created_at < select(clock()).scalar_subquery() - KEPT_SECONDS
ANY_OLD = select(exists().where(IS_OLD))


@dataclass(frozen=True)
class Once:
    """`Once()` is a request without a key."""

    team: str = ""
    key: str | None = None
    fingerprint: str = ""

    def do(self, connection: Connection, write: Callable[[], T]) -> T:
        """Within a transaction: the outcome (JSON, not null) of `write`, now or when this was first sent."""
        if self.key is None:
            return write()
        lock(connection, "idempotency", self.team, self.key)
        if (outcome := self.earlier(connection)) is None:
            self._insert(connection, outcome := write())
        return outcome

    def serialised(self, outcome: Any) -> orjson.Fragment | None:
        """For `keep`, so that a long outcome is written out before the transaction."""
        return None if self.key is None else orjson.Fragment(to_json(outcome))

    def keep(self, connection: Connection, outcome: Any) -> None:
        """In place of `do`, after `earlier` found nothing under a lock that the same request would take."""
        if self.key is not None:
            lock(connection, "idempotency", self.team, self.key)
            try:
                self._insert(connection, outcome)
            except IntegrityError:
                raise _reused() from None

    def _insert(self, connection: Connection, outcome: Any) -> None:
        values = {"team": self.team, "key": self.key, "fingerprint": self.fingerprint, "outcome": outcome}
        connection.execute(INSERT, values)

    def earlier(self, connection: Connection) -> Any:
        """The first outcome, or None."""
        if self.key is None:
            return None
        row = connection.execute(FIND, {"team": self.team, "key": self.key}).first()
        if row and row.fingerprint != self.fingerprint:
            raise _reused()
        return row.outcome if row else None


def _reused() -> Problem:
    detail = "This Idempotency-Key was used for a different request. Give each request its own key."
    return Problem(422, "idempotency_key_reused", detail)


def sweep(service: Service) -> None:
    with service.database.read() as connection:
        if not connection.scalar(ANY_OLD):
            return
    with service.database.write() as connection:
        connection.execute(delete(keys).where(IS_OLD))
