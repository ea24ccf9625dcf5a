"""Monitors: each record judged against those before it."""

from typing import TYPE_CHECKING, Any

from isopleth.client.frames import Records, to_frame
from isopleth.client.resource import Resource

if TYPE_CHECKING:
    import pandas as pd


class Monitor(Resource):
    collection, key = "/monitors", "name"

    def check(self, records: Records, *, learn: bool = True, **reading: Any) -> "pd.DataFrame":
        """Judge the records in order and, with `learn`, remember them."""
        return self._transport.results(f"{self.path}/checks", records, {"learn": learn, **reading})

    def history(self, key: str | None = None) -> "pd.DataFrame":
        return to_frame(self._transport.table(f"{self.path}/history", {"key": key}))
