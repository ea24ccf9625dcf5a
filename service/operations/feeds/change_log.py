"""Reads a feed's log. A cursor is an entry's sequence number and its stamp, which no other log has."""

import re

from sqlalchemy import Connection, Row

from isopleth.algorithms.core.state import Json
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, not_found
from isopleth.service.operations.feeds.definition import Feed, named
from isopleth.service.operations.paging import Page, page_reply
from isopleth.service.store import feed_rows
from isopleth.service.store.exclusive import snapshot

STAMP = re.compile(r"-[0-9a-f]{1,16}\Z")


def changes(caller: Caller, name: str, page: Page) -> Json:
    cursor = page.cursor or "0"
    position = Page(cursor=STAMP.sub("", cursor) or cursor).position
    with snapshot(caller.database) as connection:
        if not (feed := named(caller, connection, name)):
            raise not_found("feed", name)
        rows = feed_rows.log(connection, feed.id, position, min(position + page.limit, feed.last_change))
        if position:
            _check_cursor(connection, feed, cursor, rows[0] if rows else None)
    rows = rows[1:] if position else rows
    items = [
        {
            "sequence": sequence,
            "type": kind,
            "id": feed.shown_id(each),
            "entity": entity,
            "previous": previous,
        }
        for sequence, kind, each, entity, previous, _ in rows
    ]
    cursor = _cursor(rows[-1]) if rows else cursor
    return page_reply(items, cursor if position + len(rows) < feed.last_change else None) | {"cursor": cursor}


def last_cursor(connection: Connection, feed: Feed) -> str:
    last = feed_rows.log(connection, feed.id, feed.last_change, feed.last_change)
    return _cursor(last[0]) if last else "0"


def _cursor(entry: Row) -> str:
    return str(entry.sequence) if entry.stamp is None else f"{entry.sequence}-{entry.stamp:x}"


def _check_cursor(connection: Connection, feed: Feed, cursor: str, entry: Row | None) -> None:
    if entry and cursor == _cursor(entry):
        return
    # A release without stamps began this log, and gave bare numbers for as long as it ran beside this one.
    if entry and cursor.isdigit() and feed_rows.log(connection, feed.id, 1, 1)[0].stamp is None:
        return
    detail = (
        "This feed's log never gave that cursor: the feed was made again, or the database has lost its last "
        "writes. Drop your copy of the entities, and read the log from its start."
    )
    raise Problem(409, "unknown_cursor", detail, {"cursor": [detail]})
