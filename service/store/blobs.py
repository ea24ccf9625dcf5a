"""Named states in the database, in chunks. `owner` is the unique id of what they belong to."""

from collections.abc import Iterator
from itertools import chain

from sqlalchemy import Connection, bindparam, delete, insert, select

from isopleth.algorithms.core.state import State
from isopleth.service.errors import Problem
from isopleth.service.store.codec import Encoded, decode
from isopleth.service.store.relations.core import blobs

CHUNKS = (
    select(blobs.c.data)
    .where(blobs.c.owner == bindparam("owner"), blobs.c.name == bindparam("name"))
    .order_by(blobs.c.chunk)
    .execution_options(binary=True)
)


def put(connection: Connection, owner: str, name: str, encoded: Encoded) -> None:
    for number, chunk in enumerate(encoded.chunks()):
        connection.execute(insert(blobs), {"owner": owner, "name": name, "chunk": number, "data": chunk})


def get(connection: Connection, owner: str, name: str) -> State:
    with connection.execute(CHUNKS, {"owner": owner, "name": name}) as result:
        chunks: Iterator[bytes] = (row[0] for row in result)
        if (first := next(chunks, None)) is None:
            raise Problem(404, "not_found", "This was deleted while it was being read.")
        return decode(chain([first], chunks))


def remove(connection: Connection, owner: str, name: str | None = None) -> None:
    """One state, or all of the owner's."""
    named = [] if name is None else [blobs.c.name == name]
    connection.execute(delete(blobs).where(blobs.c.owner == owner, *named))
