"""Feeds: deduplication as records arrive."""

from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any, cast

from isopleth.client.entities import Deduplicated
from isopleth.client.frames import Records, json_body, listed, to_frame
from isopleth.client.transport import Json, segment

if TYPE_CHECKING:
    import pandas as pd


class Feed(Deduplicated):
    collection, key = "/feeds", "name"

    def add(self, records: Records, **reading: Any) -> "pd.DataFrame":
        """Store the records, replacing those with the same id, and give each its entity."""
        return self._transport.results(f"{self.path}/records", records, reading)

    def match(self, records: Records, **reading: Any) -> "pd.DataFrame":
        """The same look-up with ranked candidates, storing nothing."""
        return self._transport.results(f"{self.path}/match", records, reading)

    def records(self) -> "pd.DataFrame":
        return to_frame(self._transport.table(f"{self.path}/records"))

    def remove(self, record_id: str | int, *, version: str | float | None = None) -> None:
        # In a path, a proxy could take an id such as `../..` for the way to something else.
        self._transport.send("DELETE", f"{self.path}/records", {"id": record_id, "version": version})

    def remove_many(self, records: Records | Set[str | int], **reading: Any) -> "pd.DataFrame":
        """Delete all of these records or none, and tell for each whether it was `deleted`.

        A record needs its id and, if the feed has a `version_field`, that. Bare ids will do otherwise.
        """
        if isinstance(records, list | tuple | Set | range) or len(getattr(records, "shape", ())) == 1:
            items = cast(Iterable, records)
            records = [each if isinstance(each, Mapping) else {"id": each} for each in items]
        return self._transport.results(f"{self.path}/deletions", records, reading)

    def record(self, record_id: str | int) -> Json:
        """A record with its entity, and the `reason` that it is there."""
        return self._transport.json("GET", f"{self.path}/records/{segment(record_id)}")

    def entity(self, entity: str | int, *, newest: str | None = None) -> Json:
        """Its `members`, their `records` and the merged `record`. `newest` is as for `entities`."""
        return self._transport.json("GET", f"{self.path}/entities/{segment(entity)}", {"newest": newest})

    def changes(self, cursor: str | None = None) -> "pd.DataFrame":
        """The log from its start, or after `cursor`. Next time, pass the frame's `attrs["cursor"]`."""
        pages = list(self._transport.pages(f"{self.path}/changes", cursor))
        frame = self._transport.frame([item for page in pages for item in page["items"]])
        frame.attrs["cursor"] = pages[-1]["cursor"]
        return frame

    def decide(self, a: str | int, b: str | int, *, same: bool) -> Json:
        return self._transport.json(
            "POST", f"{self.path}/decisions", body=json_body({"a": a, "b": b, "same": same})
        )

    def decide_many(self, decisions: "Iterable[Mapping[str, Any]] | pd.DataFrame") -> "pd.DataFrame":
        """Store all of these `a`, `b` and `same`, or none. The feed learns once, from them all."""
        reply = self._transport.json("POST", f"{self.path}/decisions", body=json_body(listed(decisions)))
        return self._transport.frame(reply["results"])

    def undecide(self, a: str | int, b: str | int) -> None:
        """Take the decision on a pair back."""
        self._transport.send("DELETE", f"{self.path}/decisions", {"a": a, "b": b})

    def decisions(self) -> "pd.DataFrame":
        """Newest first."""
        return self._transport.frame(self._transport.items(f"{self.path}/decisions"))

    def rebuild(self, *, wait: bool = True, timeout: float | None = None) -> Json:
        """Learn again from all records. Returns the job."""
        job = self._transport.json("POST", f"{self.path}/rebuild")
        return self._transport.wait(f"/jobs/{segment(job['id'])}", job, timeout) if wait else job
