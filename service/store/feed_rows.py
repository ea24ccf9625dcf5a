"""Reads and writes a feed's rows in bulk. Plain SQL, because building a statement per row costs too much."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson
import pyarrow as pa
from pyarrow import json as arrow_json
from sqlalchemy import Connection, Row, bindparam, select

from isopleth.algorithms.progress import spans
from isopleth.service.store.relations.feeds import feed_records

IDS_PER_QUERY = 5000
STANDING = ("revision", "entity", "probability", "doubt", "doubt_probability")
PUT_RECORD = (
    f"INSERT INTO feed_records ({', '.join(STANDING)}, feed, id, written_at, content)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (feed, id) DO UPDATE SET "
    + ", ".join(f"{name} = excluded.{name}" for name in (*STANDING, "written_at", "content"))
)
MOVE_RECORD = f"UPDATE feed_records SET {' = ?, '.join(STANDING)} = ? WHERE feed = ? AND id = ?"
ADD_CHANGE = "INSERT INTO feed_changes (feed, sequence, type, id, entity, previous) VALUES (?, ?, ?, ?, ?, ?)"
ADD_SUCCESSOR = "INSERT INTO feed_successors (feed, entity, successor) VALUES (?, ?, ?)"
SINCE = (
    "SELECT id, entity, probability, doubt, doubt_probability, CASE WHEN written_at > ? THEN content END"
    " FROM feed_records WHERE feed = ? AND revision > ?"
)
CONTENTS = select(feed_records.c.id, feed_records.c.content).where(
    feed_records.c.feed == bindparam("feed"), feed_records.c.id.in_(bindparam("ids", expanding=True))
)


def _marked(connection: Connection, statement: str) -> str:
    return statement if connection.dialect.name == "sqlite" else statement.replace("?", "%s")


def write(connection: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        connection.exec_driver_sql(_marked(connection, statement), rows)


def since(connection: Connection, feed_id: str, revision: int) -> Sequence[Row]:
    """Each record's standing if it changed after that revision, and its content if that did too."""
    return connection.exec_driver_sql(_marked(connection, SINCE), (revision, feed_id, revision)).all()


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
    return [
        {name: text for name, text in zip(names, texts, strict=True) if text is not None}
        for texts in zip(*columns, strict=True)
    ]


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
