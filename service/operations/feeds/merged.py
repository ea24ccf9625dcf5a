"""A feed's merged records: one entity's, a page of them, or all as of one revision."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from isopleth.algorithms.core.reservations import reserve, reserved
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup.merged_records import Choice, Freshness, Members, MergedRecords, recency
from isopleth.algorithms.tables import cells
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.feeds.definition import Feed, reloaded
from isopleth.service.operations.feeds.memory import FeedMemory, held, stored_estimates
from isopleth.service.operations.paging import Page, page_reply
from isopleth.service.store import feed_rows, feed_scan
from isopleth.service.store.exclusive import snapshot

# Of the records in hand, while they are merged.
BYTES_PER_RECORD, BYTES_PER_VALUE, BYTES_PER_LETTER = 300, 100, 4


def _columns(feed: Feed) -> list[str]:
    return list(dict.fromkeys([*feed.columns, *feed.compared, *feed.roles]))


def _merged(
    connection: Connection, feed: Feed, ids: pa.Array, entities: np.ndarray, records: pa.Table, choice: Choice
) -> MergedRecords:
    """Members are listed as numbers would be: shorter ids first."""
    by_id = pa.table({"length": pc.utf8_length(ids), "id": ids})
    order = pc.sort_indices(by_id, [("length", "ascending"), ("id", "ascending")]).to_numpy().astype(np.int64)
    members = Members.of(entities[order], choice.min_size)
    learned, others = stored_estimates(connection, feed), partial(feed_rows.column, connection, feed.id)
    return MergedRecords(
        records,
        ids.cast(pa.int64()) if feed.numeric_ids else ids,
        replace(members, rows=order[members.rows]),
        learned.fields if learned else feed.fields,
        recency(records, choice.newest, others) if choice.newest and feed.records else None,
    )


def whole(caller: Caller, feed: Feed, choice: Choice) -> MergedRecords:
    """It reads the database, and so waits for no write."""
    with snapshot(caller.database) as connection:
        feed = reloaded(connection, feed.id)
        schema = pa.schema([(name, pa.string()) for name in _columns(feed)])
        with reserved(BYTES_PER_RECORD * feed.records):
            places, written, tables = [], [], [schema.empty_table()]
            for piece in feed_scan.since(connection, feed.id, 0, feed.revision, feed.records):
                caller.progress.report(0)
                reserve(BYTES_PER_LETTER * len(piece.contents))
                places.append(piece.places)
                written.append(piece.written)
                tables.append(feed_rows.as_table(piece.contents, len(piece.written), schema.names))
            records, (listed, entities, *_) = pa.concat_tables(tables), feed_scan.Places.joined(places)
            reserve(records.nbytes + BYTES_PER_RECORD * len(records))
            ids, listed = pa.concat_arrays([feed_scan.NO_IDS, *written]).cast("string"), listed.cast("string")
            entities = entities if ids == listed else entities[pc.index_in(ids, listed).to_numpy()]
            records = pa.table(cells.each_contiguous(records.columns), schema=schema)
            return _merged(connection, feed, ids, entities, records, choice)


def some(
    caller: Caller, feed: Feed, memory: FeedMemory, entities: np.ndarray, choice: Choice
) -> MergedRecords:
    ledger = memory.ledger
    ids: Sequence[str] = [ledger.ids[row] for row in ledger.entities.members(entities).tolist()]
    with caller.database.read() as connection:
        contents = feed_rows.contents(connection, feed.id, ids)
        feed = reloaded(connection, feed.id)
        # Another process may have deleted some since.
        ids, columns = [each for each in ids if each in contents], _columns(feed)
        letters = sum(len(value or "") for content in contents.values() for value in content.values())
        reserve(BYTES_PER_VALUE * len(ids) * len(columns) + BYTES_PER_LETTER * letters)
        schema = pa.schema([(name, pa.string()) for name in columns])
        records = pa.Table.from_pylist([contents[each] for each in ids], schema)
        homes = ledger.entities.of(ledger.rows(ids))
        return _merged(connection, feed, pa.array(ids, pa.string()), homes, records, choice)


def page_of(caller: Caller, feed: Feed, choice: Choice, page: Page) -> Json:
    """The cursor is an entity's id, so that writes between pages neither hide nor repeat an entity."""
    with held(caller, feed) as memory:
        sizes = np.bincount(memory.ledger.entities.of_row)
        entities = np.flatnonzero(sizes >= choice.min_size)
        entities = entities[entities > page.position]
        shown = entities[: page.limit]
        merged = some(caller, feed, memory, shown, choice)
    return page_reply(json_rows(merged.whole()), shown[-1] if len(entities) > page.limit else None)


def entity(caller: Caller, feed: Feed, written: str, freshness: Freshness) -> Json:
    current = int(written) if written.isascii() and written.isdigit() and len(written) < 19 else None
    with held(caller, feed) as memory:
        with caller.database.read() as connection:
            while current and not len(memory.ledger.entities.members(np.array([current]))):
                current = feed_rows.successor(connection, feed.id, current, memory.revision)
        merged = current and some(caller, feed, memory, np.array([current]), Choice(freshness.newest))
    if not merged:
        raise not_found("entity", written)
    _, _, members, *values = json_rows(merged.whole())[0].values()
    records = json_rows(merged.records.take(merged.members.rows))
    return {
        "entity": current,
        "members": members,
        "record": dict(zip(merged.records.column_names, values, strict=True)),
        "records": [
            {feed.settings["id_field"]: each, **record} for each, record in zip(members, records, strict=True)
        ],
    }
