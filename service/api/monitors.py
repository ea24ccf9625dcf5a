"""/v1/monitors"""

from functools import partial

from flask import Response

from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.api.replies import table_out
from isopleth.service.api.requests import caller, once, records_in
from isopleth.service.api.resource import IDEMPOTENCY_KEY, Resource, records_body, table_of
from isopleth.service.operations.monitors import checking, keys, managing, reading
from isopleth.service.operations.monitors.checking import Checking
from isopleth.service.operations.monitors.finding import Settings
from isopleth.service.operations.monitors.keys import Retirement
from isopleth.service.operations.monitors.reading import Selection
from isopleth.service.operations.paging import Page, TablePage, page_reply
from isopleth.service.schemas import monitors as schemas
from isopleth.service.schemas.common import page_of, results_of

blueprint = Resource("monitors", "Records judged against their own history.")
MONITOR = "/v1/monitors/<name>"


@blueprint.call(
    "PUT", MONITOR, {200: schemas.Monitor, 201: schemas.Monitor}, body=schemas.MonitorSettings, errors=[409]
)
def put_monitor(name: str, body: Json) -> tuple[Json, int]:
    """Create a monitor, or change its settings"""
    distance = body.pop("distance", None)
    is_new = managing.put(caller(), name, Settings(**body), distance)
    return get_monitor(name), 201 if is_new else 200


@blueprint.call("GET", "/v1/monitors", {200: page_of(schemas.Monitor)}, query={"page": Page})
def list_monitors(page: Page) -> Json:
    """List the monitors, oldest first"""
    return managing.listed(caller(), page)


@blueprint.call("GET", MONITOR, {200: schemas.Monitor})
def get_monitor(name: str) -> Json:
    """Describe a monitor"""
    return managing.described(caller(), name)


@blueprint.call("DELETE", MONITOR, {204: None})
def delete_monitor(name: str) -> None:
    """Delete a monitor and its history"""
    managing.remove(caller(), name)


@blueprint.call(
    "POST",
    f"{MONITOR}/checks",
    {200: results_of(schemas.Verdict)},
    query={"mode": Checking, "options": ReadOptions},
    body=records_body([schemas.MEASUREMENT]),
    headers=[IDEMPOTENCY_KEY],
)
def check_records(name: str, mode: Checking, options: ReadOptions) -> Json:
    """Judge records in order against those before them, and learn them"""
    return {"results": checking.check(caller(), name, partial(records_in, options), mode.learn, once())}


@blueprint.call("GET", f"{MONITOR}/keys", {200: page_of(schemas.MonitorKey)}, query={"page": Page})
def list_monitor_keys(name: str, page: Page) -> Json:
    """List a monitor's keys, each with its latest status"""
    return keys.listed(caller(), name, page)


@blueprint.call("DELETE", f"{MONITOR}/keys", {200: schemas.DeletedKeys}, query={"asked": Retirement})
def delete_monitor_keys(name: str, asked: Retirement) -> Json:
    """Delete keys and their histories"""
    return {"deleted": keys.remove(caller(), name, asked)}


@blueprint.call(
    "GET",
    f"{MONITOR}/history",
    {200: table_of(schemas.PastVerdict)},
    query={"selection": Selection, "page": TablePage},
)
def get_monitor_history(name: str, selection: Selection, page: TablePage) -> Json | Response:
    """Read the records in the window, with their verdicts"""
    table, cursor = reading.history(caller(), name, selection, page)
    return page_reply(json_rows(table), cursor) if page.format == "json" else table_out(table, page)
