"""One key's records in the window."""

import time
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.rows import OUTLIER
from isopleth.service.context import Caller
from isopleth.service.errors import Problem, not_found
from isopleth.service.operations.monitors.definition import find
from isopleth.service.operations.monitors.keys import named_key, stored_key
from isopleth.service.operations.monitors.layout import Layout
from isopleth.service.store.monitor_log import MonitorLog


@dataclass(frozen=True)
class KeyWindow:
    layout: Layout
    # All that is stored, in the order that it was judged, since an episode may begin before the window.
    held: Batch
    first: int  # the place of the window's first record

    @property
    def outliers(self) -> np.ndarray:
        return self.first + np.flatnonzero(self.held.rows["status"][self.first :] == OUTLIER)


def read(caller: Caller, name: str, key: str | None) -> KeyWindow:
    stored = stored_key(None) if key is None else named_key(key)
    with caller.database.read() as connection:
        monitor = find(connection, caller, name)
        if layout := monitor.layout:
            log = MonitorLog(connection, monitor.row.id, watch := monitor.watch(layout))
            if tail := log.tails([stored])[1].get(stored):
                reserve(log.window_bytes(tail))
                held, _ = log.read(tail)
                return KeyWindow(layout, held, watch.window.start(held.rows["time"], time.time() * 1e6))
    if key is None:
        raise Problem(404, "not_found", "This monitor has no records without a key. Name one in `key`.")
    raise not_found("key", key)
