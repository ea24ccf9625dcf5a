"""Models as stored things: to find, list, rename and delete."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, Row, bindparam, delete, select, update

from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, not_found
from isopleth.service.json_text import moment
from isopleth.service.operations import datasets, jobs
from isopleth.service.operations.loaded import unload
from isopleth.service.operations.paging import Page, page_of
from isopleth.service.store import blobs
from isopleth.service.store.relations import core
from isopleth.service.store.relations.core import alias_history, aliases, models

JOB_COLUMNS = ("status", "progress", "error", "created_at", "started_at", "finished_at")
WITH_JOB = select(models, *core.jobs.c[JOB_COLUMNS]).join_from(models, core.jobs)
ONE = WITH_JOB.where(models.c.id == bindparam("id"), models.c.team == bindparam("team"))


@dataclass(frozen=True)
class ModelFilter(datasets.DatasetFilter):
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = option(
        "Only those in this state.", None
    )
    algorithm: str | None = option("Only those of this algorithm.", None)
    dataset: str | None = option("Only those of the dataset with this id.", None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.algorithm and self.algorithm not in all_methods():
            raise unknown("algorithm", self.algorithm, all_methods(), field="algorithm")


def row_of(caller: Caller, model_id: str) -> Row:
    if "\0" in model_id:  # which PostgreSQL would refuse to look for
        raise not_found("model", model_id)
    with caller.database.read() as connection:
        row = connection.execute(ONE, {"id": model_id, "team": caller.team}).first()
    if row is None:
        raise not_found("model", model_id)
    return row


def hold(caller: Caller, connection: Connection, model_id: str) -> str:
    """Locks the model's row, so that a new alias and a delete take turns. Gives its dataset's id."""
    query = select(models.c.dataset).where(models.c.id == model_id, models.c.team == caller.team)
    if (dataset_id := connection.scalar(query.with_for_update())) is None:
        raise not_found("model", model_id)
    return dataset_id


def _aliases(caller: Caller, connection: Connection, model_id: str | None = None) -> dict[str, list[str]]:
    """Their names, for this model or for each."""
    query = select(*aliases.c["model", "name"]).where(aliases.c.team == caller.team).order_by(aliases.c.name)
    found: dict[str, list[str]] = {}
    for model, name in connection.execute(query.where(aliases.c.model == model_id) if model_id else query):
        found.setdefault(model, []).append(name)
    return found


def described(caller: Caller, row: Row) -> Json:
    with caller.database.read() as connection:
        return _shown(row, _aliases(caller, connection, row.id))


def _shown(row: Row, aliased: dict[str, list[str]]) -> Json:
    """What was asked, overlaid with what the check and then the fit made of it."""
    kept = {"name": row.name, "aliases": aliased.get(row.id, []), "dataset": row.dataset}
    kept["expires_at"] = None if row.id in aliased else moment(row.expires_at)
    pending: Json = {"ignored_fields": [], "plan": None, "cut": None, "summary": None, "timings": None}
    return {**jobs.shown(row), **kept, **row.request, "align_with": row.align_with, **pending, **row.report}


def listed(caller: Caller, wanted: ModelFilter, page: Page) -> Json:
    exact = {name: value for name, value in vars(wanted).items() if value and name != "search"}
    filters = [WITH_JOB.selected_columns[name] == value for name, value in exact.items()]
    if wanted.search:
        by_alias = select(aliases.c.model).where(
            aliases.c.team == caller.team, wanted.finds("@" + aliases.c.name)
        )
        filters.append(wanted.finds_in(models) | models.c.id.in_(by_alias))
    query = WITH_JOB.where(models.c.team == caller.team, *filters)
    with caller.database.read() as connection:
        aliased = _aliases(caller, connection)
        return page_of(connection, query, models.c.id, page, lambda row: _shown(row, aliased))


def rename(caller: Caller, model_id: str, name: str | None) -> None:
    stored_id = row_of(caller, model_id).id
    with caller.database.write() as connection:
        connection.execute(update(models).where(models.c.id == stored_id).values(name=name))


def remove(caller: Caller, model_id: str) -> None:
    erase(caller, model_id)
    caller.database.reclaim()
    caller.service.recent.outlast()
    unload(caller.service, models, model_id)


def erase(caller: Caller, model_id: str) -> None:
    """Inline records go with the last model that uses them."""
    with caller.database.write() as connection:
        dataset_id = hold(caller, connection, model_id)
        if names := _aliases(caller, connection, model_id).get(model_id):
            detail = f"Switch or delete the aliases of this model first: {', '.join(names[:20])}."
            raise Problem(409, "model_in_use", detail)
        connection.execute(delete(alias_history).where(alias_history.c.model == model_id))
        connection.execute(delete(models).where(models.c.id == model_id))
        jobs.forget(connection, model_id)
        blobs.remove(connection, model_id)
        inline = datasets.row_of(caller, connection, dataset_id, hold=True).inline
        if inline and not connection.scalar(
            select(models.c.id).where(models.c.dataset == dataset_id).limit(1)
        ):
            datasets.delete_rows(connection, dataset_id)
