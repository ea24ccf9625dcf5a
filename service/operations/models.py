"""Models as stored things: to find, list, rename and delete."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, Row

from isopleth.algorithms.core.errors import unknown
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, first_few, not_found
from isopleth.service.json_text import moment
from isopleth.service.operations import datasets, jobs
from isopleth.service.operations.loaded import unload
from isopleth.service.operations.paging import Page
from isopleth.service.store import alias_rows, dataset_rows, model_rows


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
        row = model_rows.by_id(connection, caller.team, model_id)
    if row is None:
        raise not_found("model", model_id)
    return row


def hold(caller: Caller, connection: Connection, model_id: str) -> str:
    """Locks the model's row, so that a new alias and a delete take turns. Gives its dataset's id."""
    if (dataset_id := model_rows.lock(connection, caller.team, model_id)) is None:
        raise not_found("model", model_id)
    return dataset_id


def described(caller: Caller, row: Row) -> Json:
    with caller.database.read() as connection:
        return _shown(row, alias_rows.names_by_model(connection, caller.team, row.id))


def _shown(row: Row, aliased: dict[str, list[str]]) -> Json:
    """What was asked, overlaid with what the check and then the fit made of it."""
    kept = {"name": row.name, "aliases": aliased.get(row.id, []), "dataset": row.dataset}
    kept["expires_at"] = None if row.id in aliased else moment(row.expires_at)
    pending: Json = {"ignored_fields": [], "plan": None, "cut": None, "summary": None, "timings": None}
    return {**jobs.shown(row), **kept, **row.request, "align_with": row.align_with, **pending, **row.report}


def listed(caller: Caller, wanted: ModelFilter, page: Page) -> Json:
    with caller.database.read() as connection:
        aliased = alias_rows.names_by_model(connection, caller.team)
        rows = model_rows.listed(connection, caller.team, page.keyset, **vars(wanted))
    return page.by_column(rows, "id", lambda row: _shown(row, aliased))


def rename(caller: Caller, model_id: str, name: str | None) -> None:
    stored_id = row_of(caller, model_id).id
    with caller.database.write() as connection:
        model_rows.save(connection, stored_id, name=name)


def remove(caller: Caller, model_id: str) -> None:
    erase(caller, model_id)
    caller.database.reclaim()
    caller.service.recent.outlast()
    unload(caller.service, "models", model_id)


def erase(caller: Caller, model_id: str) -> None:
    """Records that came with a fit go with the last model that uses them."""
    with caller.database.write() as connection:
        dataset_id = hold(caller, connection, model_id)
        if names := alias_rows.names_by_model(connection, caller.team, model_id).get(model_id):
            detail = f"Switch or delete the aliases of this model first: {first_few(names)}."
            raise Problem(409, "model_in_use", detail)
        model_rows.erase(connection, model_id)
        is_inline = datasets.row_of(caller, connection, dataset_id, hold=True).inline
        if is_inline and not model_rows.of_dataset(connection, dataset_id):
            dataset_rows.erase(connection, dataset_id)
