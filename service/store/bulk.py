"""Writes many rows. Plain SQL, because building a statement for each row costs too much."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Table

# Each statement has a fixed cost: SQLite's driver must win the GIL back, and PostgreSQL sends a reply.
ROWS_PER_STATEMENT = 50
# A piece takes SQLite some milliseconds, and is far below the 1 GB of a message to PostgreSQL.
ROWS_PER_PIECE, BYTES_PER_PIECE = 500, 2 << 20


def pieces(sizes: Iterable[int]) -> Iterator[slice]:
    """Cuts rows of these sizes into runs of a bounded count and size."""
    start = stop = held = 0
    for size in sizes:
        if stop - start == ROWS_PER_PIECE or (held and held + size > BYTES_PER_PIECE):
            yield slice(start, stop)
            start, held = stop, 0
        stop, held = stop + 1, held + size
    if stop > start:
        yield slice(start, stop)


def put(
    connection: Connection,
    table: Table,
    names: tuple[str, ...],
    rows: Sequence[Sequence[Any]],
    *,
    keeping: tuple[str, ...] = (),
) -> None:
    """Inserts the rows. If a row's key exists, that row is updated, except for the columns in `keeping`."""
    groups = [
        tuple(chain.from_iterable(rows[start : start + ROWS_PER_STATEMENT]))
        for start in range(0, len(rows), ROWS_PER_STATEMENT)
    ]
    if rest := len(rows) % ROWS_PER_STATEMENT:
        connection.exec_driver_sql(marked(connection, _upsert(table, names, keeping, rest)), groups.pop())
    if groups:
        connection.exec_driver_sql(
            marked(connection, _upsert(table, names, keeping, ROWS_PER_STATEMENT)), groups
        )


def marked(connection: Connection, statement: str) -> str:
    """With the driver's mark for a parameter in place of each `?`."""
    return statement if connection.dialect.name == "sqlite" else statement.replace("?", "%s")


@lru_cache(maxsize=512)
def _upsert(table: Table, names: tuple[str, ...], keeping: tuple[str, ...], count: int) -> str:
    keys, row = table.primary_key.columns.keys(), f"({', '.join('?' * len(names))})"
    changes = ", ".join(f"{name} = excluded.{name}" for name in names if name not in (*keys, *keeping))
    return (
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {', '.join([row] * count)}"
        f" ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}"
    )
