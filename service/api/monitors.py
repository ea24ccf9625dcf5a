"""/v1/monitors"""

import re
from contextlib import suppress
from functools import partial

from flask import Response, request

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables import bodies
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.api.replies import json_out, table_out
from isopleth.service.api.requests import body_in, caller, json_in, once, records_in
from isopleth.service.api.resource import IDEMPOTENCY_KEY, Resource, records_body, table_of
from isopleth.service.operations import range_replies
from isopleth.service.operations.monitors import (
    backtests,
    charts,
    checks,
    episodes,
    history_table,
    key_list,
    keys,
    lifecycle,
)
from isopleth.service.operations.monitors.arrivals import Sent
from isopleth.service.operations.monitors.checks import CheckOptions
from isopleth.service.operations.monitors.definition import MonitorOptions
from isopleth.service.operations.monitors.history_table import RecordSelection
from isopleth.service.operations.monitors.keys import KeySelection
from isopleth.service.operations.name_search import NameSearch
from isopleth.service.operations.paging import Page, TablePage, page_reply
from isopleth.service.schemas import monitors as schemas
from isopleth.service.schemas.common import page_of, results_of

blueprint = Resource("monitors", "Records judged against their own history.")
MONITOR = "/v1/monitors/<name>"
ONLY_NEW = {
    "in": "header",
    "name": "If-None-Match",
    "description": "`*` only creates. If the name is taken, nothing changes and the reply is 412.",
    "schema": {"type": "string"},
}
MAY_BE_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


@blueprint.call(
    "PUT",
    MONITOR,
    {200: schemas.Monitor, 201: schemas.Monitor},
    body=schemas.MonitorSettings,
    headers=[ONLY_NEW],
    errors=[409, 412],
)
def put_monitor(name: str, body: Json) -> tuple[Json, int]:
    """Create a monitor, or change its settings"""
    distance = body.pop("distance", None)
    only_new = request.if_none_match.star_tag
    is_new = lifecycle.put(caller(), name, MonitorOptions(**body), distance, only_new=only_new)
    return get_monitor(name), 201 if is_new else 200


@blueprint.call(
    "GET",
    "/v1/monitors",
    {200: page_of(schemas.Monitor)},
    query={"asked": NameSearch, "page": Page},
)
def list_monitors(asked: NameSearch, page: Page) -> Json:
    """List the monitors, oldest first"""
    return lifecycle.listed(caller(), asked, page)


@blueprint.call("GET", MONITOR, {200: schemas.Monitor})
def get_monitor(name: str) -> Json:
    """Describe a monitor"""
    return lifecycle.described(caller(), name)


@blueprint.call("DELETE", MONITOR, {204: None})
def delete_monitor(name: str) -> None:
    """Delete a monitor and its history"""
    lifecycle.remove(caller(), name)


@blueprint.call(
    "POST",
    f"{MONITOR}/checks",
    {200: results_of(schemas.Verdict)},
    query={"mode": CheckOptions, "options": ReadOptions},
    body=records_body([schemas.MEASUREMENT]),
    headers=[IDEMPOTENCY_KEY],
    read_only={"learn": False},
)
def check_records(name: str, mode: CheckOptions, options: ReadOptions) -> Json | Response:
    """Judge records in order against those before them, and learn them

    The body may also be the reply of Prometheus's `/api/v1/query_range`, unchanged.
    """
    verdicts = checks.check(caller(), name, _sent(options), mode.learn, once())
    return {"results": verdicts} if isinstance(verdicts, list) else json_out("results", [verdicts])


def _sent(options: ReadOptions) -> Sent:
    body = bodies.unwrapped(body_in())[1]
    if MAY_BE_OBJECT.match(body) and (b'"resultType"' in body or b'"errorType"' in body):
        with range_replies.uncollected():
            reply = None
            # Else it is NDJSON, or the reader of records says what is wrong.
            with suppress(InputError):
                reply = json_in()
            if range_replies.is_reply(reply):
                return range_replies.read(reply)
    return partial(records_in, options)


@blueprint.call(
    "POST", "/v1/backtests", {200: schemas.Backtest}, body=schemas.BacktestRequest, read_only=True
)
def backtest(body: Json) -> Json:
    """List the alerts that a monitor's settings would have raised, and store nothing"""
    records, distance = body.pop("records", None), body.pop("distance", None)
    return backtests.run(caller(), lifecycle.settings_of(MonitorOptions(**body), distance), records)


@blueprint.call(
    "GET",
    f"{MONITOR}/keys",
    {200: page_of(schemas.MonitorKey)},
    query={"asked": key_list.KeyFilter, "page": Page},
)
def list_monitor_keys(name: str, asked: key_list.KeyFilter, page: Page) -> Json:
    """List or search a monitor's keys, each with its latest status"""
    return key_list.listed(caller(), name, asked, page)


@blueprint.call("DELETE", f"{MONITOR}/keys", {200: schemas.DeletedKeys}, query={"asked": KeySelection})
def delete_monitor_keys(name: str, asked: KeySelection) -> Json:
    """Delete keys and their histories"""
    return {"deleted": keys.remove(caller(), name, asked)}


@blueprint.call(
    "GET",
    f"{MONITOR}/history",
    {200: table_of(schemas.PastVerdict)},
    query={"selection": RecordSelection, "page": TablePage},
)
def get_monitor_history(name: str, selection: RecordSelection, page: TablePage) -> Json | Response:
    """Read the records in the window, with their verdicts"""
    table, cursor = history_table.history(caller(), name, selection, page)
    return page_reply(json_rows(table), cursor) if page.format == "json" else table_out(table, page)


@blueprint.call(
    "GET",
    f"{MONITOR}/episodes",
    {200: page_of(schemas.Episode)},
    query={"asked": episodes.OneKey, "page": Page},
)
def list_monitor_episodes(name: str, asked: episodes.OneKey, page: Page) -> Json:
    """List a key's episodes in the window, newest first"""
    return episodes.listed(caller(), name, asked, page)


@blueprint.call(
    "GET", f"{MONITOR}/charts", {200: schemas.MonitorCharts}, query={"asked": charts.Period, "page": Page}
)
def list_monitor_charts(name: str, asked: charts.Period, page: Page) -> Json:
    """Read a key's number fields with their bands, thinned for drawing

    A period with more than 1,200 records is cut into 600 equal spans. Of each, only the lowest value, the
    highest value and the first outlier are given.
    """
    return charts.charts(caller(), name, asked, page)
