"""Questions to a feed, which change nothing."""

import sys
from collections import Counter
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import lookup
from isopleth.algorithms.dedup.pairs import Pairs
from isopleth.algorithms.methods.dedup import DedupModel
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.feeds.arrivals import Arrivals
from isopleth.service.operations.feeds.definition import Feed, afresh
from isopleth.service.operations.feeds.memory import held
from isopleth.service.operations.paging import Page, page_reply
from isopleth.service.operations.results import Fitted
from isopleth.service.store import feed_rows
from isopleth.service.store.relations.feeds import feed_changes, feed_successors

CANDIDATES = 5


def match(caller: Caller, feed: Feed, arrivals: Arrivals) -> list[Json]:
    results: list[Json] = [
        {"id": each, "entity": None, "probability": 1.0, "candidates": []} for each in arrivals.as_sent
    ]
    with held(caller, feed) as memory:
        if not memory.table.index.size or not results:
            return results
        ledger, records = memory.ledger, arrivals.records
        if source := feed.settings["source_field"]:
            # A record that is stored already is no rival of itself.
            is_stored = pa.array([str(each) in ledger.row_of for each in arrivals.as_sent])
            records = records.drop_columns(source).append_column(
                source, pc.if_else(is_stored, None, records[source])
            )
        matches = lookup.match(
            memory.table,
            ledger.entities,
            records,
            lambda rows: np.array([ledger.ids[row] for row in rows.tolist()]),
        )
        entities = ledger.entities.of(matches.rows)
        found = matches.records, matches.rows, entities, matches.probabilities.round(4)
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
    return results


def records(caller: Caller, feed: Feed, after: str, limit: int | None) -> pa.Table:
    """In the order of the ids as text, so that writes between pages neither hide nor repeat a record."""
    with caller.database.read() as connection:
        ids, entities, probabilities = feed_rows.places(connection, feed.id, after, limit or sys.maxsize)
        id_type = pa.int64() if afresh(connection, feed.id).numeric_ids else pa.string()
    id_column = pa.array(ids, pa.string()).cast(id_type)
    columns = [id_column, pa.array(entities, pa.int64()), pa.array(probabilities, pa.float64())]
    return pa.table(columns, ["id", "entity", "probability"])


def entity(caller: Caller, feed: Feed, written: str) -> Json:
    current = int(written) if written.isascii() and written.isdigit() and len(written) < 19 else None
    with held(caller, feed) as memory, caller.database.read() as connection:
        while current and not len(rows := memory.ledger.entities.members(np.array([current]))):
            current = connection.scalar(
                select(feed_successors.c.successor).filter_by(feed=feed.id, entity=current)
            )
        if not current:
            raise not_found("entity", written)
        ids = [memory.ledger.ids[row] for row in rows]
        contents = feed_rows.contents(connection, feed.id, ids)
        blanks = dict(zip(ids, lookup.placeholders(memory.table, rows), strict=True))
    members = sorted(contents, key=lambda each: (len(each), each))
    shown: list[Json] = [
        {feed.settings["id_field"]: feed.shown_id(each), **dict.fromkeys(feed.columns), **contents[each]}
        for each in members
    ]
    merged = {
        name: _commonest([contents[each].get(name) for each in members if name not in blanks[each]])
        or _commonest([record[name] for record in shown])
        for name in feed.columns
    }
    shown_ids = list(map(feed.shown_id, members))
    return {"entity": current, "members": shown_ids, "record": merged, "records": shown}


def _commonest(values: list[str | None]) -> str | None:
    """Of equally common values the longest, which is the least likely to be cut short."""
    counts = Counter(filter(None, values))
    return max(counts, key=lambda value: (counts[value], len(value)), default=None)


def changes(caller: Caller, feed: Feed, page: Page) -> Json:
    log = feed_changes.c
    query = select(log.sequence, log.type, log.id, log.entity, log.previous).where(log.feed == feed.id)
    query = query.where(log.sequence > page.position, log.sequence <= feed.last_change)
    with caller.database.read() as connection:
        rows = connection.execute(query.order_by(log.sequence).limit(page.limit)).all()
    last = rows[-1].sequence if rows else page.position
    items = [{**row._asdict(), "id": feed.shown_id(row.id)} for row in rows]
    return page_reply(items, last if last < feed.last_change else None) | {"cursor": str(last)}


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
        explained = lookup.explain(
            memory.table, pairs, sides, [name for name in feed.compared if name in memory.table.fields]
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
