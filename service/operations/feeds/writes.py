"""Upserts and deletes. Each clusters again the part of the feed that it touches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import fields
from isopleth.algorithms.tables import names
from isopleth.algorithms.tables.expected_columns import refuse_misspelt
from isopleth.algorithms.tables.ids import id_of
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.operations.feeds.arrivals import (
    RECORDS_PER_CHUNK,
    Arrivals,
    Changes,
    can_be_stored,
    check_ids,
    stored_contents,
    take,
)
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.edit import LARGE_FEED, SMALL_FEED, Edit, editing
from isopleth.service.operations.feeds.versions import stored_version, version_of
from isopleth.service.operations.idempotency import Once

# A feed learns again when this share of it has changed. A large one's estimates move less and cost more.
RELEARN_SHARE, LARGE_RELEARN_SHARE = 0.04, 0.2


def upsert(caller: Caller, feed: Feed, arrivals: Arrivals, once: Once) -> list[Json]:
    arrivals.require_ids()
    with editing(caller, feed, arrivals) as edit:
        if (earlier := once.earlier(edit.connection)) is not None:
            return earlier
        ledger = edit.memory.ledger
        check_ids(ids := arrivals.stored_ids(ledger), ledger, feed.settings["id_field"])
        changes = arrivals.changes(edit.connection, edit.feed, ledger, ids, caller.progress)
        if changes.ids:
            _put(edit, arrivals, changes)
        ledger = edit.memory.ledger
        rows = ledger.rows(ids)
        places = zip(ledger.entities.of(rows).tolist(), ledger.probabilities[rows].tolist(), strict=True)
        results = []
        for record_id, shown_id in zip(ids, arrivals.shown(ids), strict=True):
            entity, probability = next(places) if record_id in ledger.ids else (None, None)
            results.append({"id": shown_id, "entity": entity, "probability": probability})
        return edit.commit(results, once)


def _put(edit: Edit, arrivals: Arrivals, changes: Changes) -> None:
    feed, revision, count = edit.feed, edit.revision, len(changes.ids)
    revision.count_columns(changes.column_counts, sent := arrivals.whole.column_names)
    if not feed.compared and (blank := [name for name in sent if name not in feed.roles]):
        # No record has a value, and a feed needs one column to compare.
        changes.keep_blank(blank[0])
        revision.count_columns({blank[0]: 1}, blank)
    fields.check(feed.fields, [], "fields")
    if not feed.records:  # later, the feed knows which columns to expect
        refuse_misspelt(
            [name for name in sent if name not in feed.rules.columns], set(feed.rules.columns) - set(sent)
        )
    feed.numeric_ids &= arrivals.are_numbers
    feed.unlearned += count
    size = feed.records + count
    is_outdated = edit.memory.is_provisional or set(edit.memory.columns) != set(feed.compared)
    is_due = (
        is_outdated or feed.unlearned >= (RELEARN_SHARE if size <= LARGE_FEED else LARGE_RELEARN_SHARE) * size
    )
    # Learning from scratch costs no more than placing a batch that doubles the feed.
    learns = count >= feed.records or (size <= SMALL_FEED and is_due)
    records = take(arrivals.records, changes.places)
    edit.begin(count, records, learns=learns)
    rows = edit.memory.put(changes.ids, records, edit.progress)
    edit.regroup(None if learns else rows, dict(zip(rows.tolist(), changes.contents, strict=True)))
    edit.wants_rebuild = is_due and not learns


def remove_one(caller: Caller, feed: Feed, written: str, version: str | None) -> None:
    """With a version, a newer record is kept, and the delete may arrive before its record."""
    with editing(caller, feed) as edit:
        if version is not None:
            _require_versions(edit.feed)
        record_id = edit.memory.ledger.stored_id(id_of(written), written)
        if (version is None or not can_be_stored(record_id)) and record_id not in edit.memory.ledger.ids:
            raise not_found("record", record_id)
        asked = None if version is None else (version_of(version, "version", "A delete"), version)
        _remove(edit, {record_id: asked})
        edit.commit(None, Once())
    caller.database.empty_log()


def remove(caller: Caller, feed: Feed, arrivals: Arrivals, once: Once) -> list[Json]:
    arrivals.require_ids()
    with editing(caller, feed, arrivals) as edit:
        if (earlier := once.earlier(edit.connection)) is not None:
            return earlier
        ledger = edit.memory.ledger
        check_ids(ids := arrivals.stored_ids(ledger), ledger, feed.settings["id_field"])
        # A lone `version` column asks for versioned deletes. Among other columns it is just a field.
        if [names.folded(name) for name in arrivals.whole.column_names] == ["version"]:
            _require_versions(edit.feed)
        (places, versions), written = arrivals.newest(ids), arrivals.versions()
        asked = {each: (versions[at], written[at]) if written else None for each, at in places.items()}
        gone = set(_remove(edit, asked))
        shown = zip(ids, arrivals.shown(ids), strict=True)
        results = edit.commit([{"id": shown_id, "deleted": each in gone} for each, shown_id in shown], once)
    caller.database.empty_log()
    return results


def _require_versions(feed: Feed) -> None:
    if not feed.settings["version_field"]:
        raise InputError("A delete takes a version only in a feed with a version_field.", field="version")


def _remove(edit: Edit, asked: Mapping[str, tuple[Decimal, str] | None]) -> list[str]:
    """By id, each delete's version as a number and as written. Returns the records that were stored."""
    ledger, name, ids = edit.memory.ledger, edit.feed.settings["version_field"], list(asked)
    tombstones: dict[str, str | None] = {}
    lost: Counter[str] = Counter()
    for start, stop in spans(len(ids), RECORDS_PER_CHUNK):
        edit.caller.progress.report(0)
        stored = stored_contents(edit.connection, edit.feed, ledger, ids[start:stop])
        for record_id in ids[start:stop]:
            held, version, is_alive = stored.get(record_id, {}), asked[record_id], record_id in ledger.ids
            if is_alive and (not version or version[0] >= stored_version(held, name)):
                tombstones[record_id] = version[1] if version else held.get(name)
                lost.update(held.keys())
            elif version and version[0] > stored_version(held, name):
                tombstones[record_id] = version[1]
    gone = [each for each in tombstones if each in ledger.ids]
    if gone:
        edit.revision.count_columns({column: -count for column, count in lost.items()})
        _take_out(edit, gone)
    elif tombstones:
        edit.begin(0)
    edit.revision.tombstone(tombstones)
    return gone


def _take_out(edit: Edit, ids: Sequence[str]) -> None:
    memory, revision, feed = edit.memory, edit.revision, edit.feed
    left = feed.records - len(ids)
    loses_column = bool(feed.compared) and memory.has_lost_column(feed)
    learns = loses_column and 0 < left <= SMALL_FEED
    edit.begin(len(ids), learns=learns)
    entities = memory.ledger.entities.of(memory.ledger.rows(ids))
    memory.remove(ids)
    mates = memory.ledger.entities.members(entities).astype(np.int32)
    remaining, firsts = np.unique(memory.ledger.entities.of(mates), return_index=True)
    emptied = len(np.setdiff1d(entities, remaining))
    revision.log_deletions(ids, entities.tolist(), emptied)
    gone = set(ids)
    for pair in [pair for pair in memory.decisions if not gone.isdisjoint(pair)]:
        del memory.decisions[pair]
        revision.decide(pair, None)
    feed.unlearned += len(ids)
    if not left:
        revision.drop_estimates()
        memory.empty(feed)
    else:
        edit.regroup(None if learns else mates[firsts], {})
        edit.wants_rebuild = loses_column and not learns
