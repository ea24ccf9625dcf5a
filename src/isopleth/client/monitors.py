"""Monitors: each record judged against those before it."""

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from isopleth.client.frames import Records, json_body, settings_body, to_frame
from isopleth.client.resource import Resource
from isopleth.client.transport import Json, Transport

if TYPE_CHECKING:
    import pandas as pd

Time = date | str | float | None
NO_SETTINGS = ("name", "records", "keys", "alerting", "polling", "created_at")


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
    reply = transport.json("POST", "/backtests", body=settings_body({**settings, "records": records}))
    frame = transport.frame(reply.pop("results"))
    frame.attrs = reply
    return frame


class Monitor(Resource):
    collection, key = "/monitors", "name"

    def check(self, records: Records, *, learn: bool = True, **reading: Any) -> "pd.DataFrame":
        """Judge the records in order and, with `learn`, remember them.

        They may also be the reply of a Prometheus range query, which gives a row for each sample.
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
        settings = {name: value for name, value in self.info.items() if name not in NO_SETTINGS}
        return backtest(self._transport, records, settings | changes)

    def history(
        self, key: str | None = None, *, outliers: bool = False, start: Time = None, end: Time = None
    ) -> "pd.DataFrame":
        """The stored records and their verdicts, from `start` to `end`, of one `key` or of all."""
        query = {"key": key, "outliers": outliers, "start": _written(start), "end": _written(end)}
        return to_frame(self._transport.table(f"{self.path}/history", query))

    def keys(self) -> list[Json]:
        return self._transport.items(f"{self.path}/keys")

    def delete_keys(self, key: str | None = None, *, idle: float | None = None) -> int:
        """Deletes one key, or those that have been `idle` for that many seconds, and tells how many."""
        return self._transport.json("DELETE", f"{self.path}/keys", query={"key": key, "idle": idle})[
            "deleted"
        ]
