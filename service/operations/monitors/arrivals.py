"""Records, or the series of a range reply, sorted by key and ready to be judged."""

import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import orjson
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.rows import unjudged
from isopleth.algorithms.tables import limits
from isopleth.algorithms.tables.reader import from_arrow
from isopleth.service.operations.monitors.keys import stored_key
from isopleth.service.operations.monitors.labels import series_key
from isopleth.service.operations.monitors.layout import Layout, Reader
from isopleth.service.operations.range_replies import Matrix

MAX_VALUES = 1_000_000
VALUES_PER_CHUNK = 50_000
# The rows of all the keys are written in one transaction, which must stay short.
MAX_KEYS = 20_000
# To make the rows and sort them by key.
BYTES_PER_VALUE = 250
# The end of the year 9999.
MAX_EPOCH_SECONDS = 253_402_300_799
Sent = Reader | Matrix


@dataclass(frozen=True)
class Arrivals:
    layout: Layout
    # The records in the order in which they came, and the key of each.
    batch: Batch
    keys: pa.Array
    # The same records by stored key. `order` has their rows in `batch`, or is None if the order is the same.
    batches: dict[str, Batch]
    order: np.ndarray | None = None
    # The labels as JSON, for the keys that are series of Prometheus.
    labels: dict[str, str] = field(default_factory=dict)

    def chunks(self, key: str) -> list[Batch]:
        """The key's records in pieces, between which a check can stop. A distance splits its own work."""
        batch, size = self.batches[key], VALUES_PER_CHUNK // self.layout.width
        if self.layout.distance or len(batch.rows) <= size:
            return [batch]
        return [batch.between(*span) for span in spans(len(batch.rows), size)]


def arrivals_of(settings: Json, layout: Layout | None, sent: Sent) -> Arrivals | None:
    """None if there are no records. Without a `layout`, these are the monitor's first."""
    if isinstance(sent, Matrix):
        limits.check(len(sent.times), MAX_VALUES, "values in one check")
        return of_series(layout or Layout.of_series(settings), sent)
    if not layout:
        if not len(first := sent(None)):
            return None
        layout = Layout.of(settings, first)
    if layout.by_labels:
        detail = "This monitor's keys are series of Prometheus. Send the reply of /api/v1/query_range."
        raise InputError(detail, field="data")
    if not len(records := sent(layout.expected)):
        return None
    values = len(records) * layout.width
    limits.check(values, MAX_VALUES, "values in one check")
    reserve(BYTES_PER_VALUE * values)
    batch, keys = layout.batch(records, time.time()), layout.keys(records)
    if len(keys) == 1 or not layout.key_fields:
        return Arrivals(layout, batch, keys, {stored_key(keys[0].as_py()): batch})
    coded = keys.dictionary_encode()
    limits.check(len(coded.dictionary), MAX_KEYS, "keys in one check")
    codes = coded.indices.to_numpy()
    order = codes.argsort(kind="stable")
    batches = _by_key(coded.dictionary.to_pylist(), np.bincount(codes), batch.take(order))
    return Arrivals(layout, batch, keys, batches, order)


def of_series(layout: Layout, matrix: Matrix, rows: np.ndarray | None = None) -> Arrivals | None:
    """The samples as arrivals. Against peers, `rows` has them with their verdicts already."""
    if layout.width != 1 or layout.distance or not (layout.fields and layout.time_field):
        detail = "A range reply suits a monitor of one number and a time. This one watches other fields."
        raise InputError(detail, field="data")
    if not len(matrix.times):
        return None
    limits.check(len(matrix.labels), MAX_KEYS, "series")
    reserve(BYTES_PER_VALUE * len(matrix.times))
    if rows is None:
        rows = unjudged(microseconds(matrix.times), matrix.values[:, None], layout.counter_places)
    names, labels = _series_keys(layout, matrix)
    if len(set(names)) < len(names):
        ((name, count),) = Counter(names).most_common(1)
        detail = (
            f"{count} series have the key {name!r:.200}. Aggregate them, or use a monitor with other keys."
        )
        raise InputError(detail, field="data.result")
    keys = pa.array(names, pa.string()).dictionary_encode(null_encoding="encode").take(matrix.series)
    return Arrivals(layout, Batch(rows), keys, _by_key(names, matrix.counts, Batch(rows)), labels=labels)


def microseconds(seconds: np.ndarray) -> np.ndarray:
    """Prometheus keeps time in milliseconds."""
    if seconds.min() < 0 or seconds.max() > MAX_EPOCH_SECONDS:
        raise InputError("The time of a sample is in seconds since 1970.", field="data.result")
    return np.rint(seconds * 1000).astype(np.int64) * 1000


def _series_keys(layout: Layout, matrix: Matrix) -> tuple[list[str | None], dict[str, str]]:
    for index, labels in enumerate(matrix.labels):
        place = f"data.result.{index}.metric"
        if not all(isinstance(value, str) for value in labels.values()):
            raise InputError("The value of a label is text.", field=place)
        if absent := [name for name in layout.key_fields if not labels.get(name)]:
            raise InputError(f"This series has no label {absent[0]!r}, which is a key field.", field=place)
    if layout.by_labels:
        found = list(map(series_key, matrix.labels))
        return [key for key, _ in found], {stored_key(key): orjson.dumps(own).decode() for key, own in found}
    if not layout.key_fields:
        return [None] * len(matrix.labels), {}
    columns = pa.table({name: [labels[name] for labels in matrix.labels] for name in layout.key_fields})
    return layout.keys(from_arrow(columns, layout.expected)).to_pylist(), {}


def _by_key(names: list[str | None], counts: np.ndarray, grouped: Batch) -> dict[str, Batch]:
    ends = counts.cumsum().tolist()
    places = zip(names, [0, *ends], ends, strict=False)
    return {stored_key(name): grouped.between(start, end) for name, start, end in places if end > start}
