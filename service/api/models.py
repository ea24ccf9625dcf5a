"""/v1/models: fits, as jobs."""

from dataclasses import fields

from flask import Response

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import from_records
from isopleth.service.api.replies import job_reply
from isopleth.service.api.requests import caller, once, waiting
from isopleth.service.api.resource import IDEMPOTENCY_KEY, PREFER, Resource
from isopleth.service.operations import fitting, jobs, models
from isopleth.service.operations.catalog import catalog
from isopleth.service.operations.datasets import StorageOptions
from isopleth.service.operations.paging import Page
from isopleth.service.schemas.common import page_of
from isopleth.service.schemas.models import Fit, Model
from isopleth.service.schemas.results import Catalog

blueprint = Resource(
    "models", "A model is its own job: it is queued, fitted by a worker and stored.", interruptible=True
)


def _picked(body: Json, target: type) -> Json:
    return {field.name: body[field.name] for field in fields(target) if field.name in body}


@blueprint.call(
    "POST",
    "/v1/models",
    {202: Model, 201: Model},
    body=Fit,
    headers=[PREFER, IDEMPOTENCY_KEY],
    errors=[404, 409],
)
def create_model(body: Json) -> Response:
    """Fit a model

    The reply is 202, or 201 if the fit ended within `Prefer: wait`, whether or not it succeeded.
    """
    storage = StorageOptions(**_picked(body, StorageOptions))
    with waiting() as wait:
        reading = ReadOptions(**_picked(body, ReadOptions))
        data = (
            body["dataset"]
            if "dataset" in body
            else from_records(body.pop("records"), reading, id_field=storage.id_field)
        )
        model_id = fitting.submit(caller(), data, body["request"], storage, body.get("align_with"), once())
        wait(model_id)
    return job_reply(models.shown(models.row_of(caller(), model_id)), f"/v1/models/{model_id}")


@blueprint.call("GET", "/v1/models", {200: page_of(Model)}, query={"page": Page})
def list_models(page: Page) -> Json:
    """List the models, oldest first"""
    return models.listed(caller(), page)


@blueprint.call("GET", "/v1/models/<model_id>", {200: Model}, headers=[PREFER])
def get_model(model_id: str) -> Json:
    """Read a model's status, settings and summary"""
    if (row := models.row_of(caller(), model_id)).status in jobs.UNFINISHED:
        with waiting() as wait:
            wait(model_id)
        row = models.row_of(caller(), model_id)
    return models.shown(row)


@blueprint.call("POST", "/v1/models/<model_id>/cancel", {200: Model})
def cancel_model(model_id: str) -> Json:
    """Stop a fit

    A fit that has ended stays as it is.
    """
    jobs.cancel(caller(), models.row_of(caller(), model_id).id)
    return get_model(model_id)


@blueprint.call("DELETE", "/v1/models/<model_id>", {204: None})
def delete_model(model_id: str) -> None:
    """Delete a model, and stop its fit"""
    models.remove(caller(), model_id)


@blueprint.call("GET", "/v1/catalog", {200: Catalog})
def get_catalog() -> Json:
    """List the algorithms, metrics and cuts, with their options"""
    return catalog(caller().service.settings.embedding_models)
