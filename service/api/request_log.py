"""Gives each request an id, a line in the log and a place in the metrics."""

import re
import time
from functools import cache
from secrets import token_hex

from flask import Response, g, request
from prometheus_client import CollectorRegistry, Histogram

from isopleth.service.logs import log

REGISTRY = CollectorRegistry()
LATENCY = Histogram(
    "isopleth_request_duration_seconds",
    "Time until the reply began.",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=REGISTRY,
)
REQUEST_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
# Other variables of a path may be the ids of records.
LOGGED_VARIABLES = ("model_id", "dataset_id", "job_id", "name")
_series = cache(LATENCY.labels)


def begin() -> None:
    sent = request.environ.get("HTTP_X_REQUEST_ID", "")
    g.request_id, g.began = sent if REQUEST_ID.fullmatch(sent) else token_hex(8), time.perf_counter()


def finish(reply: Response) -> Response:
    notes, rule, variables = vars(g), request.url_rule, request.view_args or {}
    seconds = time.perf_counter() - notes["began"]
    method, route = (request.method, rule.rule) if rule else ("", "unknown")
    _series(method, route, reply.status_code).observe(seconds)
    facts = {name: variables[name] for name in LOGGED_VARIABLES if name in variables}
    if "caller" in notes:
        facts["team"] = notes["caller"].team
    if "problem_code" in notes:
        facts["code"] = notes["problem_code"]
    facts |= {"status": reply.status_code, "ms": round(seconds * 1000, 2)}
    log("request", request_id=notes["request_id"], method=method, route=route, **facts)
    reply.headers.add("X-Request-Id", notes["request_id"])
    return reply
