"""How long a person waits for the next questions, and a program for the clean table."""

import time
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from benchmarks.harness import Row, duration
from tests.support.feeds import PATH, Feed
from tests.support.people import people
from tests.support.service import Api, running_service

REVIEWED, MERGED = 10_000, 1_000_000
ANSWERS = 30
QUESTION_SECONDS, TABLE_SECONDS = 1, 10


def with_ids(table: pa.Table) -> pa.Table:
    return table.append_column("id", [np.arange(len(table))])


def next_questions(api: Api, writes: bool) -> Row:
    """With `writes`, a record changes before each answer, so nothing that was worked out still holds."""
    table, truth = people(REVIEWED, typos=0.25, blanks=0.2)
    feed, seconds = Feed(api), []
    feed.add(with_ids(table))
    asked = feed.call("GET", "/review", params={"limit": 10})["items"]
    for row in range(ANSWERS):
        if writes:
            feed.add([{"id": row, **table.slice(row, 1).to_pylist()[0], "city": "Elsewhere"}])
        start, (a, b) = time.perf_counter(), (asked[0]["a"], asked[0]["b"])
        feed.decide(a, b, bool(truth[a] == truth[b]))
        asked = feed.call("GET", "/review", params={"limit": 10})["items"]
        seconds.append(time.perf_counter() - start)
    feed.call("DELETE")
    found = f"median {duration(float(np.median(seconds)))}, worst {duration(max(seconds))}"
    job = f"feed of {REVIEWED:,}: an answer and the next ten questions" + ", after a write" * writes
    return Row(job, found, goal=f"{QUESTION_SECONDS} s", met=max(seconds) < QUESTION_SECONDS)


def clean_tables(api: Api) -> Iterator[Row]:
    model = api.fit(dataset=api.upload(with_ids(people(MERGED)[0])), algorithm="dedup")["id"]
    for owner, path in (("model", f"/v1/models/{model}"), ("feed", PATH)):
        if owner == "feed":
            Feed(api, model=model).match({"surname": "waits until the feed is loaded"})
        for format in ("csv", "ndjson", "parquet"):
            start = time.perf_counter()
            api.ok("GET", f"{path}/entities", params={"format": format})
            seconds = time.perf_counter() - start
            job = f"{owner} of {MERGED:,}: merged records as {format}"
            yield Row(job, duration(seconds), goal=f"{TABLE_SECONDS} s", met=seconds < TABLE_SECONDS)


def run() -> Iterator[Row]:
    with running_service() as api:
        yield from (next_questions(api, writes) for writes in (False, True))
    # A second API process would load the feed meanwhile.
    with running_service(api_processes=1) as api:
        yield from clean_tables(api)
