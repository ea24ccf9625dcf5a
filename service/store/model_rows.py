"""The rows of models. A model has the id of the job that fits it, and its arrays are blobs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, insert, select, update

from isopleth.algorithms.core.state import Json
from isopleth.service.store import blobs, job_rows
from isopleth.service.store.listing import Keyset, contains, existing_ids, rows_in
from isopleth.service.store.relations.core import alias_history, aliases, jobs, models

JOB_COLUMNS = ("status", "progress", "error", "created_at", "started_at", "finished_at")
WITH_JOB = select(models, *jobs.c[JOB_COLUMNS]).join_from(models, jobs)
BY_ID = WITH_JOB.where(models.c.id == bindparam("id"), models.c.team == bindparam("team"))
REPORT = select(models.c.report).where(models.c.id == bindparam("id"))
CREATE = insert(models)
SAVE = update(models).where(models.c.id == bindparam("model_id"))
EXPIRED = (
    select(*models.c["id", "team"])
    .join_from(models, jobs)
    .where(models.c.expires_at < bindparam("now"), ~job_rows.IS_UNFINISHED)
    .where(~exists().where(aliases.c.model == models.c.id))
    .limit(bindparam("limit"))
)


def create(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(CREATE, row)


def save(connection: Connection, model_id: str, **values: Any) -> None:
    connection.execute(SAVE, {**values, "model_id": model_id})


def by_id(connection: Connection, team: str, model_id: str) -> Row | None:
    """With its job's state."""
    return connection.execute(BY_ID, {"id": model_id, "team": team}).first()


def report(connection: Connection, model_id: str) -> Json | None:
    return connection.scalar(REPORT, {"id": model_id})


def lock(connection: Connection, team: str, model_id: str) -> str | None:
    """Locks the row until the transaction ends. Gives the id of its dataset, or None if there is no row."""
    return connection.scalar(select(models.c.dataset).filter_by(id=model_id, team=team).with_for_update())


def listed(
    connection: Connection, team: str, keyset: Keyset, *, search: str | None, **exact: str | None
) -> Sequence[Row]:
    """By id. `search` also looks in the names of aliases, and `exact` filters by columns."""
    filters = [WITH_JOB.selected_columns[name] == value for name, value in exact.items() if value]
    if search:
        by_alias = select(aliases.c.model).where(
            aliases.c.team == team, contains("@" + aliases.c.name, search)
        )
        filters.append(contains(models.c.name, search) | (models.c.id == search) | models.c.id.in_(by_alias))
    return rows_in(connection, WITH_JOB.where(models.c.team == team, *filters), models.c.id, keyset)


def existing(connection: Connection, ids: Collection[str]) -> set[str]:
    return existing_ids(connection, models, ids)


def of_dataset(connection: Connection, dataset_id: str) -> Sequence[str]:
    return connection.scalars(select(models.c.id).filter_by(dataset=dataset_id)).all()


def fitted_reports(connection: Connection, dataset_id: str) -> Sequence[Row]:
    """The `id` and `report` of the dataset's models that have succeeded, newest first."""
    query = select(*models.c["id", "report"]).join_from(models, jobs)
    query = query.where(models.c.dataset == dataset_id, jobs.c.status == "succeeded")
    return connection.execute(query.order_by(models.c.id.desc())).all()


def expired(connection: Connection, now: float, limit: int) -> Sequence[Row]:
    """The `id` and `team` of those whose time is up, whose fit has ended, and that have no alias."""
    return connection.execute(EXPIRED, {"now": now, "limit": limit}).all()


def erase(connection: Connection, model_id: str) -> None:
    """With its job, its arrays and what aliases remember of it."""
    connection.execute(delete(alias_history).filter_by(model=model_id))
    connection.execute(delete(models).filter_by(id=model_id))
    job_rows.erase(connection, model_id)
    blobs.remove(connection, model_id)
