"""The stored datasets and models that this process holds in memory."""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Table, bindparam, select

from isopleth.service.context import Service

T = TypeVar("T")
MIN_BYTES = 1 << 20


def loaded(service: Service, table: Table, row_id: str, load: Callable[[], tuple[T, int]]) -> T:
    """`load` gives the object of a row that is known to exist, and the memory that it will take."""
    if (found := service.cache.peek((table.name, row_id))) is not None:
        return found
    service.recent.get(("deleted", table.name), lambda: _unload_deleted(service, table))
    value, size = load()
    return service.cache.get((table.name, row_id), lambda: value, MIN_BYTES + size)


def unload(service: Service, table: Table, row_id: str) -> None:
    service.cache.drop((table.name, row_id))


def _unload_deleted(service: Service, table: Table) -> None:
    """Those that another process deleted would otherwise stay until the cache is full."""
    if not (held := {key[1] for key in service.cache.listed() if key[0] == table.name}):
        return
    # As literals, since a statement takes only so many parameters.
    query = select(table.c.id).where(table.c.id.in_(bindparam("held", list(held), literal_execute=True)))
    with service.database.read() as connection:
        stored = set(connection.scalars(query))
    for row_id in held - stored:
        unload(service, table, row_id)
