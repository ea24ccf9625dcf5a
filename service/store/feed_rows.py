"""Reads a feed as it was last committed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
from sqlalchemy import Connection, Row, TextClause, bindparam, select, text

from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.reservations import reserved
from isopleth.algorithms.tables.flat_json import text_columns
from isopleth.service.store.bulk import marked, pieces
from isopleth.service.store.listing import Keyset, contains, rows_in
from isopleth.service.store.postgresql import look_up_each
from isopleth.service.store.relations import DELETED, STARTING
from isopleth.service.store.relations.feeds import (
    feed_changes,
    feed_decisions,
    feed_records,
    feed_stamps,
    feed_successors,
    feeds,
)

IDS_PER_QUERY = 2000
ROWS_PER_FETCH = 500  # so few that their tuples die before the garbage collector has to keep track of them
# A larger content is fetched apart, once its size is known. PostgreSQL's driver holds a result whole.
MAX_SHORT_BYTES = 1024
BYTES_PER_PARSED_BYTE = 4
PROBABILITY_DIGITS = 4  # that are stored
# A process that is more revisions behind than this loads the feed again.
STAMP_SLOTS = 1 << 16

RECORD_COLUMNS = ", ".join(feed_records.columns.keys())
_REVISION = "(SELECT revision FROM feeds WHERE id = :feed)"
# The rows as they were last committed: those of a staged write are left out, and those that it has replaced
# are put back. The plus keeps SQLite's planner from using the index of revisions.
COMMITTED = (
    f"(SELECT {RECORD_COLUMNS} FROM feed_records WHERE +revision <= {_REVISION}"
    f" UNION ALL SELECT {RECORD_COLUMNS} FROM feed_replaced WHERE replaced_at > {_REVISION})"
)
ROWS_OF_FEED = {
    "sqlite": f"{COMMITTED} WHERE feed = :feed",
    # The subquery hides the feed's id from the planner, which would pick a bad index for a feed that its
    # statistics lack.
    "postgresql": "feed_records WHERE feed = (SELECT :feed)",
}
_IS_SHORT = f"length(content) <= {MAX_SHORT_BYTES}"
_SHORT_CONTENTS = f"SELECT id, length(content), CASE WHEN {_IS_SHORT} THEN content END"
_PAGE = " FROM {rows} AND entity > 0 AND id > :after ORDER BY id LIMIT :limit"
PLACES, CONTENTS_PAGE = f"SELECT id, entity, probability{_PAGE}", _SHORT_CONTENTS + _PAGE
BY_IDS = " IN :ids"
_OF_IDS = " FROM {rows} AND content IS NOT NULL AND id" + BY_IDS
CONTENTS, WHOLE_CONTENTS = _SHORT_CONTENTS + _OF_IDS, f"SELECT id, content{_OF_IDS}"
BY_NAME = select(feeds).where(feeds.c.team == bindparam("team"), feeds.c.name == bindparam("name"))
BY_ID = select(feeds).where(feeds.c.id == bindparam("id"), feeds.c.team != DELETED)
IS_LISTED = feeds.c.team.not_in([STARTING, DELETED])


class Entries(NamedTuple):
    """Each record's entity, probability and doubtful merge, in columns."""

    ids: list[str]
    entities: list[int]
    probabilities: list[float]
    doubts: list[str | None]  # the other record of a doubtful merge
    doubt_probabilities: list[float | None]

    @classmethod
    def empty(cls) -> "Entries":
        return cls([], [], [], [], [])

    def extend(self, columns: Sequence[Sequence[Any]]) -> None:
        for own, more in zip(self, columns, strict=True):
            own.extend(more)  # type: ignore[attr-defined]


def named(connection: Connection, team: str, name: str) -> Row | None:
    return connection.execute(BY_NAME, {"team": team, "name": name}).first()


def by_id(connection: Connection, feed_id: str) -> Row | None:
    return connection.execute(BY_ID, {"id": feed_id}).first()


def listed(connection: Connection, team: str, keyset: Keyset, search: str | None) -> Sequence[Row]:
    """By id."""
    query = select(feeds).where(feeds.c.team == team, contains(feeds.c.name, search))
    return rows_in(connection, query, feeds.c.id, keyset)


def large(connection: Connection, min_records: int) -> Sequence[Row]:
    """The newest first."""
    query = select(feeds).where(feeds.c.records >= min_records, IS_LISTED).order_by(feeds.c.id.desc())
    return connection.execute(query).all()


def listed_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(feeds.c.id).where(IS_LISTED)))


def stamp_of(connection: Connection, feed_id: str, revision: int) -> int | None:
    """The stamp of an earlier revision. For a very old one it is None, or that of a later revision."""
    query = marked(connection, f"SELECT stamp FROM {feed_stamps.name} WHERE feed = ? AND slot = ?")
    return connection.exec_driver_sql(query, (feed_id, revision % STAMP_SLOTS)).scalar()


@cache
def _over_records(query: str, dialect: str) -> TextClause:
    statement = text(query := query.format(rows=ROWS_OF_FEED[dialect]))
    if query.endswith(BY_IDS) and dialect == "sqlite":
        statement = statement.bindparams(bindparam("ids", expanding=True))
    elif query.endswith(BY_IDS):
        statement = text(look_up_each(query.removesuffix(BY_IDS), ":ids"))
    return statement.execution_options(binary=True)


