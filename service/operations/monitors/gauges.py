"""The state of every monitor, for Prometheus."""

import orjson
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import Select, func, select

from isopleth.algorithms.monitoring.rows import STATUSES
from isopleth.service.context import Service
from isopleth.service.operations.monitors.keys import is_alerting
from isopleth.service.store.relations import DELETED
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitors

# A fleet may have many keys, so only those in an episode get a series of their own.
MAX_ALERTING_SERIES = 1000
NAMED = monitors.c.team, monitors.c.name
IS_LISTED = monitors.c.team != DELETED
OWNS = monitors.c.id == keys.c.monitor


def _totals() -> Select:
    return (
        select(
            *NAMED,
            monitors.c.deleted_records + func.coalesce(func.sum(keys.c.learned), 0),
            monitors.c.deleted_episodes + func.coalesce(func.sum(keys.c.episodes), 0),
            func.max(keys.c.checked_at),
            func.count().filter(is_alerting()),
            *(func.count().filter(keys.c.status == status) for status in STATUSES),
        )
        .join_from(monitors, keys, OWNS, isouter=True)
        .where(IS_LISTED)
        .group_by(monitors.c.id)
    )


def _alerting() -> Select:
    """The limit is each monitor's own, so that a storm in one hides nothing of another."""
    place = func.row_number().over(partition_by=keys.c.monitor, order_by=keys.c.key).label("place")
    found = (
        select(*NAMED, keys.c.key, place)
        .join_from(monitors, keys, OWNS)
        .where(IS_LISTED, is_alerting())
        .subquery()
    )
    return select(found.c.team, found.c.name, found.c.key).where(found.c.place <= MAX_ALERTING_SERIES)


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
        for team, name, *numbers in connection.execute(_totals()):
            for family, number in zip(totals, numbers, strict=False):
                if number is not None:
                    family.add_metric([team, name], float(number))
            for status, number in zip(STATUSES, numbers[len(totals) :], strict=True):
                states.add_metric([team, name, status], number)
        for team, name, key in connection.execute(_alerting()):
            alerting.add_metric([team, name, orjson.loads(key) or ""], 1)
    return [*totals, states, alerting]
