"""Feeds: deduplication as records arrive."""

from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any, Self, cast

from isopleth.algorithms.core.state import Json
from isopleth.client.entities import Deduplicated
from isopleth.client.frames import Records, json_body, listed, to_frame
from isopleth.client.transport import segment

if TYPE_CHECKING:
    import pandas as pd


class Feed(Deduplicated):
    """A stream of records that are deduplicated as they arrive. `Client.put_feed` creates one."""

    collection, key = "/feeds", "name"

    def add(self, records: Records, **reading: Any) -> "pd.DataFrame":
        """Store records, and return each one's `entity` and `probability`.

        A record replaces a stored one with the same id.

        Parameters
        ----------
        records
            A data frame, an Arrow table, an array, a list of records, or a file's path or bytes. A dict is
            one record.
        reading
            The options for a file, such as `header` and `charset`.
        """
        return self._transport.results(f"{self.path}/records", records, reading)

    def match(self, records: Records, **reading: Any) -> "pd.DataFrame":
        """The `entity` that each record would join, and its best `candidates`. Nothing is stored.

        Parameters
        ----------
        records
            A data frame, an Arrow table, an array, a list of records, or a file's path or bytes. A dict is
            one record.
        reading
            The options for a file, such as `header` and `charset`.
        """
        return self._transport.results(f"{self.path}/match", records, reading)

    def records(self) -> "pd.DataFrame":
        """The `id`, `entity` and `probability` of every stored record."""
        return to_frame(self._transport.table(f"{self.path}/records"))

    def remove(self, record_id: str | int, *, version: str | float | None = None) -> None:
        """Delete one record, and the decisions about it.

        Parameters
        ----------
        record_id
            Its id.
        version
            In a feed with a `version_field`: a record that is newer than this stays.
        """
        # The id goes in the query. In the path, a proxy could resolve `../..` to another resource.
        self._transport.send("DELETE", f"{self.path}/records", {"id": record_id, "version": version})

    def remove_many(self, records: Records | Set[str | int], **reading: Any) -> "pd.DataFrame":
        """Delete several records, all or none. Returns for each whether it was `deleted`.

        Parameters
        ----------
        records
            Their ids. If the feed has a `version_field`, give records with the id and that field.
        reading
            The options for a file, such as `header` and `charset`.
        """
        if isinstance(records, list | tuple | Set | range) or len(getattr(records, "shape", ())) == 1:
            items = cast(Iterable, records)
            records = [each if isinstance(each, Mapping) else {"id": each} for each in items]
        return self._transport.results(f"{self.path}/deletions", records, reading)

    def record(self, record_id: str | int) -> Json:
        """The record whose id is `record_id`, with its `entity` and the `reason` that it is there."""
        return self._transport.json("GET", f"{self.path}/records/{segment(record_id)}")

    def entity(self, entity: str | int, *, newest: str | None = None) -> Json:
        """One entity's `members`, their `records` and the merged `record`.

        Parameters
        ----------
        entity
            The entity's id.
        newest
            As for `entities`.
        """
        return self._transport.json("GET", f"{self.path}/entities/{segment(entity)}", {"newest": newest})

    def changes(self, cursor: str | None = None) -> "pd.DataFrame":
        """The log of how records joined and left entities.

        Parameters
        ----------
        cursor
            Where to go on from: the `attrs["cursor"]` of the previous result. By default, the log's start.
        """
        pages = list(self._transport.pages(f"{self.path}/changes", cursor))
        frame = self._transport.frame([item for page in pages for item in page["items"]])
        frame.attrs["cursor"] = pages[-1]["cursor"]
        return frame

    def decide(self, a: str | int, b: str | int, *, same: bool, replace: bool = True) -> Json:
        """Say whether two records are one entity. The feed keeps to the decision, and learns from it.

        Parameters
        ----------
        a, b
            The ids of the two records.
        same
            True joins them, and False keeps them apart.
        replace
            If False, a pair that already has a decision is refused.
        """
        body = json_body({"a": a, "b": b, "same": same})
        return self._transport.json("POST", f"{self.path}/decisions", {"replace": replace}, body)

    def decide_many(self, decisions: "Iterable[Mapping[str, Any]] | pd.DataFrame") -> "pd.DataFrame":
        """Store several decisions, all or none. The feed learns once, from them all.

        Parameters
        ----------
        decisions
            A data frame, or dicts, of `a`, `b` and `same`.
        """
        reply = self._transport.json("POST", f"{self.path}/decisions", body=json_body(listed(decisions)))
        return self._transport.frame(reply["results"])

    def undecide(self, a: str | int, b: str | int) -> None:
        """Take back the decision on the records whose ids are `a` and `b`."""
        self._transport.send("DELETE", f"{self.path}/decisions", {"a": a, "b": b})

    def decisions(self) -> "pd.DataFrame":
        """The stored decisions, newest first."""
        return self._transport.frame(self._transport.items(f"{self.path}/decisions"))

    def change(self, **settings: Any) -> Self:
        """Change some settings, and keep the others and the records.

        Parameters
        ----------
        settings
            Any of `fields`, `source_field`, `threshold`, `match_on` and `must_agree`. None restores a
            default.
        """
        self.info = self._transport.json("PATCH", self.path, body=json_body(settings))
        return self

    def rebuild(self, *, wait: bool = True, timeout: float | None = None) -> Json:
        """Learn again from all records. Returns the job.

        Parameters
        ----------
        wait, timeout
            Whether to wait for the job, and for how many seconds at most.
        """
        job = self._transport.json("POST", f"{self.path}/rebuild")
        return self._transport.wait(f"/jobs/{segment(job['id'])}", job, timeout) if wait else job
