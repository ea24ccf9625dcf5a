"""Feeds that no caller sees: those being filled from a model, and those being emptied after a delete.

Both take many short transactions, so that other writes never wait long. A sweep ends what a crash left.
"""

import time
from contextlib import suppress

from isopleth.service.context import Service
from isopleth.service.store import feed_writes
from isopleth.service.store.exclusive import exclusive

ABANDONED_SECONDS = 600


def clear(service: Service, feed_id: str) -> None:
    service.cache.drop(("feed", feed_id))
    with exclusive(service.database, "feed rows", feed_id) as hold:
        feed_writes.erase(hold, feed_id)
    service.database.reclaim()
    service.database.empty_log()


def sweep(service: Service) -> None:
    database, before = service.database, time.time() - ABANDONED_SECONDS
    with database.read() as connection:
        staging, abandoned = feed_writes.staging(connection), feed_writes.abandoned(connection, before)
    for feed_id in staging:
        with suppress(BlockingIOError):  # its writer is alive
            with exclusive(database, "feed", feed_id, wait=False) as hold:
                feed_writes.tidy(hold, feed_id)
            database.empty_log()
    for feed_id in abandoned[:1]:
        with exclusive(database, "feed", feed_id) as hold, hold.transaction() as connection:
            if feed_id not in feed_writes.abandoned(connection, before):
                return
            feed_writes.unlist(connection, feed_id)
        clear(service, feed_id)
