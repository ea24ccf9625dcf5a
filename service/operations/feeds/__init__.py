"""Feeds: deduplication as records arrive. The database is the feed; each process keeps an index of it."""

from isopleth.service.operations.feeds.rebuild_job import rebuild
from isopleth.service.operations.feeds.unlisted import sweep

__all__ = ["JOBS", "sweep"]

JOBS = {"rebuild": rebuild}
