"""Builds a process's index of each large feed before a call has to wait for it."""

import time

from sqlalchemy import select

from isopleth.service.context import Caller, Service
from isopleth.service.logs import log
from isopleth.service.operations.feeds.definition import DELETED, STARTING, Feed
from isopleth.service.operations.feeds.memory import held, size_of
from isopleth.service.store.relations.feeds import feeds

SLOW_TO_LOAD = 50_000  # records
PAUSE_SECONDS = 2


def warm(service: Service, tried: set[str]) -> None:
    """Each feed is tried once, and only while all fit in the cache, so that none pushes another out."""
    query = select(feeds).where(feeds.c.records >= SLOW_TO_LOAD, feeds.c.team.not_in([STARTING, DELETED]))
    with service.database.read() as connection:
        large = [Feed(**row._mapping) for row in connection.execute(query.order_by(feeds.c.id.desc()))]
    room = service.settings.cache_mb << 20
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
            log("feeds not loaded", error)
            time.sleep(30 * PAUSE_SECONDS)
        time.sleep(PAUSE_SECONDS)
