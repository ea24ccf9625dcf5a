"""Health checks and metrics."""

import os
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from flask import Response, g, request
from marshmallow import fields
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.multiprocess import MultiProcessCollector

from isopleth.algorithms.core.discovery import offered
from isopleth.algorithms.core.state import Json
from isopleth.service.api.request_log import REGISTRY
from isopleth.service.api.requests import caller, service
from isopleth.service.api.resource import Resource
from isopleth.service.errors import STORE_ERRORS, not_migrated
from isopleth.service.operations import monitors
from isopleth.service.operations.monitors import key_gauges
from isopleth.service.schemas.declared import Reply
from isopleth.service.store.migrate import is_migrated

blueprint = Resource("operations", "For load balancers and monitoring.")
EXPOSITION = {"schema": {"type": "string"}, "example": 'isopleth_jobs{lane="small",status="queued"} 0.0\n'}


class Health(Reply):
    status = fields.String(required=True)

    example: ClassVar = {"status": "ok"}


@blueprint.call("GET", "/healthz", {200: Health})
def check_health() -> Json:
    """Check that the process answers"""
    return {"status": "ok"}


@blueprint.call("GET", "/readyz", {200: Health})
def check_readiness() -> Json:
    """Check that the database can be used

    The job queue is not checked. While it is down, every call is still answered, and jobs wait.
    """
    if not is_migrated(service().database):
        raise not_migrated()
    return {"status": "ok"}


@dataclass(eq=False)
class Found:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def _stored() -> bytes:
    """What the database knows, which is the same from every API machine. A team sees its monitors alone."""
    team = None if g.is_operator else caller().team
    sources = (
        [partial(monitors.metrics, team=team)] if team else offered("isopleth.service.operations", "metrics")
    )
    try:
        found = [metric for metrics in sources for metric in metrics(service())]
        by_key = key_gauges.exposition(service(), team)
    except STORE_ERRORS:
        return _outage()
    return generate_latest(Found([_database_up(True), _explorer(), *found])) + by_key


def _explorer() -> Metric:
    info = GaugeMetricFamily("isopleth_explorer_info", "Where the links in pages lead.", labels=["url"])
    info.add_metric([(service().settings.public_url or request.url_root).rstrip("/")], 1)
    return info


class BrokerState:
    def collect(self) -> list[Metric]:
        up = GaugeMetricFamily("isopleth_broker_up", "Whether the queue can take jobs.")
        try:
            service().broker.check()
        except Exception:
            up.add_metric([], 0)
        else:
            up.add_metric([], 1)
        return [up]


def _outage() -> bytes:
    """Also for a caller whose key cannot be looked up. It tells no more than /readyz tells anyone."""
    return generate_latest(Found([_database_up(False)]))


def _database_up(is_up: bool) -> Metric:
    return GaugeMetricFamily("isopleth_database_up", "Whether the database answered.", value=is_up)


@blueprint.call("GET", "/metrics", {200: {"content": {"text/plain": EXPOSITION}}}, errors=[401])
def get_metrics() -> Response:
    """Read the metrics, for Prometheus

    An operator's key gets all of them. Another key gets those of its team's monitors.
    """
    registry = CollectorRegistry()
    if g.get("is_operator"):
        is_shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        registry.register(MultiProcessCollector(None) if is_shared else REGISTRY)
        registry.register(BrokerState())
    stored = _stored() if "caller" in g else _outage()
    return Response(generate_latest(registry) + stored, content_type=CONTENT_TYPE_PLAIN_0_0_4)
