"""Feeds: deduplication as records arrive. The database is the feed; each process keeps an index of it."""

from isopleth.service.operations.feeds.rebuilding import rebuild

JOBS = {"rebuild": rebuild}
