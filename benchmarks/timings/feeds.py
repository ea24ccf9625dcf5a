"""A feed that starts from a fitted model of people, and every call on it."""

from functools import partial

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

import isopleth
from benchmarks.clock import SIZES, Clock
from tests.support.people import people
from tests.support.service import Running, body_of, each_backend

BATCH = 1000
REPEATS = 10
FEED = "/v1/feeds/people"


def _stored_and_new(rows: int, rng: np.random.Generator) -> tuple[pa.Table, pa.Table]:
    table = people(rows + BATCH + REPEATS, rng)[0]
    table = table.append_column("id", [np.arange(len(table))])
    return table[:rows], table[rows:]


def over_http(clock: Clock, backend: str, api: Running) -> None:
    for rows, rng in clock.rounds(backend, SIZES if backend == "embedded" else SIZES[:-1]):
        stored, new = _stored_and_new(rows, rng)
        model = clock.time("Fit", partial(api.fit, dataset=api.upload(stored), algorithm="dedup"))["id"]
        word = pc.drop_null(stored.column(0))[0].as_py()
        for job, call in {
            "Entities at another threshold": "labels?threshold=0.9",
            "Review": "review?limit=10",
            "Merged records": "entities?format=arrow",
            "Search": f"search?search={word}",
        }.items():
            clock.time(f"Model: {job.lower()}", partial(api.ok, "GET", f"/v1/models/{model}/{call}"))
        clock.time("Start a feed from the model", partial(api.ok, "PUT", FEED, json={"model": model}))
        api.ok("DELETE", f"/v1/models/{model}")

        match, add = (partial(api.ok, "POST", f"{FEED}/{call}") for call in ("match", "records"))
        singles, batch = (
            [orjson.dumps([record]) for record in new[:REPEATS].to_pylist()],
            body_of(new[REPEATS:]),
        )
        clock.time("Match, the first call", partial(match, data=singles[0]))
        clock.time("Match one record", partial(match, data=singles[1]), REPEATS)
        clock.time(f"Match {BATCH:,} records", partial(match, **batch))
        clock.time_each("Add one record", add, singles)
        added = clock.time(f"Add {BATCH:,} records", partial(add, **batch)).json()["results"]
        reads = {
            "An entity": f"entities/{added[0]['entity']}",
            "Changes": "changes",
            "Review": "review?limit=10",
        }
        reads |= {"A record": "records/1", "Explain": "explain?a=1&b=2", "Merged records, a page": "entities"}
        reads |= {"Records, a page": "records", "Records": "records?format=arrow"}
        reads |= {"Merged records": "entities?format=arrow", "Search": f"search?search={word}"}
        reads |= {"Why a record is where it is": "reason?id=1"}
        for job, call in reads.items():
            clock.time(job, partial(api.ok, "GET", f"{FEED}/{call}"))
        pairs = [{"a": row, "b": row + 1, "same": False} for row in range(4, BATCH // 2, 2)]
        clock.time(f"Evaluate {len(pairs)} pairs", partial(api.ok, "POST", f"{FEED}/evaluate", json=pairs))
        decision = {"a": 1, "b": 2, "same": True}
        clock.time("Decide", partial(api.ok, "POST", f"{FEED}/decisions", json=decision))
        clock.time("Take a decision back", partial(api.ok, "DELETE", f"{FEED}/decisions?a=1&b=2"))
        clock.time("Remove a record", partial(api.ok, "DELETE", f"{FEED}/records/3"))
        ids = body_of(new[REPEATS:].select(["id"]))
        clock.time(f"Remove {BATCH:,} records", partial(api.ok, "POST", f"{FEED}/deletions", **ids))
        if clock.affords("Rebuild"):
            clock.time("Rebuild", partial(api.ok, "POST", f"{FEED}/rebuild", headers={"Prefer": "wait=280"}))
        clock.time("Delete", partial(api.ok, "DELETE", FEED))


def with_client(clock: Clock, client: isopleth.Client) -> None:
    for rows, rng in clock.rounds("client", SIZES[:2]):
        stored, new = (table.to_pandas() for table in _stored_and_new(rows, rng))
        feed = client.put_feed("people", model=client.fit(stored, "dedup"))
        feed.match(new[:1])
        clock.time("Match one record", partial(feed.match, new[1:2]), REPEATS)
        clock.time(f"Add {BATCH:,} records", partial(feed.add, new[REPEATS:]))
        clock.time("Records", feed.records)
        clock.time("Merged records", feed.entities)
        clock.time("Link two tables", partial(client.link, stored[: rows // 2], stored[rows // 2 :]))
        feed.delete()


def run(clock: Clock) -> None:
    # A second API process would load the feed during the calls that follow the first.
    for backend, api in each_backend(api_processes=1):
        over_http(clock, backend, api)
        if backend == "embedded":
            with_client(clock, isopleth.Client(api.url))
