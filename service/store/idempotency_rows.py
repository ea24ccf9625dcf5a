"""The outcomes of writes that were sent with an `Idempotency-Key`."""

from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, insert, select
from sqlalchemy.exc import IntegrityError

from isopleth.service.store.database import clock
from isopleth.service.store.relations.core import idempotency_keys as keys

KEPT_SECONDS = 24 * 3600
BY_KEY = select(keys).where(keys.c.team == bindparam("team"), keys.c.key == bindparam("key"))
CREATE = insert(keys).values(created_at=clock())
# As a subquery the time is a constant, so the index applies.
IS_EXPIRED = keys.c.created_at < select(clock()).scalar_subquery() - KEPT_SECONDS
ANY_EXPIRED = select(exists().where(IS_EXPIRED))


def by_key(connection: Connection, team: str, key: str) -> Row | None:
    return connection.execute(BY_KEY, {"team": team, "key": key}).first()


def create(connection: Connection, **row: Any) -> bool:
    """False if the key is taken. The transaction must then be rolled back."""
    try:
        connection.execute(CREATE, row)
    except IntegrityError:
        return False
    return True


def has_expired(connection: Connection) -> bool:
    return bool(connection.scalar(ANY_EXPIRED))


def erase_expired(connection: Connection) -> None:
    connection.execute(delete(keys).where(IS_EXPIRED))
