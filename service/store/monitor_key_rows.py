"""Reads the present state of monitors' keys, without their histories. Keys and labels are stored as JSON."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Subquery, bindparam, case, func, select

from isopleth.algorithms.monitoring.rows import STATUSES
from isopleth.service.store.listing import Keyset, rows_in
from isopleth.service.store.monitor_log import BACKFILL_SECONDS, MAX_DELAY, MAX_LEAD
from isopleth.service.store.monitor_rows import of_team
from isopleth.service.store.relations.monitors import monitor_keys as keys
from isopleth.service.store.relations.monitors import monitor_polls as polls
from isopleth.service.store.relations.monitors import monitors

NO_DATA = "no_data"
KEY_STATUSES = (*STATUSES, NO_DATA)
# For this long after a series of Prometheus has fallen silent, /metrics reports it as missing.
MISSED_SECONDS = 86_400


class Pattern(NamedTuple):
    """A regular expression that a key's JSON, or that of its labels, must match."""

    column: Literal["key", "labels"]
    expression: str


def _with_status(chosen: ColumnElement[bool]) -> Subquery:
    """All the keys of some monitors, with columns that depend on the time:

    - `status` is `no_data` for a key that has fallen behind the clock, or behind the monitor's other keys.
      For a monitor with a query, the clock is the last step judged, so a failing query silences no key.
    - `missed`: the key is silent, and was live. One that only ever had past data is not missed.
    - `in_episode`: it has an open episode, which lapses once the key is silent.
    - `alerting`: that episode has had a live outlier, so someone should be told.
    """
    is_polled, now = polls.c.monitor.is_not(None), time.time()
    silence = func.coalesce(monitors.c.no_data_after, keys.c.lapses_after)
    quiet_for = case((is_polled, polls.c.watched_until - keys.c.measured_at), else_=now - keys.c.checked_at)
    # A key whose times are in the future must not make the others look late, unless all have such times.
    timely = case((keys.c.measured_at <= keys.c.checked_at + MAX_LEAD, keys.c.measured_at))
    newest = func.coalesce(
        *(func.max(at).over(partition_by=keys.c.monitor) for at in (timely, keys.c.measured_at))
    )
    is_silent = (quiet_for > silence) | (~is_polled & (keys.c.measured_at + silence < newest))
    delay = case((keys.c.checked_at >= keys.c.backfill_at + BACKFILL_SECONDS, MAX_DELAY), else_=0)
    was_live = case(
        (is_polled, (keys.c.measured_at > polls.c.started_at) & (quiet_for < silence + MISSED_SECONDS)),
        else_=keys.c.measured_at + keys.c.lapses_after + delay > keys.c.checked_at,
    )
    in_episode = keys.c.alerting & (quiet_for < keys.c.lapses_after)
    return (
        select(
            *keys.c["monitor", "key", "learned", "episodes", "alerts", "checked_at"],
            case((is_silent, NO_DATA), else_=keys.c.status).label("status"),
            in_episode.label("in_episode"),
            (in_episode & keys.c.is_paging).label("alerting"),
            (is_silent & was_live).label("missed"),
            *keys.c["measured_at", "labels", "newest", "paged"],
        )
        .join_from(keys, monitors, monitors.c.id == keys.c.monitor)
        .outerjoin(polls, polls.c.monitor == keys.c.monitor)
        .where(chosen)
        .subquery()
    )


def listed(
    connection: Connection,
    monitor_id: str,
    keyset: Keyset,
    *,
    key: str | None,
    patterns: Sequence[Pattern],
    only: Literal["alerting", "no_data"] | None,
    trouble_first: bool,
) -> Sequence[Row]:
    """In the order of their `place`, which is the key, after a digit for its urgency if `trouble_first`."""
    # Filters come after this, since a key's status depends on the others.
    found = _with_status(keys.c.monitor == monitor_id)
    chosen = [found.c[column].regexp_match(expression) for column, expression in patterns]
    if key is not None:
        chosen.append(found.c.key == key)
    if only:
        chosen.append(found.c.alerting if only == "alerting" else found.c.status == NO_DATA)
    place = (_urgency(found) + found.c.key if trouble_first else found.c.key).label("place")
    shown = "key", "labels", "learned", "status", "episodes", "in_episode", "alerting"
    query = select(*found.c[(*shown, "measured_at", "checked_at")], place).where(*chosen)
    return rows_in(connection, query, place, keyset)


def _urgency(found: Subquery) -> ColumnElement[str]:
    states = found.c.alerting, found.c.missed, found.c.in_episode, found.c.status == NO_DATA
    ranked = enumerate((*states, found.c.status == "outlier"))
    return case(*((state, str(rank)) for rank, state in ranked), else_="9")


def names(
    connection: Connection,
    monitor_id: str,
    *,
    first: str,
    only: str | None,
    with_episodes: bool,
    limit: int | None,
) -> Sequence[str]:
    """In order, from `first` on."""
    query = select(keys.c.key).where(keys.c.monitor == monitor_id, keys.c.key >= first)
    if only is not None:
        query = query.where(keys.c.key == only)
    if with_episodes:
        query = query.where(keys.c.episodes > 0)
    return connection.scalars(query.order_by(keys.c.key).limit(limit)).all()


def count(connection: Connection, monitor_id: str) -> int:
    return connection.execute(select(func.count()).where(keys.c.monitor == monitor_id)).scalar_one()


def summary(connection: Connection, monitor_id: str) -> Row:
    """How many records the monitor's keys have learned, and how many keys there are, alerting and silent."""
    found = _with_status(keys.c.monitor == monitor_id)
    states = (func.count().filter(state) for state in (found.c.alerting, found.c.status == NO_DATA))
    return connection.execute(select(func.sum(found.c.learned), func.count(), *states)).one()


def totals(connection: Connection, team: str | None) -> Sequence[Row]:
    """A row for each monitor of one team, or of all.

    It has the team, the name, the records, the alerts, the time of the last check, the number of keys that
    are alerting, and then the number that have each of `KEY_STATUSES`.
    """
    found = _with_status(of_team(team))
    query = select(
        *monitors.c["team", "name"],
        monitors.c.deleted_records + func.coalesce(func.sum(found.c.learned), 0),
        monitors.c.deleted_episodes + func.coalesce(func.sum(found.c.alerts), 0),
        func.max(found.c.checked_at),
        func.count().filter(found.c.alerting),
        *(func.count().filter(found.c.status == status) for status in KEY_STATUSES),
    ).join_from(monitors, found, monitors.c.id == found.c.monitor, isouter=True)
    return connection.execute(query.where(of_team(team)).group_by(monitors.c.id)).all()


class KeyScan:
    """Reads the keys of one monitor after another. Its queries take longer to build than to run."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        found = _with_status(keys.c.monitor == bindparam("of"))
        query = select(found).limit(bindparam("limit"))
        order = found.c.alerting.desc(), found.c.missed.desc(), found.c.status == NO_DATA, found.c.key
        self._by_urgency = query.order_by(*order)
        self._missed = query.where(found.c.missed).order_by(found.c.key)

    def by_urgency(self, monitor_id: str, limit: int) -> Sequence[Row]:
        """Alerting keys come first, then missed ones, and last those that are silent but not missed."""
        return self._connection.execute(self._by_urgency, {"of": monitor_id, "limit": limit}).all()

    def missed(self, monitor_id: str, limit: int) -> Sequence[Row]:
        return self._connection.execute(self._missed, {"of": monitor_id, "limit": limit}).all()
