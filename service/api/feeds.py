"""/v1/feeds"""

from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa
from flask import Response
from werkzeug.routing import PathConverter

from isopleth.algorithms.core.options import option
from isopleth.algorithms.core.state import Json
from isopleth.algorithms.tables import names
from isopleth.algorithms.tables.options import ReadOptions
from isopleth.algorithms.tables.writer import json_rows
from isopleth.service.api.replies import job_reply, table_out
from isopleth.service.api.requests import caller, once, records_in, waiting
from isopleth.service.api.resource import IDEMPOTENCY_KEY, PREFER, Resource, records_body, table_of
from isopleth.service.operations import aliases, jobs
from isopleth.service.operations.feeds import change_log, lifecycle, reads, view, writes
from isopleth.service.operations.feeds.arrivals import Arrivals, expected
from isopleth.service.operations.feeds.definition import Feed, FeedOptions, find
from isopleth.service.operations.name_search import NameSearch
from isopleth.service.operations.paging import OrderedPage, Page, TablePage
from isopleth.service.schemas import feeds as schemas
from isopleth.service.schemas.common import Job, page_of, results_of

blueprint = Resource("feeds", "Deduplication as records arrive.")
FEED = "/v1/feeds/<name>"
PAGE = {"page": Page}
READING = {"reading": ReadOptions}
RECORDS = records_body([schemas.PERSON])


class AnyText(PathConverter):
    """The rest of a path, even if it begins with a slash or holds a line break."""

    regex = "(?s:.+)"
    part_isolating = False


blueprint.record_once(lambda state: state.app.url_map.converters.update(any_text=AnyText))


@dataclass(frozen=True)
class Named:
    takes_nul: ClassVar = True
    id: str = option("The record's id.")


@dataclass(frozen=True)
class Deletion:
    version: str | None = option(
        "The version of the delete, for a feed with a `version_field`. A stored record with a newer "
        "version stays. Records sent later with this version or an older one are ignored.",
        None,
    )


def _read(feed: Feed, reading: ReadOptions, columns: pa.Schema, id_field: str) -> pa.Table:
    version_field = feed.settings["version_field"]
    return records_in(reading, columns, id_field=id_field, version_field=version_field, verbatim=True)


def _arrivals(feed: Feed, reading: ReadOptions) -> Arrivals:
    id_field = feed.settings["id_field"]
    return Arrivals(feed, _read(feed, reading, expected(feed), id_field), id_field)


def _deletions(feed: Feed, reading: ReadOptions) -> Arrivals:
    """Their ids are under the feed's `id_field`, or else under `id`, as replies have them."""
    for id_field in dict.fromkeys([feed.settings["id_field"], "id"]):
        table = _read(feed, reading, pa.schema([]), id_field)
        if names.find(id_field, table.column_names):
            return Arrivals(feed, table, id_field)
    return Arrivals(feed, table, feed.settings["id_field"])


@blueprint.call("PUT", FEED, {200: schemas.Feed, 201: schemas.Feed}, body=schemas.FeedSettings, errors=[409])
def put_feed(name: str, body: Json) -> tuple[Json, int]:
    """Create a feed, or change its threshold or rules"""
    if body.get("model"):
        source = aliases.resolve(caller(), body["model"])
        body |= {"model": source.model, "threshold": body.get("threshold") or source.resolved_cut.threshold}
    is_new = lifecycle.put(caller(), name, FeedOptions(**body))
    return get_feed(name), 201 if is_new else 200


@blueprint.call("PATCH", FEED, {200: schemas.Feed}, body=schemas.FeedChanges)
def patch_feed(name: str, body: Json) -> Json:
    """Change some of a feed's settings, and keep its records and decisions

    A setting that is left out stays as it is. Null sets one back to its default.
    """
    lifecycle.patch(caller(), name, body)
    return get_feed(name)


@blueprint.call(
    "GET", "/v1/feeds", {200: page_of(schemas.Feed)}, query={"wanted": NameSearch, "page": OrderedPage}
)
def list_feeds(wanted: NameSearch, page: OrderedPage) -> Json:
    """List the feeds"""
    return lifecycle.listed(caller(), wanted, page)


