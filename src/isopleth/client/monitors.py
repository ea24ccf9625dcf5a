"""Monitors: each record judged against those before it."""

import io
import os
from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from isopleth.algorithms.core.state import Json
from isopleth.client.frames import Records, json_body, settings_body, to_frame
from isopleth.client.resource import Resource
from isopleth.client.transport import Transport

if TYPE_CHECKING:
    import pandas as pd

Time = date | str | float | None
# The fields of a monitor's description that are not settings.
NOT_SETTINGS = ("name", "records", "keys", "alerting", "no_data", "polling", "created_at")


def _written(time: Time) -> str | float | None:
    return time.isoformat() if isinstance(time, date) else time


def _is_range_reply(records: Records) -> bool:
    if not isinstance(records, Mapping):
        return False
    data = records.get("data")
    return (
        "resultType" in data
        if isinstance(data, Mapping)
        else records.keys() == {"status", "errorType", "error"}
    )


def backtest(transport: Transport, records: Records | None, settings: Json) -> "pd.DataFrame":
    if isinstance(records, str | bytes | os.PathLike | io.IOBase):
        raise TypeError("A backtest does not read files. Give its records as a frame or a list of dicts.")
    reply = transport.json("POST", "/backtests", body=settings_body({**settings, "records": records}))
    frame = transport.frame(reply.pop("results"))
    frame.attrs = reply
    return frame


class Monitor(Resource):
    """Judges each record against those before it. `Client.put_monitor` creates one."""

    collection, key = "/monitors", "name"

    def check(self, records: Records, *, learn: bool = True, **reading: Any) -> "pd.DataFrame":
        """Judge records in order, and return a verdict for each.

        Parameters
        ----------
        records
            A data frame, an Arrow table, an array, a list of records, or a file's path or bytes. A dict is
            one record. The reply of a Prometheus range query gives a verdict for each sample.
        learn
            Whether the monitor remembers them.
        reading
            The options for a file, such as `header` and `charset`.
        """
        records = json_body(records).content if _is_range_reply(records) else records
        return self._transport.results(f"{self.path}/checks", records, {"learn": learn, **reading})

    def backtest(self, records: Records | None = None, **changes: Any) -> "pd.DataFrame":
        """The alerts that its settings, with these `changes`, would have raised. Nothing is stored.

        Parameters
        ----------
        records
            For a monitor without a query: past records as a frame or a list, or the reply of a range query.
        changes
            Settings, such as `min_duration=300` or `backfill="7d"`.
        """
        settings = {name: value for name, value in self.info.items() if name not in NOT_SETTINGS}
        return backtest(self._transport, records, settings | changes)

    def history(
        self, key: str | None = None, *, outliers: bool = False, start: Time = None, end: Time = None
    ) -> "pd.DataFrame":
        """The stored records and their verdicts.

        Parameters
        ----------
        key
            Only those of this key.
        outliers
            Only the outliers.
        start, end
            Only those in this period, both ends included.
        """
        query = {"key": key, "outliers": outliers, "start": _written(start), "end": _written(end)}
        return to_frame(self._transport.table(f"{self.path}/history", query))

    def episodes(self, key: str | None = None) -> list[Json]:
        """The episodes of one `key`, newest first, each with its start, its end and its reasons."""
        return self._transport.items(f"{self.path}/episodes", {"key": key})

    def keys(self, search: str | None = None, *, only: str | None = None, order: str = "key") -> list[Json]:
        """The keys, each with its labels and its status.

        Parameters
        ----------
        search
            Terms that must all match: part of the key, or a label such as `zone="eu-1"`.
        only
            `"alerting"` or `"no_data"`.
        order
            `"key"`, or `"trouble"` for those in trouble first.
        """
        return self._transport.items(f"{self.path}/keys", {"search": search, "only": only, "order": order})

    def delete_keys(self, key: str | None = None, *, idle: float | None = None) -> int:
        """Delete keys with their history. Returns how many were deleted.

        Parameters
        ----------
        key
            One key to delete.
        idle
            Deletes every key that has had no record for this many seconds.
        """
        reply = self._transport.json("DELETE", f"{self.path}/keys", {"key": key, "idle": idle})
        return reply["deleted"]
