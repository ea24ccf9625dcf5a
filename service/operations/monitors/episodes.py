"""A key's episodes, newest first."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.reservations import reserve
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.rows import ALERTING
from isopleth.algorithms.monitoring.verdicts import episode_columns, verdict_columns
from isopleth.algorithms.tables.columns import TIME
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.context import Caller
from isopleth.service.operations.monitors import key_window
from isopleth.service.operations.monitors.history_table import BYTES_PER_VALUE
from isopleth.service.operations.monitors.key_window import KeyWindow
from isopleth.service.operations.paging import Page


@dataclass(frozen=True)
class OneKey:
    takes_nul: ClassVar = True
    key: str | None = option("The key. Leave it out for a monitor that has none.", None)


def table_of(window: KeyWindow) -> pa.Table:
    """Newest first. `place` is that of the outlier that alerted, or else of the episode's first."""
    rows, outliers = window.held.rows, window.outliers
    alerted = (rows["alert"][outliers] > 0) | (rows["phase"][outliers] == ALERTING)
    ranked = np.lexsort((~alerted, -rows["episode"][outliers]))
    chosen = ranked[np.unique(-rows["episode"][outliers[ranked]], return_index=True)[1]]
    places, times = outliers[chosen], pa.array(rows["time"], TIME)
    columns = episode_columns(rows, times)
    spans = {name.removeprefix("episode_"): column.take(places) for name, column in columns.items()}
    numbers = {"episode": rows["episode"][places], "alerted": alerted[chosen]}
    return pa.table({**numbers, **spans, "time": times.take(places), "place": places})


def listed(caller: Caller, name: str, asked: OneKey, page: Page) -> Json:
    """A cursor is an episode's number, so it stays in place while new ones come."""
    window = key_window.read(caller, name, asked.key)
    found, layout = table_of(window), window.layout
    if page.cursor:
        found = found.filter(found["episode"].to_numpy() < page.position)
    found = found[: page.limit + 1]
    reserve(BYTES_PER_VALUE * layout.width * len(found))
    verdicts = verdict_columns(window.held.take(found["place"].to_numpy()), layout.fields, layout.text_fields)
    for column in ("score", "p_value", "expected", "lower", "upper", "reasons"):
        found = found.append_column(column, verdicts[column])
    return page.by_key(json_rows(found.drop_columns("place")), lambda item: item["episode"], dict)