@blueprint.call("GET", FEED, {200: schemas.Feed})
def get_feed(name: str) -> Json:
    """Describe a feed"""
    return lifecycle.described(caller(), name)


@blueprint.call("DELETE", FEED, {204: None})
def delete_feed(name: str) -> None:
    """Delete a feed and all that it holds"""
    lifecycle.remove(caller(), name)


@blueprint.call(
    "POST",
    f"{FEED}/records",
    {200: results_of(schemas.Stored)},
    query=READING,
    body=RECORDS,
    headers=[IDEMPOTENCY_KEY],
)
def upsert_records(name: str, reading: ReadOptions) -> Json:
    """Store records by id, and give each its entity"""
    feed = find(caller(), name)
    return {"results": writes.upsert(caller(), feed, _arrivals(feed, reading), once())}


@blueprint.call(
    "POST", f"{FEED}/match", {200: results_of(schemas.Match)}, query=READING, body=RECORDS, read_only=True
)
def match_records(name: str, reading: ReadOptions) -> Json:
    """Find the entities that records would join, and store nothing"""
    feed = find(caller(), name)
    return {"results": reads.match(caller(), feed, _arrivals(feed, reading))}


@blueprint.call("GET", f"{FEED}/records", {200: table_of(schemas.Placement)}, query={"page": TablePage})
def get_feed_records(name: str, page: TablePage) -> Json | Response:
    """Read each record's entity"""
    feed = find(caller(), name)
    if page.format != "json":
        return table_out(reads.records(caller(), feed, "", None), page)
    items = json_rows(reads.records(caller(), feed, page.cursor or "", page.limit + 1))
    return page.by_key(items, lambda item: item["id"], dict)


@blueprint.call("GET", f"{FEED}/records/<any_text:record_id>", {200: schemas.PlacedRecord})
def get_feed_record(name: str, record_id: str) -> Json:
    """Read a record, its entity, and why it is there"""
    return view.record(caller(), find(caller(), name), record_id)


@blueprint.call("DELETE", f"{FEED}/records/<any_text:record_id>", {204: None}, query={"deletion": Deletion})
def delete_feed_record(name: str, record_id: str, deletion: Deletion) -> None:
    """Delete a record and its content"""
    writes.remove_one(caller(), find(caller(), name), record_id, deletion.version)


@blueprint.call("DELETE", f"{FEED}/records", {204: None}, query={"record": Named, "deletion": Deletion})
def delete_feed_record_by_query(name: str, record: Named, deletion: Deletion) -> None:
    """Delete a record whose id, such as `..`, would not pass as part of a path"""
    writes.remove_one(caller(), find(caller(), name), record.id, deletion.version)


@blueprint.call(
    "POST",
    f"{FEED}/deletions",
    {200: results_of(schemas.Deleted)},
    query=READING,
    body=records_body([{"id": schemas.PERSON["id"]}]),
    headers=[IDEMPOTENCY_KEY],
)
def delete_feed_records(name: str, reading: ReadOptions) -> Json:
    """Delete records by id and version, all or none"""
    feed = find(caller(), name)
    return {"results": writes.remove(caller(), feed, _deletions(feed, reading), once())}


@blueprint.call("GET", f"{FEED}/changes", {200: schemas.Changes}, query=PAGE, errors=[409])
def get_changes(name: str, page: Page) -> Json:
    """Read the log of changes, in order"""
    return change_log.changes(caller(), name, page)


@blueprint.call("POST", f"{FEED}/rebuild", {202: Job, 201: Job}, headers=[IDEMPOTENCY_KEY, PREFER])
def rebuild_feed(name: str) -> Response:
    """Relearn and regroup all of a feed's records, keeping entity ids"""
    with waiting() as wait:
        wait(job_id := lifecycle.rebuild(caller(), name, once()))
    return job_reply(jobs.find(caller(), job_id), f"/v1/jobs/{job_id}")
