"""Deletes the models and datasets whose time is up."""

import time
from contextlib import suppress

from sqlalchemy import bindparam, exists, select

from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem
from isopleth.service.operations import datasets, jobs, models
from isopleth.service.store.relations import core

MAX_PER_SWEEP = 200
OLD_MODELS = (
    select(*core.models.c["id", "team"])
    .join_from(core.models, core.jobs)
    .where(core.models.c.expires_at < bindparam("now"), ~jobs.IS_UNFINISHED)
    .where(~exists().where(core.aliases.c.model == core.models.c.id))
    .limit(MAX_PER_SWEEP)
)
OLD_DATASETS = (
    select(*core.datasets.c["id", "team"])
    .where(core.datasets.c.expires_at < bindparam("now"))
    .where(~exists().where(core.models.c.dataset == core.datasets.c.id))
    .limit(MAX_PER_SWEEP)
)


def sweep(service: Service) -> None:
    """A fit in progress is left to end. A model stays while it has an alias, and a dataset while in use."""
    for query, erase in ((OLD_MODELS, models.erase), (OLD_DATASETS, datasets.erase)):
        with service.database.read() as connection:
            rows = connection.execute(query, {"now": time.time()}).all()
        for row in rows:
            # Another sweep or a caller may have come first.
            with suppress(Problem):
                erase(Caller(service, row.team), row.id)
        if rows:
            service.database.reclaim()
