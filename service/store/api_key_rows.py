"""The rows of named API keys, which hold a digest and never the key."""

from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from isopleth.service.store.database import clock, lock
from isopleth.service.store.relations.core import api_keys

ALL = select(api_keys).order_by(api_keys.c.team, api_keys.c.name)


def create(connection: Connection, name: str, **values: Any) -> bool:
    """False if the name is taken. That of a revoked key is free."""
    lock(connection, "keys")
    connection.execute(delete(api_keys).where(api_keys.c.name == name, api_keys.c.revoked_at.is_not(None)))
    if connection.scalar(select(api_keys.c.name).filter_by(name=name)):
        return False
    connection.execute(insert(api_keys).values(name=name, created_at=clock(), **values))
    return True


def listed(connection: Connection) -> list[Row]:
    return list(connection.execute(ALL))


def revoke(connection: Connection, name: str) -> None:
    connection.execute(update(api_keys).filter_by(name=name).values(revoked_at=clock()))
