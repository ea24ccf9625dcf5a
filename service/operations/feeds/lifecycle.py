"""Making, listing and deleting feeds."""

import time
from dataclasses import asdict, replace

from sqlalchemy import Connection, insert, select, update

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.json_text import moment
from isopleth.service.operations import jobs
from isopleth.service.operations.feeds import unlisted, writes
from isopleth.service.operations.feeds.definition import Feed, FeedOptions, find, named
from isopleth.service.operations.feeds.model_seed import Seed
from isopleth.service.operations.feeds.revision import Revision, locked, writing
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store.database import lock
from isopleth.service.store.relations import feeds as stored
from isopleth.service.store.relations import new_id

LONGEST_NAME = 200


def put(caller: Caller, name: str, asked: FeedOptions) -> bool:
    """Tells whether the feed is new."""
    if len(name) > LONGEST_NAME:
        raise InputError(f"A feed's name has at most {LONGEST_NAME} characters.", field="name")
    with caller.database.read() as connection:
        feed = named(caller, connection, name)
    if feed and feed.records and asked.model == feed.settings["model"]:
        # What the feed took from its model need not be said again, and the model may be gone.
        settings = asked.settled({**feed.settings, "threshold": None} if asked.model else {})
        if set(settings["fields"] or ()) == set(feed.settings["fields"] or ()):
            settings["fields"] = feed.settings["fields"]
        if settings != feed.settings:
            _change(caller, feed, settings)
        return False
    if asked.model:
        return _start_from(caller, name, Seed(caller, asked), feed)
    settings = asked.settled({})
    with caller.database.write() as connection:
        if not (feed := _claim(caller, connection, name)):
            feed = Feed(new_id(), caller.team, name, settings, time.time(), [])
            connection.execute(insert(stored.feeds), asdict(feed))
            return True
        if feed.settings != settings:
            if feed.records:
                raise _holds_records(name)
            feed.settings, feed.columns = settings, []
            Revision(connection, feed).save()
    return False


def _claim(caller: Caller, connection: Connection, name: str) -> Feed | None:
    """Locks the name, and the feed that has it."""
    lock(connection, "feed name", caller.team, name)
    feed = named(caller, connection, name)
    return feed and locked(connection, feed.id)


def _start_from(caller: Caller, name: str, seed: Seed, earlier: Feed | None) -> bool:
    """An empty feed of that name is replaced, and its log and its count of entity ids go on."""
    feed = Feed(new_id(), caller.team, name, seed.settings, time.time(), [])
    if earlier:
        if earlier.records:
            raise _holds_records(name)
        feed.last_entity, feed.last_change = earlier.last_entity, earlier.last_change
        feed.numeric_ids, feed.created_at = earlier.numeric_ids, earlier.created_at
    spare: str | None = feed.id
    try:
        seed.fill(caller, replace(feed, created_at=time.time()))
        with caller.database.write() as connection:
            rival = _claim(caller, connection, name)
            if rival and rival.records and rival.settings == seed.settings:
                return False
            if rival and rival.last_change != feed.last_change:
                raise _holds_records(name)
            if rival:
                unlisted.discard(connection, rival.id)
                connection.execute(update(stored.feed_changes).filter_by(feed=rival.id).values(feed=feed.id))
            listing = {"team": caller.team, "name": name, "created_at": feed.created_at}
            locked(connection, feed.id)
            connection.execute(update(stored.feeds).filter_by(id=feed.id).values(listing))
        spare = rival.id if rival else None
    finally:
        if spare:
            _destroy(caller, spare)
    return rival is None


def _holds_records(name: str) -> Problem:
    detail = (
        f"The feed {name!r} holds records, so only its threshold can change. Delete it, or use another name."
    )
    return Problem(409, "feed_not_empty", detail)


def _change(caller: Caller, feed: Feed, settings: Json) -> None:
    with writing(caller, feed) as (connection, feed, memory):
        if {**settings, "threshold": None} != {**feed.settings, "threshold": None}:
            raise _holds_records(feed.name)
        memory.is_sound = False
        feed.settings, memory.table.fixed_threshold = settings, settings["threshold"]
        revision = Revision(connection, feed)
        if feed.records <= writes.SMALL:
            writes.regroup(revision, memory, memory.table.index.rows(), {})
        else:
            revision.save()
            writes.request_rebuild(caller, connection, feed)


def shown(connection: Connection, feed: Feed) -> Json:
    return {
        "name": feed.name,
        **feed.settings,
        "records": feed.records,
        "entities": feed.entities,
        "rebuild": jobs.unfinished(connection, feed.id),
        "created_at": moment(feed.created_at),
    }


def described(caller: Caller, name: str) -> Json:
    feed = find(caller, name)
    with caller.database.read() as connection:
        return shown(connection, feed)


def listed(caller: Caller, page: Page) -> Json:
    with caller.database.read() as connection:
        query = select(stored.feeds).where(stored.feeds.c.team == caller.team)
        return page_of(
            connection, query, stored.feeds.c.id, page, lambda row: shown(connection, Feed(**row._mapping))
        )


def rebuild(caller: Caller, name: str, once: Once) -> str:
    feed = find(caller, name)
    with caller.database.write() as connection:
        return once.do(
            connection, lambda: writes.request_rebuild(caller, connection, locked(connection, feed.id))
        )


def remove(caller: Caller, name: str) -> None:
    _destroy(caller, find(caller, name).id)


def _destroy(caller: Caller, feed_id: str) -> None:
    with caller.database.write() as connection:
        # Before the feed's lock: a rebuild that is storing its result holds its job, and wants that lock.
        jobs.forget(connection, feed_id)
        lock(connection, "feed", feed_id)
        unlisted.discard(connection, feed_id)
    unlisted.clear(caller.service, feed_id)
