"""The rows of datasets. Their records are blobs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, insert, select, update

from isopleth.service.store import blobs
from isopleth.service.store.listing import Keyset, contains, existing_ids, rows_in
from isopleth.service.store.relations.core import datasets, models

BY_ID = select(datasets).where(datasets.c.id == bindparam("id"), datasets.c.team == bindparam("team"))
LOCKED_BY_ID = BY_ID.with_for_update()
EXPIRED = (
    select(*datasets.c["id", "team"])
    .where(datasets.c.expires_at < bindparam("now"), ~exists().where(models.c.dataset == datasets.c.id))
    .limit(bindparam("limit"))
)


def create(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(insert(datasets), row)


def by_id(connection: Connection, team: str, dataset_id: str, *, lock: bool = False) -> Row | None:
    """With `lock`, no other transaction can lock or change the row until this one ends."""
    return connection.execute(LOCKED_BY_ID if lock else BY_ID, {"id": dataset_id, "team": team}).first()


def listed(
    connection: Connection, team: str, keyset: Keyset, *, name: str | None, search: str | None
) -> Sequence[Row]:
    """By id. The records that came with a fit are left out."""
    query = select(datasets).where(datasets.c.team == team, ~datasets.c.inline)
    if name:
        query = query.where(datasets.c.name == name)
    if search:
        query = query.where(contains(datasets.c.name, search) | (datasets.c.id == search))
    return rows_in(connection, query, datasets.c.id, keyset)


def existing(connection: Connection, ids: Collection[str]) -> set[str]:
    return existing_ids(connection, datasets, ids)


def expired(connection: Connection, now: float, limit: int) -> Sequence[Row]:
    """The `id` and `team` of those whose time is up, and that no model uses."""
    return connection.execute(EXPIRED, {"now": now, "limit": limit}).all()


def rename(connection: Connection, dataset_id: str, name: str | None) -> None:
    connection.execute(update(datasets).filter_by(id=dataset_id).values(name=name))


def erase(connection: Connection, dataset_id: str) -> None:
    connection.execute(delete(datasets).filter_by(id=dataset_id))
    blobs.remove(connection, dataset_id)
