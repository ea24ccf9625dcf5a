"""Feeds that no caller sees: those being filled from a model, and those being emptied after a delete.

Both take many short transactions, so that other writes never wait long. A sweep ends what a crash left.
"""

import time

from sqlalchemy import Connection, delete, select, update

from isopleth.service.context import Service
from isopleth.service.operations.feeds.definition import DELETED, STARTING
from isopleth.service.store import blobs, feed_rows
from isopleth.service.store.relations import feeds as stored
from isopleth.service.store.relations.feeds import feeds

ROWS_PER_TRANSACTION = 10_000
ABANDONED_SECONDS = 600


def discard(connection: Connection, feed_id: str) -> None:
    """Frees its name. Call `clear` after the commit."""
    unlisted = {"team": DELETED, "name": feed_id, "created_at": time.time()}
    connection.execute(update(feeds).filter_by(id=feed_id).values(unlisted))


def clear(service: Service, feed_id: str) -> None:
    database = service.database
    for table in (stored.feed_records, stored.feed_changes, stored.feed_successors, stored.feed_decisions):
        key, own = table.primary_key.columns[1], table.c.feed == feed_id
        some = delete(table).where(own, key.in_(select(key).where(own).limit(ROWS_PER_TRANSACTION)))
        is_done = False
        while not is_done:
            with database.write(durable=False) as connection, feed_rows.overwriting(connection):
                is_done = connection.execute(some).rowcount < ROWS_PER_TRANSACTION
    with database.write() as connection:
        blobs.remove(connection, feed_id)
        connection.execute(delete(feeds).filter_by(id=feed_id))
    service.cache.drop(("feed", feed_id))
    database.reclaim()
    database.empty_log()


def sweep(service: Service) -> None:
    unlisted = feeds.c.team.in_([STARTING, DELETED])
    old = feeds.c.created_at < time.time() - ABANDONED_SECONDS
    with service.database.read() as connection:
        feed_id = connection.scalar(select(feeds.c.id).where(unlisted, old).limit(1))
    if feed_id:
        with service.database.write() as connection:
            is_taken = connection.execute(
                update(feeds).where(feeds.c.id == feed_id, unlisted, old).values(team=DELETED)
            ).rowcount
        if is_taken:
            clear(service, feed_id)
