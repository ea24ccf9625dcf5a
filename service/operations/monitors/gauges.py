"""The state of every monitor, for Prometheus."""

import orjson
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import func, select

from isopleth.algorithms.outliers.rows import STATUSES
from isopleth.service.context import Service
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitors

# A fleet may have many keys, so only those in an episode get a series of their own.
MOST_ALERTING_SERIES = 1000
NAMED = monitors.c.team, monitors.c.name
TOTALS = (
    select(
        *NAMED,
        func.sum(keys.c.learned),
        func.sum(keys.c.episodes),
        func.max(keys.c.checked_at),
        func.count().filter(keys.c.alerting),
        *(func.count().filter(keys.c.status == status) for status in STATUSES),
    )
    .join_from(monitors, keys, monitors.c.id == keys.c.monitor, isouter=True)
    .group_by(*NAMED)
)
ALERTING = (
    select(*NAMED, keys.c.key)
    .join_from(monitors, keys, monitors.c.id == keys.c.monitor)
    .where(keys.c.alerting)
    .order_by(*NAMED, keys.c.key)
    .limit(MOST_ALERTING_SERIES)
)


def metrics(service: Service) -> list[Metric]:
    def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"isopleth_monitor_{name}", meaning, labels=["team", "monitor", *labels])

    def counter(name: str, meaning: str) -> CounterMetricFamily:
        return CounterMetricFamily(f"isopleth_monitor_{name}", meaning, labels=["team", "monitor"])

    totals: list[CounterMetricFamily | GaugeMetricFamily] = [
        counter("records", "Records learned."),
        counter("alerts", "Episodes begun."),
        gauge("last_record_timestamp_seconds", "When a record was last learned."),
        gauge("open_episodes", "Keys in an episode."),
    ]
    states = gauge("keys", "Keys by the status of their latest record.", "status")
    alerting = gauge("alerting", "1 for each key in an episode.", "key")
    with service.database.read() as connection:
        for team, name, *numbers in connection.execute(TOTALS):
            for family, number in zip(totals, numbers, strict=False):
                if number is not None or family.type == "counter":
                    family.add_metric([team, name], float(number or 0))
            for status, number in zip(STATUSES, numbers[len(totals) :], strict=True):
                states.add_metric([team, name, status], number)
        for team, name, key in connection.execute(ALERTING):
            alerting.add_metric([team, name, orjson.loads(key) or ""], 1)
    return [*totals, states, alerting]
