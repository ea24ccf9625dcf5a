"""Questions to a feed, which change nothing."""

import sys
from collections import Counter
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import explanation, lookup
from isopleth.algorithms.dedup.graph import Pairs
from isopleth.algorithms.methods.dedup import DedupModel
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.feeds.arrivals import Arrivals
from isopleth.service.operations.feeds.definition import Feed, afresh
from isopleth.service.operations.feeds.memory import Memory, held
from isopleth.service.operations.paging import Page, page_reply
from isopleth.service.operations.results import Fitted
from isopleth.service.store import feed_rows

CANDIDATES = 5
MATCHES_PER_CHUNK = 5000
# Of a reply, while it is made.
BYTES_PER_MATCH, BYTES_PER_PLACE, BYTES_PER_VALUE, BYTES_PER_LETTER = 1500, 150, 100, 4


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
            is_stored = pa.array(
                [each in memory.ledger.row_of for each in arrivals.stored_ids(memory.ledger)]
            )
            records = records.drop_columns(source).append_column(
                source, pc.if_else(is_stored, None, records[source])
            )
        for start, stop in spans(len(results), MATCHES_PER_CHUNK):
            caller.progress.report(start / len(results))
            _match(feed, memory, records.slice(start, stop - start), results[start:stop])
    return results


def _match(feed: Feed, memory: Memory, records: pa.Table, results: list[Json]) -> None:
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
        are_numbers = afresh(connection, feed.id).numeric_ids
    return table.set_column(0, "id", table["id"].cast(pa.int64())) if are_numbers else table


def entity(caller: Caller, feed: Feed, written: str) -> Json:
    current = int(written) if written.isascii() and written.isdigit() and len(written) < 19 else None
    with held(caller, feed) as memory, caller.database.read() as connection:
        while current and not len(rows := memory.ledger.entities.members(np.array([current]))):
            current = feed_rows.successor(connection, feed.id, current, memory.revision)
        if not current:
            raise not_found("entity", written)
        ids = [memory.ledger.ids[row] for row in rows]
        contents = feed_rows.contents(connection, feed.id, ids)
        blanks = dict(zip(ids, lookup.blank_columns(memory.table, rows), strict=True))
    columns = list(dict.fromkeys([*feed.columns, *feed.compared, *feed.roles]))
    letters = sum(len(value or "") for content in contents.values() for value in content.values())
    reserve(BYTES_PER_VALUE * len(contents) * len(columns) + BYTES_PER_LETTER * letters)
    members = sorted(contents, key=lambda each: (len(each), each))
    shown: list[Json] = [
        {feed.settings["id_field"]: feed.shown_id(each), **dict.fromkeys(columns), **contents[each]}
        for each in members
    ]
    merged = {
        name: _commonest([contents[each].get(name) for each in members if name not in blanks[each]])
        or _commonest([record[name] for record in shown])
        for name in columns
    }
    shown_ids = list(map(feed.shown_id, members))
    return {"entity": current, "members": shown_ids, "record": merged, "records": shown}


def _commonest(values: list[str | None]) -> str | None:
    """Of equally common values the longest, which is the least likely to be cut short."""
    counts = Counter(filter(None, values))
    return max(counts, key=lambda value: (counts[value], len(value)), default=None)


def review(caller: Caller, feed: Feed, page: Page) -> Json:
    with held(caller, feed) as memory:
        ledger = memory.ledger
        doubts = sorted(
            (abs(probability - memory.table.threshold), a, b, probability)
            for a, (b, probability) in ledger.doubts.items()
            if b in ledger.row_of and (min(a, b), max(a, b)) not in memory.decisions
        )
        if not (chosen := doubts[page.span]):
            return page_reply([], None)
        _, firsts, seconds, probabilities = zip(*chosen, strict=True)
        with caller.database.read() as connection:
            contents = feed_rows.contents(connection, feed.id, [*firsts, *seconds])
        pairs = Pairs(ledger.rows(firsts), ledger.rows(seconds))
        sides = [(contents.get(a, {}), contents.get(b, {})) for a, b in zip(firsts, seconds, strict=True)]
        explained = explanation.explain(
            memory.table, pairs, sides, [name for name in feed.compared if name in memory.columns]
        )
        same = (ledger.entities.of(pairs.a) == ledger.entities.of(pairs.b)).tolist()
    items = [
        {
            "a": feed.shown_id(a),
            "b": feed.shown_id(b),
            **asdict(evidence),
            "probability": probability,
            "same": is_same,
        }
        for a, b, probability, evidence, is_same in zip(
            firsts, seconds, probabilities, explained, same, strict=True
        )
    ]
    return page.by_position(items, len(doubts))


def model_review(fitted: Fitted, page: Page) -> Json:
    model = fitted.model.as_kind(DedupModel, "pairs to review")
    threshold = model.params.threshold
    a, b, probabilities = model.grouping(threshold).doubts()
    chosen = np.argsort(abs(probabilities - threshold), kind="stable")[page.span]
    pairs = Pairs(a[chosen], b[chosen])
    found = fitted.ids_of(pairs.a.tolist()), fitted.ids_of(pairs.b.tolist()), probabilities[chosen].tolist()
    items = [
        {"a": first, "b": second, **evidence, "probability": probability}
        for first, second, probability, evidence in zip(*found, model.explained(pairs), strict=True)
    ]
    return page.by_position(items, len(a))
