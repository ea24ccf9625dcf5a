"""Deletes the models and datasets whose time is up."""

import time
from contextlib import suppress

from isopleth.service.context import Caller, Service
from isopleth.service.errors import Problem
from isopleth.service.operations import datasets, models
from isopleth.service.store import dataset_rows, model_rows

MAX_PER_SWEEP = 200


def sweep(service: Service) -> None:
    """A fit in progress is left to end. A model stays while it has an alias, and a dataset while in use."""
    for expired, erase in ((model_rows.expired, models.erase), (dataset_rows.expired, datasets.erase)):
        with service.database.read() as connection:
            rows = expired(connection, time.time(), MAX_PER_SWEEP)
        for row in rows:
            # Another sweep or a caller may have come first.
            with suppress(Problem):
                erase(Caller(service, row.team), row.id)
        if rows:
            service.database.reclaim()
