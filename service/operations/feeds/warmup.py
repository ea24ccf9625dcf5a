"""Builds a process's index of each large feed before a call has to wait for it."""

import time

from isopleth.service.context import Caller, Service
from isopleth.service.errors import as_problem
from isopleth.service.logs import log
from isopleth.service.operations.feeds.definition import Feed
from isopleth.service.operations.feeds.memory import held, size_of
from isopleth.service.store import feed_rows

SLOW_TO_LOAD = 50_000  # records
PAUSE_SECONDS, PAUSE_AFTER_ERROR_SECONDS = 2, 60


def warm(service: Service, tried: set[str]) -> None:
    """Each feed is tried once, and only while all fit in the cache, so that none pushes another out."""
    cached = {key[1] for key in service.cache.listed() if key[0] == "feed"}
    with service.database.read() as connection:
        large = [Feed(*row) for row in feed_rows.large(connection, SLOW_TO_LOAD)]
        deleted = cached and cached - feed_rows.listed_ids(connection)
    for feed_id in deleted:  # by another process
        service.cache.drop(("feed", feed_id))
    room = service.cache.capacity
    for feed in large:
        room -= size_of(feed)
        if room >= 0 and feed.id not in tried:
            tried.add(feed.id)
            with held(Caller(service, feed.team), feed):
                log("feed loaded", feed=feed.id, records=feed.records)


def keep_warm(service: Service) -> None:
    tried: set[str] = set()
    while not service.stopping:
        try:
            warm(service, tried)
        except Exception as error:
            log("feeds not loaded", error, code=as_problem(error).code)
            time.sleep(PAUSE_AFTER_ERROR_SECONDS)
        time.sleep(PAUSE_SECONDS)
