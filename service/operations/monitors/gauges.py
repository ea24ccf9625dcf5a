"""The state of every monitor, for Prometheus."""

import orjson
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import ColumnElement, Select, Subquery, func, select

from isopleth.service.context import Service
from isopleth.service.operations.monitors.keys import KEY_STATUSES, NO_DATA, with_status
from isopleth.service.store.relations import DELETED
from isopleth.service.store.relations.monitors import monitors

# A fleet may have many keys, so only those in an episode or without data get a series of their own.
MAX_ALERTING_SERIES = 1000
NAMED = monitors.c.team, monitors.c.name
IS_LISTED = monitors.c.team != DELETED


def _totals(keys: Subquery) -> Select:
    return (
        select(
            *NAMED,
            monitors.c.deleted_records + func.coalesce(func.sum(keys.c.learned), 0),
            monitors.c.deleted_episodes + func.coalesce(func.sum(keys.c.alerts), 0),
            func.max(keys.c.checked_at),
            func.count().filter(keys.c.alerting),
            *(func.count().filter(keys.c.status == status) for status in KEY_STATUSES),
        )
        .join_from(monitors, keys, monitors.c.id == keys.c.monitor, isouter=True)
        .where(IS_LISTED)
        .group_by(monitors.c.id)
    )


def _named(keys: Subquery, chosen: ColumnElement[bool]) -> Select:
    """The limit is each monitor's own, so that a storm in one hides nothing of another."""
    place = func.row_number().over(partition_by=keys.c.monitor, order_by=keys.c.key).label("place")
    found = (
        select(*NAMED, keys.c.key, place)
        .join_from(monitors, keys, monitors.c.id == keys.c.monitor)
        .where(chosen)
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
        counter("alerts", "Episodes that have alerted."),
        gauge("last_record_timestamp_seconds", "When a record was last learned."),
        gauge("open_episodes", "Keys in an episode."),
    ]
    states = gauge("keys", "Keys by the status of their latest record.", "status")
    alerting = gauge("alerting", "1 for each key in an episode.", "key")
    silent = gauge("no_data", "1 for each key that has stopped reporting.", "key")
    keys = with_status(IS_LISTED)
    with service.database.read() as connection:
        for team, name, *numbers in connection.execute(_totals(keys)):
            for family, number in zip(totals, numbers, strict=False):
                if number is not None:
                    family.add_metric([team, name], float(number))
            for status, number in zip(KEY_STATUSES, numbers[len(totals) :], strict=True):
                states.add_metric([team, name, status], number)
        for by_key, chosen in ((alerting, keys.c.alerting), (silent, keys.c.status == NO_DATA)):
            for team, name, key in connection.execute(_named(keys, chosen)):
                by_key.add_metric([team, name, orjson.loads(key) or ""], 1)
    return [*totals, states, alerting, silent]
