"""The state of every monitor, for Prometheus."""

import time
from collections.abc import Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import Row

from isopleth.service.context import Service
from isopleth.service.store import monitor_key_rows, poll_rows
from isopleth.service.store.monitor_key_rows import KEY_STATUSES


def metrics(service: Service, team: str | None = None) -> list[Metric]:
    """Of one team's monitors, or of all."""
    with service.database.read() as connection:
        totals, polls = monitor_key_rows.totals(connection, team), poll_rows.listed(connection, team)
    return [*_of_monitors(totals), *_of_queries(polls)]


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"isopleth_monitor_{name}", meaning, labels=["team", "monitor", *labels])


def _counter(name: str, meaning: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"isopleth_monitor_{name}", meaning, labels=["team", "monitor"])


def _of_monitors(rows: Sequence[Row]) -> list[Metric]:
    totals: list[CounterMetricFamily | GaugeMetricFamily] = [
        _counter("records", "Records learned."),
        _counter("alerts", "Episodes that have alerted."),
        _gauge("last_record_timestamp_seconds", "When a record was last learned."),
        _gauge("open_episodes", "Keys in an episode."),
    ]
    states = _gauge("keys", "Keys by the status of their latest record.", "status")
    for team, name, *numbers in rows:
        for family, number in zip(totals, numbers, strict=False):
            if number is not None:
                family.add_metric([team, name], float(number))
        for status, number in zip(KEY_STATUSES, numbers[len(totals) :], strict=True):
            states.add_metric([team, name, status], number)
    return [*totals, states]


def _of_queries(rows: Sequence[Row]) -> list[Metric]:
    families: list[CounterMetricFamily | GaugeMetricFamily] = [
        _gauge("query_up", "Whether the query last worked."),
        _gauge("query_lag_seconds", "How long the next step has been due."),
        _gauge("query_series", "Series in the last reply."),
        _counter("query_failures", "Times that the query failed."),
        _counter("query_warnings", "Replies with a warning, as of a partial result."),
        _counter("query_skipped_steps", "Steps on whose data the query always failed."),
    ]
    for row in rows:
        # A backfill is no lag until it has kept the first live step waiting.
        due = max(row.judged_until, row.started_at) + row.settings["step"] + row.settings["delay"]
        counts = row.series, row.failures_total, row.warnings_total, row.skipped_steps
        for family, number in zip(families, (not row.error, max(time.time() - due, 0), *counts), strict=True):
            family.add_metric([row.team, row.name], number)
    return [*families]
