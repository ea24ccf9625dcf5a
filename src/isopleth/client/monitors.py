"""Monitors: each record judged against those before it."""

from datetime import date
from typing import TYPE_CHECKING, Any

from isopleth.client.frames import Records, to_frame
from isopleth.client.resource import Resource
from isopleth.client.transport import Json

if TYPE_CHECKING:
    import pandas as pd

Time = date | str | float | None


def _written(time: Time) -> str | float | None:
    return time.isoformat() if isinstance(time, date) else time


class Monitor(Resource):
    collection, key = "/monitors", "name"

    def check(self, records: Records, *, learn: bool = True, **reading: Any) -> "pd.DataFrame":
        """Judge the records in order and, with `learn`, remember them."""
        return self._transport.results(f"{self.path}/checks", records, {"learn": learn, **reading})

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
