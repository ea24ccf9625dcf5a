"""Making, listing and deleting feeds."""

import time
from dataclasses import asdict

import orjson
from sqlalchemy import Connection, delete, insert, select

from isopleth.algorithms.errors import InputError
from isopleth.algorithms.methods.dedup import DedupModel, check_fields
from isopleth.algorithms.methods.model import Json
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.json_text import moment
from isopleth.service.operations import jobs, results
from isopleth.service.operations.feeds import writes
from isopleth.service.operations.feeds.arrivals import as_texts
from isopleth.service.operations.feeds.finding import Feed, Settings, find, named
from isopleth.service.operations.feeds.memory import Ledger
from isopleth.service.operations.feeds.revision import Revision, Standing, locked, writing
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.database import lock
from isopleth.service.store.relations import feeds as stored
from isopleth.service.store.relations import new_id

LONGEST_NAME = 200


def put(caller: Caller, name: str, asked: Settings) -> bool:
    """Tells whether the feed is new."""
    if len(name) > LONGEST_NAME:
        raise InputError(f"A feed's name has at most {LONGEST_NAME} characters.", field="name")
    with caller.database.read() as connection:
        feed = named(caller, connection, name)
    if feed and feed.records and asked.model == feed.settings["model"]:
        # What the feed took from its model need not be said again, and the model may be gone.
        settings = _settings(asked, {**feed.settings, "threshold": None} if asked.model else {})
        if set(settings["fields"] or ()) == set(feed.settings["fields"] or ()):
            settings["fields"] = feed.settings["fields"]
        if settings != feed.settings:
            _change(caller, feed, settings)
        return False
    seed = Seed(caller, asked) if asked.model else None
    settings = seed.settings if seed else _settings(asked, {})
    with caller.database.write() as connection, feed_rows.overwriting(connection):
        lock(connection, "feed name", caller.team, name)
        if earlier := named(caller, connection, name):
            feed = locked(connection, earlier.id)
            if feed.settings == settings:
                return False
            if feed.records:
                raise _holds_records(name)
            feed.settings, feed.columns = settings, []
        else:
            feed = Feed(new_id(), caller.team, name, settings, time.time(), [])
            connection.execute(insert(stored.feeds), asdict(feed))
        revision = Revision(connection, feed)
        if seed:
            seed.plant(revision)
        revision.save()
    return earlier is None


def _settings(asked: Settings, inherited: Json) -> Json:
    settings = {
        name: inherited.get(name) if value in (None, "") else value for name, value in asdict(asked).items()
    }
    settings["id_field"] = settings["id_field"] or "id"
    roles = [settings[name] for name in ("id_field", "source_field", "version_field") if settings[name]]
    if len(set(roles)) < len(roles):
        raise InputError("id_field, source_field and version_field must be different columns.")
    if settings["fields"] is not None:
        settings["fields"] = list(dict.fromkeys(settings["fields"]))
        check_fields(settings["fields"], roles, "fields")
    return settings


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


class Seed:
    """A fitted model's records and entities, made ready before the transaction."""

    def __init__(self, caller: Caller, asked: Settings) -> None:
        fitted = results.load(caller, str(asked.model))
        if not isinstance(model := fitted.model, DedupModel):
            raise InputError("A feed starts from a model whose algorithm is dedup.", field="model")
        params = model.report["params"]
        inherited = {**params, "id_field": fitted.dataset.row.id_field, "threshold": None}
        self.settings = _settings(asked, inherited)
        if (
            set(self.settings["fields"]) != set(params["fields"])
            or self.settings["source_field"] != params["source_field"]
        ):
            raise InputError(
                "A feed compares what its model did. Leave out fields and source_field.", field="model"
            )
        records = as_texts(fitted.records())
        if self.settings["id_field"] in records.column_names:
            detail = "The model's records have other ids. Upload them with the feed's id_field."
            raise InputError(detail, field="id_field")
        self.columns, self.weights = records.column_names, model.weights
        self.standing = Standing.of(model.grouping(asked.threshold or params["threshold"]))
        self.contents = dict(enumerate(map(orjson.dumps, feed_rows.as_objects(records))))
        ids = fitted.ids.to_pylist()
        self.numeric_ids, self.ledger = isinstance(ids[0], int), Ledger()
        self.ledger.enter(list(map(str, ids)))

    def plant(self, revision: Revision) -> None:
        revision.feed.columns = self.columns
        revision.feed.numeric_ids &= self.numeric_ids
        revision.keep_weights(self.settings["fields"], self.weights)
        revision.settle(self.ledger, self.standing, self.contents)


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
    feed = find(caller, name)
    with caller.database.write() as connection, feed_rows.overwriting(connection):
        # Before the feed's lock: a rebuild that is storing its result holds its job, and wants that lock.
        jobs.forget(connection, feed.id)
        locked(connection, feed.id)
        for table in (
            stored.feed_records,
            stored.feed_changes,
            stored.feed_successors,
            stored.feed_decisions,
        ):
            connection.execute(delete(table).where(table.c.feed == feed.id))
        blobs.remove(connection, feed.id)
        connection.execute(delete(stored.feeds).where(stored.feeds.c.id == feed.id))
    caller.service.cache.drop(("feed", feed.id))
    caller.database.reclaim()
    with caller.database.read() as connection:
        feed_rows.empty_journal(connection)
