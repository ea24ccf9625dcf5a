"""/v1/datasets"""

from flask import Response

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.service.api.replies import json_reply, table_out
from isopleth.service.api.requests import caller, once, upload_in
from isopleth.service.api.resource import IDEMPOTENCY_KEY, Resource, records_body, table_of
from isopleth.service.operations import datasets
from isopleth.service.operations.datasets import DatasetFilter, StorageOptions
from isopleth.service.operations.paging import OrderedPage, TablePage
from isopleth.service.schemas.common import page_of
from isopleth.service.schemas.datasets import Dataset, Record

blueprint = Resource("datasets", "Tables that are uploaded once and fitted many times.", interruptible=True)


@blueprint.call(
    "POST",
    "/v1/datasets",
    {201: Dataset},
    query={"storage": StorageOptions, "reading": ReadOptions},
    body=records_body([Record.example, {"x": 2.0, "y": 0.5}]),
    headers=[IDEMPOTENCY_KEY],
    errors=[404],
)
def create_dataset(storage: StorageOptions, reading: ReadOptions) -> Response:
    """Upload a dataset"""
    dataset_id = datasets.create(caller(), upload_in(reading, storage.id_field), storage, once())
    return json_reply(get_dataset(dataset_id), 201, f"/v1/datasets/{dataset_id}")


@blueprint.call(
    "GET", "/v1/datasets", {200: page_of(Dataset)}, query={"wanted": DatasetFilter, "page": OrderedPage}
)
def list_datasets(wanted: DatasetFilter, page: OrderedPage) -> Json:
    """List the datasets"""
    return datasets.listed(caller(), wanted, page)


@blueprint.call("GET", "/v1/datasets/<dataset_id>", {200: Dataset})
def get_dataset(dataset_id: str) -> Json:
    """Describe a dataset"""
    return datasets.shown(datasets.find(caller(), dataset_id).row)


@blueprint.call(
    "GET", "/v1/datasets/<dataset_id>/records", {200: table_of(Record)}, query={"page": TablePage}
)
def get_dataset_records(dataset_id: str, page: TablePage) -> Response:
    """Read a dataset's records"""
    return table_out(datasets.table_of(caller(), dataset_id), page)


@blueprint.call("DELETE", "/v1/datasets/<dataset_id>", {204: None}, errors=[409])
def delete_dataset(dataset_id: str) -> None:
    """Delete a dataset that no model uses"""
    datasets.remove(caller(), dataset_id)
