"""What the keys of one monitor share: its fields and settings, in the form that the detector takes."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.monitoring.priors import (
    DEFAULT_RECORDS,
    DEFAULT_WINDOW_SECONDS,
    GAP_STEPS,
    RECOVERY_SECONDS,
    TIMING_RECORDS,
)
from isopleth.algorithms.monitoring.rows import row_type
from isopleth.algorithms.outliers.rate import SIGNS, Direction

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
# The bounds of a window that is given as a count.
MIN_RECORDS, MAX_RECORDS = 20, 50_000
# A window in time holds at most this many records of a key, and values: reading one must stay quick.
MAX_TIMED_RECORDS, MAX_VALUES = 250_000, 2_000_000


class Window(NamedTuple):
    """The records of the last `seconds`, but no fewer than `min_records` and no more than `max_records`."""

    seconds: float
    min_records: int
    max_records: int

    @classmethod
    def of(cls, setting: int | str | None, width: int) -> "Window":
        most = min(MAX_TIMED_RECORDS, MAX_VALUES // max(width, 1))
        if setting is None:
            return cls(DEFAULT_WINDOW_SECONDS, DEFAULT_RECORDS, most)
        if isinstance(setting, int):
            return cls(0, setting, setting)
        if not (seconds := duration_seconds(setting)):
            detail = f"window must be a number of records, or a duration such as '35d', not {setting!r:.40}."
            raise InputError(f"{detail} The units are s, m, h, d and w.", field="window")
        return cls(seconds, MIN_RECORDS, most)

    def start(self, times: np.ndarray, now: float) -> int:
        """The place of the window's first record among a key's last ones. Times are in microseconds."""
        end = min(_reached(times[-TIMING_RECORDS:]), now)
        first_in_time = int((times > end - self.seconds * 1e6).argmax()) if self.seconds else len(times)
        return max(0, len(times) - self.max_records, min(first_in_time, len(times) - self.min_records))


def _reached(times: np.ndarray) -> int:
    """The last time, or the last before a gap, since a few records after a gap may have a wrong clock."""
    newest = np.maximum.accumulate(times)
    step = np.median(np.abs(np.diff(times))) if len(times) > 1 else 0
    return int(newest[:-1][np.diff(newest) > GAP_STEPS * step].min(initial=times[-1]))


def duration_seconds(duration: str) -> int | None:
    """The seconds of a duration such as `1d12h`, or None if it is not one."""
    if not re.fullmatch(r"(\d{1,9}[smhdw]){1,5}", duration):
        return None
    return sum(int(count) * UNITS[unit] for count, unit in re.findall(r"(\d+)(\D)", duration))


@lru_cache(maxsize=64)
def zone_transitions(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The times from 1970 to 2100 at which the zone's offset changes, and each offset, in seconds."""
    try:
        zone = ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        detail = f"time_zone must be an IANA name, such as 'Europe/Berlin', not {name!r:.60}."
        raise InputError(detail, field="time_zone") from None

    def offsets(seconds: np.ndarray) -> np.ndarray:
        found = (datetime.fromtimestamp(each, zone).utcoffset() or timedelta() for each in seconds.tolist())
        return np.array([each.total_seconds() for each in found], np.int64)

    days = np.arange(130 * 365, dtype=np.int64) * 86_400
    changing = days[:-1][np.diff(offsets(days)) != 0]
    times = np.union1d(0, changing[:, None] + np.arange(0, 86_401, 900))
    found = offsets(times)
    is_change = np.r_[True, np.diff(found) != 0]
    return times[is_change], found[is_change]


@dataclass(frozen=True)
class Watch:
    """There are `width` number fields, with `counters` at these places, and `texts` text fields."""

    width: int
    window: Window
    false_alarm_rate: float | None = None
    direction: Direction = "both"
    timed: bool = True
    distance: list[Json] | None = None
    counters: tuple[int, ...] = ()
    texts: int = 0
    time_zone: str | None = None
    min_duration: float = 0
    min_deviation: float = 0
    # How long a key must be healthy for its episode to end.
    recovery_seconds: float = RECOVERY_SECONDS
    # Whether the records come with their peers' verdicts, and only their episodes are left to follow.
    by_peers: bool = False

    @property
    def row_type(self) -> np.dtype:
        return row_type(self.width, self.counters)

    @property
    def sign(self) -> int:
        return SIGNS[self.direction]

    @property
    def transitions(self) -> tuple[np.ndarray, np.ndarray] | None:
        return zone_transitions(self.time_zone) if self.time_zone else None

    @property
    def compared_records(self) -> int:
        """Under a distance, a record is compared with this many before it."""
        return self.window.max_records if not self.window.seconds else DEFAULT_RECORDS
