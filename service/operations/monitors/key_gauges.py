"""Each key's value, band and state for Prometheus, under the key's own labels.

The text is written here, since prometheus_client would escape a key's labels again for each of its series.
"""

import math
import time
from collections import defaultdict

import numpy as np
import orjson
from sqlalchemy import Row

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.monitoring.rows import BAND, row_type, scores
from isopleth.service.context import Service
from isopleth.service.operations.monitors.definition import Monitor
from isopleth.service.operations.monitors.keys import labels_of
from isopleth.service.operations.monitors.labels import COPIED, exported
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.operations.monitors.polling import silent_seconds
from isopleth.service.store import monitor_rows
from isopleth.service.store.monitor_key_rows import NO_DATA, KeyScan

# For each monitor, so that a storm of alerts in one hides none of another's.
MAX_ALERTING_SERIES = 1000
MAX_BLAMED_FIELDS = 5
# A scrape has at most this many times `metrics_bands` bands. If it grew too large and failed, no alert
# would reach Prometheus.
FULL_MONITORS = 5
# The memory for one value's six lines, with the copies made while they are sent.
BYTES_PER_VALUE = 8000
STATES = {"normal": 0, "outlier": 1, NO_DATA: 3, "insufficient_data": 4, "unscored": 4}
ALERTING = 2
NUMBERS = ("value", *BAND)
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
Lines = dict[str, list[str]]


def exposition(service: Service, team: str | None) -> bytes:
    """Of one team's monitors, or of all."""
    lines: Lines = defaultdict(list)
    max_bands = service.settings.metrics_bands
    with service.database.read() as connection:
        found = map(Monitor, monitor_rows.with_key_counts(connection, team))
        waiting = [KeyGauges(monitor, monitor.layout, lines) for monitor in found if monitor.layout]
        # The small ones go first, and leave what they do not need of an equal share to the others.
        waiting.sort(key=lambda gauges: gauges.values)
        left, scan = FULL_MONITORS * max_bands, KeyScan(connection)
        for done, gauges in enumerate(waiting):
            share = min(gauges.values, max_bands, left // (len(waiting) - done))
            gauges.add(scan, share)
            left -= share
    parts = []
    for name, meaning in MEANINGS.items():
        parts += [f"# HELP isopleth_monitor_{name} {meaning}\n# TYPE isopleth_monitor_{name} gauge\n"]
        parts += lines[name]
    return "".join(parts).encode()


def _written(labels: dict[str, str]) -> str:
    """The names are valid already."""
    escaped = (
        value.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"") for value in labels.values()
    )
    return ",".join(sorted(map('{}="{}"'.format, labels, escaped)))


class KeyGauges:
    """Of one monitor, whose row has its `judged_until` and `key_count` too."""

    def __init__(self, monitor: Monitor, layout: Layout, lines: Lines) -> None:
        self._monitor, self._layout, self._lines = monitor, layout, lines
        self._row_type = row_type(len(layout.fields), layout.counter_places)
        self._fields = [_written({"field": name}) for name in layout.fields]
        self.values = monitor.row.key_count * max(len(layout.fields), 1)

    def add(self, scan: KeyScan, max_values: int) -> None:
        monitor_id, width = self._monitor.row.id, max(len(self._fields), 1)
        max_keys = max_values // width
        rows = scan.by_urgency(monitor_id, max(max_keys, MAX_ALERTING_SERIES))
        missed = [row for row in rows if row.missed]
        if rows and (rows[-1].alerting or rows[-1].missed):  # more may lie beyond the limit
            missed = list(scan.missed(monitor_id, MAX_ALERTING_SERIES))
        reserve(BYTES_PER_VALUE * (len(self._lines["value"]) + min(len(rows), max_keys) * width))
        for row in rows[:MAX_ALERTING_SERIES]:
            if row.alerting:
                self._add_alert(row)
        for row in missed[:MAX_ALERTING_SERIES]:
            self._put("no_data", self._labels(row, with_copies=True), 1.0)
        self._add_bands([row for row in rows[:max_keys] if row.missed or row.status != NO_DATA])

    def _labels(self, row: Row, *, with_copies: bool = False) -> str:
        labels, monitor = exported(labels_of(row, self._layout)), self._monitor.row
        if with_copies:
            labels |= {copy: labels[name] for name, copy in COPIED.items() if name in labels}
        return _written(
            labels | {"team": monitor.team, "monitor": monitor.name, "key": orjson.loads(row.key) or ""}
        )

    def _put(self, name: str, labels: str, value: float) -> None:
        if math.isfinite(value):
            self._lines[name].append(f"isopleth_monitor_{name}{{{labels}}} {value}\n")

    def _add_alert(self, row: Row) -> None:
        self._put("alerting", self._labels(row, with_copies=True), 1.0)
        for readings in np.frombuffer(row.paged or b"", self._row_type)["fields"]:
            for at in np.flatnonzero(readings["cause"])[:MAX_BLAMED_FIELDS]:
                for name in ("value", "expected"):
                    self._put(
                        f"alert_{name}", f"{self._labels(row)},{self._fields[at]}", float(readings[name][at])
                    )

    def _add_bands(self, rows: list[Row]) -> None:
        is_behind, nothing = self._is_behind(), bytes(self._row_type.itemsize)
        newest = np.frombuffer(b"".join(row.newest or nothing for row in rows), self._row_type)
        bands = np.stack([newest["fields"][name] for name in NUMBERS], axis=-1).tolist()
        for row, score, band in zip(rows, scores(newest).tolist(), bands, strict=True):
            labels, state = self._labels(row), STATES["unscored" if is_behind else row.status]
            self._put("state", labels, ALERTING if row.alerting else state)
            if row.newest and row.status != NO_DATA and not is_behind:
                self._put("score", labels, score)
                for field, numbers in zip(self._fields, band, strict=True):
                    for name, number in zip(NUMBERS, numbers, strict=True):
                        self._put(name, f"{labels},{field}", number)

    def _is_behind(self) -> bool:
        """Whether the query is still in the past. Prometheus would take those values for current."""
        until, settings = self._monitor.row.judged_until, self._monitor.settings
        return until is not None and time.time() - until > settings["delay"] + silent_seconds(
            settings["step"]
        )
