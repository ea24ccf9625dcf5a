"""Named states in the database, in chunks. `owner` is the unique id of what they belong to."""

import math
from collections.abc import Iterator
from itertools import chain

from sqlalchemy import Connection, bindparam, delete, insert, select

from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.core.state import State
from isopleth.service.errors import Problem
from isopleth.service.store.codec import Encoded, decode, decoded_size
from isopleth.service.store.database import Database
from isopleth.service.store.relations.core import blobs

CHUNKS = (
    select(blobs.c.data)
    .where(blobs.c.owner == bindparam("owner"), blobs.c.name == bindparam("name"))
    .order_by(blobs.c.chunk)
    .execution_options(binary=True)
)
CHUNK = CHUNKS.where(blobs.c.chunk == bindparam("chunk"))


def put(connection: Connection, owner: str, name: str, encoded: Encoded) -> None:
    for number, chunk in enumerate(encoded.chunks()):
        put_chunk(connection, owner, name, number, chunk)


def put_chunk(connection: Connection, owner: str, name: str, number: int, data: bytes) -> None:
    connection.execute(insert(blobs), {"owner": owner, "name": name, "chunk": number, "data": data})


def get(connection: Connection, owner: str, name: str) -> State:
    with connection.execute(CHUNKS, {"owner": owner, "name": name}) as result:
        chunks: Iterator[bytes] = (row[0] for row in result)
        if (first := next(chunks, None)) is None:
            raise _deleted()
        return decode(chain([first], chunks))


def load(database: Database, owner: str, name: str) -> State:
    """Reads a state that never changes. With a query for each chunk, the driver holds no copy of it all."""

    def chunk(number: int) -> bytes:
        with database.read() as connection:
            data = connection.scalar(CHUNK, {"owner": owner, "name": name, "chunk": number})
        if data is None:
            raise _deleted()
        return data

    size = decoded_size(first := chunk(0))
    count = math.ceil(size / len(first))
    with reserved(size + 3 * len(first)):
        return decode(chain([first], map(chunk, range(1, count))))


def _deleted() -> Problem:
    return Problem(404, "not_found", "This was deleted while it was being read.")


def remove(connection: Connection, owner: str, name: str | None = None) -> None:
    """One state, or all of the owner's."""
    named = [] if name is None else [blobs.c.name == name]
    connection.execute(delete(blobs).where(blobs.c.owner == owner, *named))
