"""A key's number fields over time, thinned to what a chart can show."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.rows import BAND, OUTLIER
from isopleth.algorithms.monitoring.thinning import thinned
from isopleth.algorithms.monitoring.watch import duration_seconds
from isopleth.service.context import Caller
from isopleth.service.operations.monitors import episodes, key_window
from isopleth.service.operations.monitors.history_table import parse_time
from isopleth.service.operations.monitors.key_window import KeyWindow
from isopleth.service.operations.paging import Page

BUCKETS = 600
RECENT_RECORDS, RECENT_EPISODE_RECORDS = 360, 3000


@dataclass(frozen=True)
class Period(episodes.OneKey):
    start: str | None = option("From this time on, in ISO 8601 or since the epoch.", None)
    end: str | None = option("Up to this time. If omitted, up to the newest record.", None)
    last: str | None = option(
        "In place of `start`: a duration such as `6h`, or `all`. With neither, the last 360 records,"
        " or enough to show a recent episode whole.",
        None,
    )


def charts(caller: Caller, name: str, asked: Period, page: Page) -> Json:
    """A page of fields. Those that the newest episode blames come first."""
    window = key_window.read(caller, name, asked.key)
    rows, found = window.held.rows, episodes.table_of(window)
    # Late records are stored as they came.
    places = window.first + np.argsort(rows["time"][window.first :], kind="stable")
    times = rows["time"][places]
    # An open episode reaches the newest record.
    starts, ends = (found[edge].cast(pa.int64()).fill_null(times[-1]).to_numpy() for edge in ("start", "end"))
    start, end = _period(asked, times, starts[:1], ends[:1])
    places = places[(times >= start) & (times <= end)]
    fields = _fields(window, found["place"].to_numpy()[:1])
    items = [_chart(window, field, places) for field in fields[page.span]]
    spans = np.column_stack([starts, ends])[(ends >= start) & (starts <= end)]
    period = {"start": start / 1000, "end": end / 1000, "records": len(places), "episodes": spans / 1000}
    return page.by_position(items, len(fields)) | period


def _period(asked: Period, times: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[float, float]:
    """In microseconds. `starts` and `ends` are of the newest episode, if there is one."""
    end = parse_time(asked.end, "end", int(times[-1]))
    if asked.start is not None:
        if asked.last is not None:
            raise InputError("Give either `start` or `last`.", field="last")
        if (start := parse_time(asked.start, "start", 0)) > end and asked.end is not None:
            raise InputError("`start` must not be after `end`.", field="start")
        return start, max(start, end)
    times = times[: max(times.searchsorted(end, "right"), 1)]
    if asked.last == "all":
        start = times[0]
    elif asked.last is not None:
        if not (seconds := duration_seconds(asked.last)):
            detail = f"last must be a duration such as '6h', or 'all', not {asked.last!r:.40}."
            raise InputError(detail, field="last")
        start = end - seconds * 1e6
    else:
        recent = starts[ends >= times[-RECENT_EPISODE_RECORDS:][0]]
        # With a quarter as much before it, to show what was normal.
        start = np.min(recent - (end - recent) // 4, initial=times[-RECENT_RECORDS:][0])
    return min(max(float(start), int(times[0])), end), end


def _fields(window: KeyWindow, newest_episode: np.ndarray) -> list[str]:
    layout = window.layout
    is_blamed = window.held.rows["fields"]["cause"][newest_episode].any(axis=0)
    compared = (name for name, kind in layout.compared.items() if kind == "number")
    watched = (layout.fields[at] for at in np.argsort(~is_blamed, kind="stable"))
    return list(dict.fromkeys([*watched, *compared]))


def _chart(window: KeyWindow, field: str, places: np.ndarray) -> Json:
    layout, rows, records = window.layout, window.held.rows, window.held.records
    causes, times = rows["fields"]["cause"], rows["time"][places]
    # An outlier that blames no field in particular is marked in all.
    is_marked = causes.max(axis=1, initial=0)[places] == 0
    if field in layout.fields:
        readings = rows["fields"][places, layout.fields.index(field)]
        columns = {name: readings[name] for name in ("value", *BAND)}
        is_marked |= readings["cause"] > 0
    else:
        # A number that only a `distance` compares has no forecast.
        assert records is not None
        columns = {"value": records[field].cast(pa.float64(), safe=False).to_numpy()[places]}
        columns |= dict.fromkeys(BAND, np.full(len(places), np.nan))
    is_marked &= rows["status"][places] == OUTLIER
    kept, breaks = thinned(times, columns["value"], is_marked, BUCKETS)
    return {
        "field": field,
        "is_rate": field in (layout.counters or ()),
        "time": times[kept] / 1000,
        **{name: column[kept] for name, column in columns.items()},
        "outliers": np.flatnonzero(is_marked[kept]),
        "gaps": breaks,
    }
