"""Each key's value, band and state for Prometheus, under the key's own labels."""

import time

import numpy as np
import orjson
from prometheus_client.core import Metric
from sqlalchemy import Connection, Row, select

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.monitoring.rows import BAND, scores
from isopleth.service.operations.monitors.definition import Monitor
from isopleth.service.operations.monitors.keys import NO_DATA, labels_of, with_status
from isopleth.service.operations.monitors.labels import COPIED, exported
from isopleth.service.operations.monitors.polling import silent_seconds
from isopleth.service.store.relations.monitors import monitor_keys

# The limit is each monitor's own, so that a storm in one hides nothing of another.
MAX_ALERTING_SERIES = 1000
MAX_BLAMED_FIELDS = 5
# The six series of a value, as samples and as text.
BYTES_PER_VALUE = 12_000
STATES = {"normal": 0, "outlier": 1, NO_DATA: 3, "insufficient_data": 4, "unscored": 4}
ALERTING = 2
MEANINGS = {
    "alerting": "1 for each key in an episode.",
    "alert_value": "The value with which a key's episode alerted.",
    "alert_expected": "What was expected then.",
    "no_data": "1 for each key that has stopped reporting.",
    "value": "A key's newest value, or a counter's rate.",
    "expected": "Its forecast, or the median of its peers.",
    "lower": "The lower edge of its band.",
    "upper": "The upper edge of its band.",
    "score": "-log10 of its p-value. Against peers, 1 is the edge of the band.",
    "state": "0 normal, 1 outlier, 2 alerting, 3 no data, 4 not judged.",
}


class KeyGauges:
    def __init__(self, most_values: int) -> None:
        self._most_values, self._values = most_values, 0
        self._gauges = {
            name: Metric(f"isopleth_monitor_{name}", text, "gauge") for name, text in MEANINGS.items()
        }

    @property
    def families(self) -> list[Metric]:
        return list(self._gauges.values())

    def add(self, connection: Connection, monitor: Monitor) -> None:
        """The monitor's row has its `judged_until` too."""
        if not (layout := monitor.layout):
            return
        found = with_status(monitor_keys.c.monitor == monitor.row.id)
        most = self._most_values // max(len(layout.fields), 1)
        # Those in trouble go first, and those that are gone last.
        order = found.c.alerting.desc(), found.c.missed.desc(), found.c.status == NO_DATA, found.c.key
        rows = connection.execute(select(found).order_by(*order).limit(max(most, MAX_ALERTING_SERIES))).all()
        missed = [row for row in rows if row.missed]
        if rows and (rows[-1].alerting or rows[-1].missed):
            query = select(found).where(found.c.missed).order_by(found.c.key).limit(MAX_ALERTING_SERIES)
            missed = list(connection.execute(query))
        self._values += min(len(rows), most) * max(len(layout.fields), 1)
        reserve(BYTES_PER_VALUE * self._values)
        self._add_alerts(monitor, [row for row in rows[:MAX_ALERTING_SERIES] if row.alerting])
        for row in missed[:MAX_ALERTING_SERIES]:
            self._put("no_data", _with_copies(_labels(monitor, row)), 1)
        self._add_bands(monitor, [row for row in rows[:most] if row.missed or row.status != NO_DATA])

    def _put(self, name: str, labels: dict[str, str], value: float) -> None:
        if value == value:
            self._gauges[name].add_sample(self._gauges[name].name, labels, value)

    def _add_alerts(self, monitor: Monitor, rows: list[Row]) -> None:
        assert monitor.layout
        fields, row_type = monitor.layout.fields, monitor.watch(monitor.layout).row_type
        for row in rows:
            self._put("alerting", _with_copies(labels := _labels(monitor, row)), 1)
            for readings in np.frombuffer(row.paged or b"", row_type)["fields"]:
                for at in np.flatnonzero(readings["cause"])[:MAX_BLAMED_FIELDS]:
                    for name in ("value", "expected"):
                        self._put(f"alert_{name}", labels | {"field": fields[at]}, float(readings[name][at]))

    def _add_bands(self, monitor: Monitor, rows: list[Row]) -> None:
        assert monitor.layout
        fields, row_type = monitor.layout.fields, monitor.watch(monitor.layout).row_type
        is_behind, nothing = _is_behind(monitor), bytes(row_type.itemsize)
        newest = np.frombuffer(b"".join(row.newest or nothing for row in rows), row_type)
        bands = np.stack([newest["fields"][name] for name in ("value", *BAND)], axis=-1).tolist()
        for row, score, band in zip(rows, scores(newest).tolist(), bands, strict=True):
            labels, state = _labels(monitor, row), STATES["unscored" if is_behind else row.status]
            self._put("state", labels, ALERTING if row.alerting else state)
            if row.newest and row.status != NO_DATA and not is_behind:
                self._put("score", labels, score)
                for field, numbers in zip(fields, band, strict=True):
                    of_field = labels | {"field": field}
                    for name, number in zip(("value", *BAND), numbers, strict=True):
                        self._put(name, of_field, number)


def _labels(monitor: Monitor, row: Row) -> dict[str, str]:
    ours = {"team": monitor.row.team, "monitor": monitor.row.name, "key": orjson.loads(row.key) or ""}
    return ours | exported(labels_of(row, monitor.layout))


def _with_copies(labels: dict[str, str]) -> dict[str, str]:
    return labels | {copy: labels[name] for name, copy in COPIED.items() if name in labels}


def _is_behind(monitor: Monitor) -> bool:
    """Prometheus would store the values of a backfill as if they were now."""
    if (until := monitor.row.judged_until) is None:
        return False
    return time.time() - until > monitor.settings["delay"] + silent_seconds(monitor.settings["step"])
