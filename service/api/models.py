"""/v1/models: fits, as jobs."""

from dataclasses import fields

from flask import Response

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.reader import upload_of
from isopleth.service.api.replies import job_reply
from isopleth.service.api.requests import caller, once, waiting
from isopleth.service.api.resource import IDEMPOTENCY_KEY, PREFER, Resource
from isopleth.service.operations import fits, jobs, models
from isopleth.service.operations.catalog import catalog
from isopleth.service.operations.datasets import StorageOptions
from isopleth.service.operations.models import ModelFilter
from isopleth.service.operations.paging import OrderedPage
from isopleth.service.schemas.common import page_of
from isopleth.service.schemas.datasets import NewName
from isopleth.service.schemas.models import CheckedFit, Fit, FitSettings, Model
from isopleth.service.schemas.results import Catalog

blueprint = Resource(
    "models", "Fit models and manage them. A fit is queued, and a worker runs it.", interruptible=True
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
            else upload_of(body.pop("records"), reading, storage.id_field)
        )
        model_id = fits.submit(caller(), data, body["request"], storage, body.get("align_with"), once())
        wait(model_id)
    return job_reply(models.described(caller(), models.row_of(caller(), model_id)), f"/v1/models/{model_id}")


@blueprint.call(
    "POST", "/v1/datasets/<dataset_id>/check", {200: CheckedFit}, body=FitSettings, read_only=True
)
def check_fit(dataset_id: str, body: Json) -> Json:
    """Check a fit's settings, and show the distance that it would use

    It gives the errors that `POST /v1/models` would give for these settings, and stores nothing.
    """
    return fits.check(caller(), dataset_id, body["request"])


@blueprint.call(
    "GET", "/v1/models", {200: page_of(Model)}, query={"wanted": ModelFilter, "page": OrderedPage}
)
def list_models(wanted: ModelFilter, page: OrderedPage) -> Json:
    """List the models"""
    return models.listed(caller(), wanted, page)


@blueprint.call("GET", "/v1/models/<model_id>", {200: Model}, headers=[PREFER])
def get_model(model_id: str) -> Json:
    """Read a model's status, settings and summary"""
    if (row := models.row_of(caller(), model_id)).status in jobs.UNFINISHED:
        with waiting() as wait:
            wait(model_id)
        row = models.row_of(caller(), model_id)
    return models.described(caller(), row)


@blueprint.call("PATCH", "/v1/models/<model_id>", {200: Model}, body=NewName)
def rename_model(model_id: str, body: Json) -> Json:
    """Rename a model"""
    models.rename(caller(), model_id, body["name"])
    return models.described(caller(), models.row_of(caller(), model_id))


@blueprint.call("POST", "/v1/models/<model_id>/cancel", {200: Model})
def cancel_model(model_id: str) -> Json:
    """Stop a fit

    A fit that has ended stays as it is.
    """
    jobs.cancel(caller(), models.row_of(caller(), model_id).id)
    return get_model(model_id)


@blueprint.call("DELETE", "/v1/models/<model_id>", {204: None}, errors=[409])
def delete_model(model_id: str) -> None:
    """Delete a model that has no alias, and stop its fit"""
    models.remove(caller(), model_id)


@blueprint.call("GET", "/v1/catalog", {200: Catalog})
def get_catalog() -> Json:
    """List the algorithms, metrics and cuts, with their options"""
    return catalog(caller().service.settings.embedding_models)
