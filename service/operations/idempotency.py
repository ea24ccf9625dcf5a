"""A write that is sent again under the same `Idempotency-Key` takes effect once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson
from sqlalchemy import Connection

from isopleth.service.context import Service
from isopleth.service.errors import Problem
from isopleth.service.json_text import to_json
from isopleth.service.store import idempotency_rows
from isopleth.service.store.database import lock

T = TypeVar("T")


@dataclass(frozen=True)
class Once:
    """A request's idempotency key, and a hash of the request. `Once()` is a request without a key."""

    team: str = ""
    key: str | None = None
    fingerprint: str = ""

    def do(self, connection: Connection, write: Callable[[], T]) -> T:
        """Calls `write` in this transaction, unless the request has been sent before.

        Either way it gives the first outcome, which must be JSON other than null.
        """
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
        """Stores the outcome of a write that is too slow for `do`.

        The caller has asked `earlier` first, and has since held a lock that a repeat would wait for.
        """
        if self.key is not None:
            lock(connection, "idempotency", self.team, self.key)
            self._insert(connection, outcome)

    def _insert(self, connection: Connection, outcome: Any) -> None:
        if not idempotency_rows.create(connection, **vars(self), outcome=outcome):
            raise _reused()

    def earlier(self, connection: Connection) -> Any:
        """The first outcome, or None."""
        if self.key is None:
            return None
        row = idempotency_rows.by_key(connection, self.team, self.key)
        if row and row.fingerprint != self.fingerprint:
            raise _reused()
        return row.outcome if row else None


def _reused() -> Problem:
    detail = "This Idempotency-Key was used for a different request. Give each request its own key."
    return Problem(422, "idempotency_key_reused", detail)


def sweep(service: Service) -> None:
    with service.database.read() as connection:
        if not idempotency_rows.has_expired(connection):
            return
    with service.database.write() as connection:
        idempotency_rows.erase_expired(connection)
