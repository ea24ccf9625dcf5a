"""Which entity each record is in, and which a new one would join."""

import sys

import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import lookup
from isopleth.service.context import Caller
from isopleth.service.operations.feeds.arrivals import Arrivals
from isopleth.service.operations.feeds.definition import Feed, reloaded
from isopleth.service.operations.feeds.memory import FeedMemory, held
from isopleth.service.store import feed_rows

CANDIDATES = 5
MATCHES_PER_CHUNK = 5000
# Of a reply, while it is made.
BYTES_PER_MATCH, BYTES_PER_PLACE = 1500, 150


def match(caller: Caller, feed: Feed, arrivals: Arrivals) -> list[Json]:
    results: list[Json] = [
        {"id": each, "entity": None, "probability": 1.0, "candidates": []} for each in arrivals.shown_ids
    ]
    with held(caller, feed) as memory:
        if not memory.table.records.count or not results:
            return results
        reserve(BYTES_PER_MATCH * len(results))
        records = arrivals.records
        if (source := feed.settings["source_field"]) in records.column_names:
            # A record that is stored already is no rival of itself.
            is_stored = pa.array([each in memory.ledger.ids for each in arrivals.stored_ids(memory.ledger)])
            records = records.drop_columns(source).append_column(
                source, pc.if_else(is_stored, None, records[source])
            )
        for start, stop in spans(len(results), MATCHES_PER_CHUNK):
            caller.progress.report(start / len(results))
            _match(feed, memory, records.slice(start, stop - start), results[start:stop])
    return results


def _match(feed: Feed, memory: FeedMemory, records: pa.Table, results: list[Json]) -> None:
    ledger = memory.ledger
    matches = lookup.match(memory.table, ledger.entities, records)
    found = matches.records, matches.rows, ledger.entities.of(matches.rows), matches.probabilities.round(4)
    for place, row, entity, probability in zip(*(part.tolist() for part in found), strict=True):
        result = results[place]
        if not result["candidates"]:
            joins = probability >= memory.table.threshold
            result["entity"] = entity if joins else None
            result["probability"] = probability if joins else round(1 - probability, 4)
        if len(result["candidates"]) < CANDIDATES:
            result["candidates"].append(
                {"id": feed.shown_id(ledger.ids[row]), "entity": entity, "probability": probability}
            )


def records(caller: Caller, feed: Feed, after: str, limit: int | None) -> pa.Table:
    """In the order of the ids as text, so that writes between pages neither hide nor repeat a record."""
    reserve(BYTES_PER_PLACE * min(feed.records, limit or feed.records))
    with caller.database.read() as connection:
        table = feed_rows.places(connection, feed.id, after, limit or sys.maxsize)
        are_numbers = reloaded(connection, feed.id).numeric_ids
    return table.set_column(0, "id", table["id"].cast(pa.int64())) if are_numbers else table
