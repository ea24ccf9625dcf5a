"""Deletes the models and datasets whose time is up."""

import time
from contextlib import suppress

from sqlalchemy import exists, select

from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem
from isopleth.service.operations import datasets, jobs, models
from isopleth.service.store.relations import core

MOST_PER_SWEEP = 200


def sweep(service: Service) -> None:
    """A fit in progress is left to end, and a dataset stays as long as a model uses it."""
    now = time.time()
    old_models = select(*core.models.c["id", "team"]).join_from(core.models, core.jobs)
    old_datasets = select(*core.datasets.c["id", "team"]).where(core.datasets.c.expires_at < now)
    for query, remove in (
        (old_models.where(core.models.c.expires_at < now, ~jobs.IS_UNFINISHED), models.erase),
        (old_datasets.where(~exists().where(core.models.c.dataset == core.datasets.c.id)), datasets.remove),
    ):
        with service.database.read() as connection:
            rows = connection.execute(query.limit(MOST_PER_SWEEP)).all()
        for row in rows:
            # Another sweep or a caller may have come first.
            with suppress(Problem):
                remove(Caller(service, row.team), row.id)
        if rows:
            service.database.reclaim()
