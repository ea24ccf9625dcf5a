"""Making, listing and deleting feeds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace

from sqlalchemy import Connection

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.dedup import fields
from isopleth.algorithms.tables import names
from isopleth.service.context import Caller
from isopleth.service.errors import Problem
from isopleth.service.json_text import moment
from isopleth.service.operations import jobs
from isopleth.service.operations.feeds import change_log, unlisted
from isopleth.service.operations.feeds.definition import Feed, FeedOptions, agrees_with, find, named, reloaded
from isopleth.service.operations.feeds.edit import LARGE_FEED, SMALL_FEED, Edit, editing, request_rebuild
from isopleth.service.operations.feeds.memory import stored_estimates
from isopleth.service.operations.feeds.model_seed import ModelSeed
from isopleth.service.operations.idempotency import Once
from isopleth.service.operations.name_search import MAX_NAME_LENGTH, NameSearch
from isopleth.service.operations.paging import Page
from isopleth.service.store import feed_rows, feed_writes
from isopleth.service.store.database import lock
from isopleth.service.store.exclusive import exclusive
from isopleth.service.store.relations import new_id

CHANGEABLE = ("threshold", "match_on", "must_agree")  # once a feed holds records


def put(caller: Caller, name: str, asked: FeedOptions) -> bool:
    """Makes the feed or replaces its settings. Returns whether it is new."""
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"A feed's name has at most {MAX_NAME_LENGTH} characters.", field="name")
    with caller.database.read() as connection:
        feed = named(caller, connection, name)
    if feed and feed.records and asked.model == feed.settings["model"]:
        # What the feed took from its model need not be said again, and the model may be gone.
        settings = asked.settled(feed.settings if asked.model else {})
        if agrees_with(settings["fields"], feed.settings["fields"]):
            settings["fields"] = feed.settings["fields"]
    elif asked.model:
        return _start_from(caller, name, ModelSeed(caller, asked), feed)
    else:
        settings = asked.settled({})
    if not feed:
        with caller.database.write() as connection:
            if not (feed := _claim(caller, connection, name)):
                feed_writes.create(connection, asdict(Feed(new_id(), caller.team, name, settings)))
                return True
    if settings != feed.settings:
        with editing(caller, feed) as edit:
            stored = edit.feed.settings
            changed = [each for each in settings if each not in CHANGEABLE and settings[each] != stored[each]]
            if edit.feed.records and changed:
                raise _holds_records(name, changed)
            _change(edit, settings)
    return False


def patch(caller: Caller, name: str, changes: Json) -> None:
    """Changes only the given settings. Unlike a PUT, it may change what a feed with records compares."""
    with editing(caller, find(caller, name)) as edit:
        feed = edit.feed
        settings = FeedOptions(**feed.settings | changes).settled({})
        if feed.records:
            known = {*feed.columns, *feed.compared, *feed.roles}
            if source := settings["source_field"]:
                settings["source_field"] = names.require(source, known, "source_field")
            settings["fields"] = settings["fields"] and [
                replace(each, columns=tuple(names.require(c, known, "fields") for c in each.columns)).shown()
                for each in fields.parse(settings["fields"])
            ]
            settings = FeedOptions(**settings).settled({})
            if changes.keys() & {"fields", "source_field"}:
                fields.check(replace(feed, settings=settings).fields, [], "fields")
        if settings != feed.settings:
            _change(edit, settings)


def _claim(caller: Caller, connection: Connection, name: str) -> Feed | None:
    """Locks the name, and gives the feed that has it."""
    lock(connection, "feed name", caller.team, name)
    return named(caller, connection, name)


def _start_from(caller: Caller, name: str, seed: ModelSeed, earlier: Feed | None) -> bool:
    """An empty feed of that name is replaced, and its log and its count of entity ids go on."""
    feed = Feed(new_id(), caller.team, name, seed.settings)
    if earlier:
        if earlier.records:
            raise _holds_records(name)
        carried = ("last_entity", "last_change", "numeric_ids", "created_at")
        feed = replace(feed, **{each: getattr(earlier, each) for each in carried})
    spare: str | None = feed.id
    try:
        seed.fill(caller, feed, earlier)
        with caller.database.read() as connection:
            rival = named(caller, connection, name)
        with _locked(caller, (rival or feed).id) as connection:
            found = _claim(caller, connection, name)
            if found and found.records and found.settings == seed.settings:
                return False
            if (found and found.id) != (rival and rival.id) or _log_end(found) != _log_end(earlier):
                raise _holds_records(name)
            if found:
                _unlist(connection, found.id)
            reloaded(connection, feed.id)  # the sweep has not taken it
            feed_writes.save(connection, feed.id, team=caller.team, name=name, created_at=feed.created_at)
        spare = found.id if found else None
    finally:
        if spare:
            _destroy(replace(caller, progress=Progress()), spare)
    return found is None


def _log_end(feed: Feed | None) -> tuple[str, int] | None:
    return (feed.id, feed.last_change) if feed and feed.last_change else None


def _holds_records(name: str, changed: Sequence[str] = ()) -> Problem:
    detail = f"The feed {name!r} holds records, so a PUT can change only its threshold and rules."
    if changed:
        detail += f" A PUT replaces all settings, and this one would change {' and '.join(changed)}."
    detail += " Change it with PATCH, delete it, or use another name."
    return Problem(409, "feed_not_empty", detail)


def _change(edit: Edit, settings: Json) -> None:
    feed, memory = edit.feed, edit.memory
    feed.settings = settings
    if feed.records:
        known = [*feed.columns, *feed.compared, *edit.revision.stored.rules.columns]
        feed.settings |= feed.rules.renamed(lambda name, at: names.require(name, set(known), at)).shown()
        feed.rules.check(feed.roles)
    is_outdated = not memory.follows(feed) or settings["fields"] != edit.revision.stored.settings["fields"]
    learns = is_outdated and 0 < feed.records <= LARGE_FEED and bool(feed.compared)
    edit.begin(0, learns=learns)
    memory.table.fixed_threshold = settings["threshold"]
    if not feed.records:
        edit.revision.count_columns({})
        edit.revision.drop_estimates()
        memory.empty(feed)
    elif learns:
        edit.regroup(None, {})
    elif feed.records <= SMALL_FEED and not is_outdated:
        edit.regroup(memory.table.records.rows(), {})
    else:
        edit.needs_rebuild = True
    edit.commit(None, Once())


def shown(connection: Connection, feed: Feed) -> Json:
    learned = stored_estimates(connection, feed)
    return {
        "name": feed.name,
        **feed.settings,
        "compared": [each.shown() for each in (learned.fields if learned else feed.fields)],
        "columns": feed.columns,
        "records": feed.records,
        "entities": feed.entities,
        "cursor": change_log.last_cursor(connection, feed),
        "rebuild": jobs.unfinished(connection, feed.id),
        "created_at": moment(feed.created_at),
    }


def described(caller: Caller, name: str) -> Json:
    feed = find(caller, name)
    with caller.database.read() as connection:
        return shown(connection, feed)


def listed(caller: Caller, wanted: NameSearch, page: Page) -> Json:
    with caller.database.read() as connection:
        rows = feed_rows.listed(connection, caller.team, page.keyset, wanted.search)
        return page.by_column(rows, "id", lambda row: shown(connection, Feed(*row)))


def rebuild(caller: Caller, name: str, once: Once) -> str:
    def request() -> str:
        job_id = request_rebuild(caller, connection, feed)
        reloaded(connection, feed.id)  # it was not deleted first, and cannot be until this commits
        return job_id

    feed = find(caller, name)
    with caller.database.write() as connection:
        return once.do(connection, request)


def remove(caller: Caller, name: str) -> None:
    _destroy(caller, find(caller, name).id)


def _destroy(caller: Caller, feed_id: str) -> None:
    with _locked(caller, feed_id) as connection:
        _unlist(connection, feed_id)
    unlisted.clear(caller.service, feed_id)


@contextmanager
def _locked(caller: Caller, feed_id: str) -> Iterator[Connection]:
    """A transaction between two of the feed's writes."""
    with (
        caller.service.turns.take(caller.progress, "feed", feed_id),
        exclusive(caller.database, "feed", feed_id, progress=caller.progress) as hold,
        hold.transaction() as connection,
    ):
        yield connection


def _unlist(connection: Connection, feed_id: str) -> None:
    lock(connection, "feed jobs", feed_id)
    jobs.forget(connection, feed_id)
    feed_writes.unlist(connection, feed_id)