def _fetch(connection: Connection, query: str, **parameters: Any) -> Iterator[list[tuple]]:
    """Some rows at a time, as columns."""
    with connection.execute(_over_records(query, connection.dialect.name), parameters) as result:
        for rows in result.partitions(ROWS_PER_FETCH):
            yield list(zip(*rows, strict=True))


def _whole(
    connection: Connection, feed_id: str, ids: Sequence[str], sizes: Sequence[int], short: Sequence[bytes]
) -> Iterator[Sequence[Sequence[Any]]]:
    """Ids and their contents, in pieces of a bounded size. Records with no size are left out."""
    if any(short):
        yield list(compress(ids, short)), list(filter(None, short))
    is_long = [size and not content for size, content in zip(sizes, short, strict=True)]
    yield from long_contents(
        connection, feed_id, list(compress(ids, is_long)), list(compress(sizes, is_long))
    )


def long_contents(
    connection: Connection, feed_id: str, ids: list[str], sizes: Sequence[int]
) -> Iterator[Sequence[Sequence[Any]]]:
    for span in pieces(sizes):
        yield from _fetch(connection, WHOLE_CONTENTS, feed=feed_id, ids=ids[span])


def as_table(contents: bytes, count: int, names: Sequence[str]) -> pa.Table:
    """Of these contents, the columns with these names."""
    # Arrow keeps the length of a table with no columns only if they were dropped.
    columns = [pa.nulls(count), *text_columns(contents, count, names)]
    return pa.table(columns, ["", *names]).remove_column(0)


def places(connection: Connection, feed_id: str, after: str, limit: int) -> pa.Table:
    """Each record's `id`, `entity` and `probability`, in the order of the ids."""
    schema = pa.schema({"id": pa.string(), "entity": pa.int64(), "probability": pa.float64()})
    found = _fetch(connection, PLACES, feed=feed_id, after=after, limit=limit)
    batches = [pa.record_batch(list(map(list, columns)), schema=schema) for columns in found]
    return pa.Table.from_batches(batches, schema).combine_chunks()


def contents(connection: Connection, feed_id: str, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The contents of those of these records that exist. A deleted one may have left its version."""
    found: dict[str, dict[str, Any]] = {}
    for start, stop in spans(len(ids), IDS_PER_QUERY):
        for known, sizes, short in _fetch(connection, CONTENTS, feed=feed_id, ids=list(ids[start:stop])):
            with reserved(BYTES_PER_PARSED_BYTE * sum(sizes)):
                for some, stored in _whole(connection, feed_id, known, sizes, short):
                    found.update(zip(some, map(orjson.loads, stored), strict=True))
    return found


def content_pieces(connection: Connection, feed_id: str) -> Iterator[Sequence[Sequence[Any]]]:
    """All ids and their contents, in pieces, which are read as they are taken."""
    after = ""
    while page := list(_fetch(connection, CONTENTS_PAGE, feed=feed_id, after=after, limit=IDS_PER_QUERY)):
        for columns in page:
            yield from _whole(connection, feed_id, *columns)
        after = page[-1][0][-1]


def _all_contents(connection: Connection, feed_id: str) -> Iterator[Sequence[bytes]]:
    return (stored for _, stored in content_pieces(connection, feed_id))


def count_columns(connection: Connection, feed_id: str) -> Counter[str]:
    """How many records have each column. It reads them all."""
    pieces = _all_contents(connection, feed_id)
    return Counter(name for stored in pieces for content in stored for name in orjson.loads(content))


def column(connection: Connection, feed_id: str, name: str) -> Iterator[pa.Array]:
    """Its values in all records, a piece at a time."""
    pieces = _all_contents(connection, feed_id)
    return (text_columns(b"".join(stored), len(stored), [name])[0] for stored in pieces)


def decisions(connection: Connection, feed_id: str) -> dict[tuple[str, str], bool]:
    stored = connection.execute(select(feed_decisions).filter_by(feed=feed_id))
    return {(row.a, row.b): row.same for row in stored}


def newest_decisions(connection: Connection, feed_id: str, span: slice | None = None) -> Sequence[Row]:
    entry = feed_decisions.c
    query = select(feed_decisions).filter_by(feed=feed_id).order_by(entry.revision.desc(), entry.a, entry.b)
    return connection.execute(query.slice(span.start, span.stop) if span else query).all()


def count_decisions(connection: Connection, feed_id: str) -> int:
    query = marked(connection, f"SELECT count(*) FROM {feed_decisions.name} WHERE feed = ?")
    return connection.exec_driver_sql(query, (feed_id,)).scalar_one()


def successor(connection: Connection, feed_id: str, entity: int, revision: int) -> int | None:
    """The entity that this one was merged into, if that had happened by this revision."""
    row = connection.execute(select(feed_successors).filter_by(feed=feed_id, entity=entity)).first()
    return row.successor if row and (row.revision or 0) <= revision else None


def log(connection: Connection, feed_id: str, first: int, last: int) -> Sequence[Row]:
    """The entries with these sequence numbers and those between."""
    entry = feed_changes.c
    query = select(entry.sequence, entry.type, entry.id, entry.entity, entry.previous, entry.stamp)
    query = query.where(entry.feed == feed_id, entry.sequence.between(first, last))
    return connection.execute(query.order_by(entry.sequence)).all()
