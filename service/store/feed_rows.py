"""Reads and writes a feed's rows in bulk. Plain SQL, because building a statement per row costs too much."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json
from sqlalchemy import Connection, Table, bindparam, select

from isopleth.algorithms.core.progress import spans
from isopleth.service.store.relations.feeds import feed_records

IDS_PER_QUERY = 5000
ROWS_PER_FETCH = 500  # so few that their tuples die before the garbage collector has to keep track of them
SINCE = (
    "SELECT id, entity, probability, doubt, doubt_probability, CASE WHEN written_at > ? THEN content END"
    " FROM feed_records WHERE feed = ? AND revision > ?"
)
PLACES = (
    "SELECT id, entity, probability FROM feed_records"
    " WHERE feed = ? AND entity > 0 AND id > ? ORDER BY id LIMIT ?"
)
CONTENTS = select(feed_records.c.id, feed_records.c.content).where(
    feed_records.c.feed == bindparam("feed"), feed_records.c.id.in_(bindparam("ids", expanding=True))
)


def _marked(connection: Connection, statement: str) -> str:
    return statement if connection.dialect.name == "sqlite" else statement.replace("?", "%s")


def move(
    connection: Connection, feed_id: str, ids: Sequence[str], columns: Mapping[str, Sequence[Any]]
) -> None:
    """Sets these columns of stored records."""
    if ids:
        statement = f"UPDATE feed_records SET {' = ?, '.join(columns)} = ? WHERE feed = ? AND id = ?"
        rows = list(zip(*columns.values(), repeat(feed_id), ids, strict=False))
        connection.exec_driver_sql(_marked(connection, statement), rows)


def put(connection: Connection, table: Table, feed_id: str, **columns: Sequence[Any]) -> None:
    """Inserts rows, each in place of any with its key."""
    if not (count := len(next(iter(columns.values())))):
        return
    columns["feed"], keys = [feed_id] * count, table.primary_key.columns.keys()
    parameters: Any
    if connection.dialect.name == "sqlite":
        rows = f"VALUES ({', '.join('?' * len(columns))})"
        parameters = list(zip(*columns.values(), strict=True))
    else:
        # One statement over arrays: the server would plan and answer once for each row.
        arrays = (f"%s::{table.c[name].type.compile(connection.dialect)}[]" for name in columns)
        rows, parameters = f"SELECT * FROM unnest({', '.join(arrays)})", tuple(map(list, columns.values()))
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns if name not in keys)
    statement = f"INSERT INTO {table.name} ({', '.join(columns)}) {rows}"
    connection.exec_driver_sql(
        f"{statement} ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}", parameters
    )


def _columns(connection: Connection, statement: str, *parameters: Any) -> list[list[Any]]:
    with connection.exec_driver_sql(_marked(connection, statement), parameters) as result:
        columns: list[list[Any]] = [[] for _ in result.keys()]  # noqa: SIM118
        for rows in result.partitions(ROWS_PER_FETCH):
            for column, values in zip(columns, zip(*rows, strict=True), strict=True):
                column += values
    return columns


def since(connection: Connection, feed_id: str, revision: int) -> list[list[Any]]:
    """Columns of each record's assignment if it changed after that revision, and its content if that did."""
    return _columns(connection, SINCE, revision, feed_id, revision)


def places(connection: Connection, feed_id: str, after: str, limit: int) -> list[list[Any]]:
    """The columns of ids, entities and probabilities, in the order of the ids."""
    return _columns(connection, PLACES, feed_id, after, limit)


def contents(connection: Connection, feed_id: str, ids: Sequence[str]) -> dict[str, dict[str, str]]:
    """Of those records that exist. A deleted one may have left its version."""
    found = {}
    for start, stop in spans(len(ids), IDS_PER_QUERY):
        for record_id, content in connection.execute(CONTENTS, {"feed": feed_id, "ids": ids[start:stop]}):
            if content is not None:
                found[record_id] = orjson.loads(content)
    return found


def as_objects(records: pa.Table) -> list[dict[str, str]]:
    names, columns = records.column_names, [column.to_pylist() for column in records.columns]
    objects = [dict(zip(names, texts, strict=True)) for texts in zip(*columns, strict=True)]
    for name, column in zip(names, records.columns, strict=True):
        for row in pc.indices_nonzero(column.is_null()).to_pylist() if column.null_count else ():
            del objects[row][name]
    return objects


def as_table(stored: Sequence[bytes], names: Sequence[str]) -> pa.Table:
    schema = pa.schema([(name, pa.string()) for name in names])
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    reading = arrow_json.ReadOptions(use_threads=False, block_size=max(1 << 20, 2 * max(map(len, stored))))
    return arrow_json.read_json(pa.BufferReader(b"\n".join(stored)), reading, parsing)


@contextmanager
def overwriting(connection: Connection) -> Iterator[None]:
    """Within this, SQLite zeroes what it frees, so that no stray copy of a record outlives its deletion."""
    if connection.dialect.name != "sqlite":
        yield
        return
    connection.exec_driver_sql("PRAGMA secure_delete=ON")
    try:
        yield
    finally:
        connection.exec_driver_sql("PRAGMA secure_delete=FAST")
