"""Models as stored things: to find, list and delete."""

from sqlalchemy import Row, bindparam, delete, select

from isopleth.algorithms.core.state import Json
from isopleth.service.context import Caller
from isopleth.service.errors import not_found
from isopleth.service.json_text import moment
from isopleth.service.operations import datasets, jobs
from isopleth.service.operations.loaded import unload
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store import blobs
from isopleth.service.store.relations import core
from isopleth.service.store.relations.core import models

JOB_COLUMNS = ("status", "progress", "error", "created_at", "started_at", "finished_at")
WITH_JOB = select(models, *core.jobs.c[JOB_COLUMNS]).join_from(models, core.jobs)
ONE = WITH_JOB.where(models.c.id == bindparam("id"), models.c.team == bindparam("team"))


def row_of(caller: Caller, model_id: str) -> Row:
    if "\0" in model_id:  # which PostgreSQL would refuse to look for
        raise not_found("model", model_id)
    with caller.database.read() as connection:
        row = connection.execute(ONE, {"id": model_id, "team": caller.team}).first()
    if row is None:
        raise not_found("model", model_id)
    return row


def shown(row: Row) -> Json:
    """What was asked, overlaid with what the check and then the fit made of it."""
    kept = {"name": row.name, "dataset": row.dataset, "expires_at": moment(row.expires_at)}
    pending: Json = {"ignored_fields": [], "plan": None, "cut": None, "summary": None, "timings": None}
    return {**jobs.shown(row), **kept, **row.request, "align_with": row.align_with, **pending, **row.report}


def listed(caller: Caller, page: Page) -> Json:
    with caller.database.read() as connection:
        return page_of(connection, WITH_JOB.where(models.c.team == caller.team), models.c.id, page, shown)


def remove(caller: Caller, model_id: str) -> None:
    erase(caller, model_id)
    caller.database.reclaim()
    caller.service.recent.outlast()
    unload(caller.service, models, model_id)


def erase(caller: Caller, model_id: str) -> None:
    """Inline records go with the last model that uses them."""
    removal = delete(models).where(models.c.id == model_id, models.c.team == caller.team)
    with caller.database.write() as connection:
        if (dataset_id := connection.scalar(removal.returning(models.c.dataset))) is None:
            raise not_found("model", model_id)
        jobs.forget(connection, model_id)
        blobs.remove(connection, model_id)
        inline = datasets.row_of(caller, connection, dataset_id, hold=True).inline
        if inline and not connection.scalar(
            select(models.c.id).where(models.c.dataset == dataset_id).limit(1)
        ):
            datasets.delete_rows(connection, dataset_id)
