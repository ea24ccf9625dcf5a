"""Upserts, deletes and decisions. Each clusters again the part of the feed that it touches."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import orjson
import pyarrow as pa
from sqlalchemy import Connection, delete, insert

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.methods.dedup import check_fields
from isopleth.service.broker import Lane
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, not_found
from isopleth.service.operations import jobs
from isopleth.service.operations.feeds.arrivals import LONGEST_ID, Arrivals, stored_version, version_of
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.memory import Memory
from isopleth.service.operations.feeds.revision import Assignment, Revision, writing
from isopleth.service.operations.idempotency import Once
from isopleth.service.store import feed_rows
from isopleth.service.store.relations.feeds import feed_decisions

# A feed learns again when it has changed by a share of its size: at once while that is quick, else as a job.
SMALL, LARGE = 2000, 20_000
SHARE, LARGE_SHARE = 0.04, 0.2


def upsert(caller: Caller, feed: Feed, arrivals: Arrivals, once: Once) -> list[Json]:
    def write() -> list[Json]:
        ledger = memory.ledger
        known = [each for each in arrivals.ids if feed.settings["version_field"] or each in ledger.row_of]
        if changes := arrivals.changes(feed_rows.contents(connection, feed.id, known), ledger.row_of):
            _put(caller, connection, feed, memory, arrivals, changes)
        ledger = memory.ledger
        rows = ledger.rows(arrivals.ids)
        places = zip(ledger.entities.of(rows).tolist(), ledger.probabilities[rows].tolist(), strict=True)
        results = []
        for record_id, as_sent in zip(arrivals.ids, arrivals.as_sent, strict=True):
            entity, probability = next(places) if record_id in ledger.row_of else (None, None)
            results.append({"id": as_sent, "entity": entity, "probability": probability})
        return results

    with writing(caller, feed) as (connection, feed, memory):
        return once.do(connection, write)


def _put(
    caller: Caller,
    connection: Connection,
    feed: Feed,
    memory: Memory,
    arrivals: Arrivals,
    changes: Mapping[str, int],
) -> None:
    feed.columns = list(dict.fromkeys([*feed.columns, *arrivals.records.column_names]))
    check_fields(feed.compared, [], "fields")
    feed.numeric_ids &= arrivals.are_numbers
    feed.unlearned += len(changes)
    size, is_outdated = feed.records + len(changes), not memory.compares(feed.compared)
    is_due = is_outdated or feed.unlearned >= (SHARE if size <= LARGE else LARGE_SHARE) * size
    # Learning from scratch costs no more than placing a batch that doubles the feed.
    learns = len(changes) >= feed.records or (size <= SMALL and is_due)
    memory.is_sound = False
    if learns and is_outdated:
        memory.start(feed, feed.compared)
        memory.replay(connection, feed, Progress())
    places = list(changes.values())
    rows = memory.put(list(changes), arrivals.records.take(pa.array(places)), Progress(), to_learn=learns)
    contents = {
        row: orjson.dumps(arrivals.objects[place]) for row, place in zip(rows.tolist(), places, strict=True)
    }
    regroup(Revision(connection, feed), memory, None if learns else rows, contents)
    if is_due and not learns:
        with suppress(Problem):  # the queue is full; a later write will try again
            request_rebuild(caller, connection, feed)


def regroup(
    revision: Revision, memory: Memory, changed: np.ndarray | None, contents: Mapping[int, bytes]
) -> None:
    """Around the changed rows or, with None, everywhere after learning again. It ends the revision."""
    table, feed = memory.table, revision.feed
    table.decisions = memory.ledger.decided(memory.decisions)
    if changed is None:
        grouping = table.learn(Progress())
        revision.keep_weights(table.fields, table.weights)
    else:
        grouping = table.regroup(changed, memory.ledger.entities, Progress())
    memory.ledger.note(revision.settle(memory.ledger, Assignment.of(grouping), contents))
    revision.save()
    memory.revision, memory.learned_at, memory.decided_at = feed.revision, feed.learned_at, feed.decided_at


def request_rebuild(caller: Caller, connection: Connection, feed: Feed) -> str:
    """One that is under way also takes in every write that is made before it ends."""
    lane: Lane = "small" if feed.records <= LARGE else "large"
    return jobs.unfinished(connection, feed.id) or jobs.submit(caller, connection, "rebuild", feed.id, lane)


def remove(caller: Caller, feed: Feed, record_id: str, version: str | None) -> None:
    """With a version, a newer record is kept, and the delete may arrive before its record."""
    with writing(caller, feed) as (connection, feed, memory):
        field = feed.settings["version_field"]
        if version is None:
            _row(memory, record_id)
        elif not field:
            raise InputError("A delete takes a version only in a feed with a version_field.", field="version")
        elif len(record_id) > LONGEST_ID:
            raise not_found("record", record_id)
        held = feed_rows.contents(connection, feed.id, [record_id]).get(record_id, {}).get(field)
        if version is not None and version_of(version, "version", "A delete") < stored_version(held):
            return
        memory.is_sound = False
        revision = Revision(connection, feed)
        revision.tombstone(record_id, version or held)
        if record_id in memory.ledger.row_of:
            _take_out(revision, memory, record_id)
        else:
            revision.save()
    caller.database.empty_log()


def _take_out(revision: Revision, memory: Memory, record_id: str) -> None:
    row, entities = memory.ledger.rows([record_id]), memory.ledger.entities
    entity = entities.of(row)
    mates = np.setdiff1d(entities.members(entity), row).astype(np.int32)
    memory.remove([record_id])
    revision.log_deletion(record_id, int(entity[0]), was_alone=not len(mates))
    for pair in [pair for pair in memory.decisions if record_id in pair]:
        _forget(revision, memory, pair)
    revision.feed.unlearned += 1
    regroup(revision, memory, mates, {})


def decide(caller: Caller, feed: Feed, a: str, b: str, same: bool) -> Json:
    with writing(caller, feed) as (connection, feed, memory):
        rows, pair = np.array([_row(memory, a), _row(memory, b)], np.int32), (min(a, b), max(a, b))
        if memory.decisions.get(pair) != same:
            _refuse_contradiction(memory, {**memory.decisions, pair: same})
            memory.is_sound = False
            revision = Revision(connection, feed)
            _forget(revision, memory, pair)
            connection.execute(
                insert(feed_decisions), {"feed": feed.id, "a": pair[0], "b": pair[1], "same": same}
            )
            memory.decisions[pair] = same
            regroup(revision, memory, rows, {})
        entities = memory.ledger.entities.of(rows).tolist()
    return {"a": feed.shown_id(a), "b": feed.shown_id(b), "same": same, "entities": entities}


def _row(memory: Memory, record_id: str) -> int:
    if record_id not in memory.ledger.row_of:
        raise not_found("record", record_id)
    return memory.ledger.row_of[record_id]


def _forget(revision: Revision, memory: Memory, pair: tuple[str, str]) -> None:
    memory.decisions.pop(pair, None)
    revision.feed.decided_at = revision.feed.revision
    revision.connection.execute(delete(feed_decisions).filter_by(feed=revision.feed.id, a=pair[0], b=pair[1]))


def _refuse_contradiction(memory: Memory, decisions: Mapping[tuple[str, str], bool]) -> None:
    for rows in memory.table.contradictions(memory.ledger.decided(decisions)):
        a, b = (memory.ledger.ids[row] for row in rows)
        detail = f"{a!r} and {b!r} would be both apart and the same. Reverse an earlier decision first."
        raise Problem(409, "contradictory_decision", detail)
