"""How long other calls take while one feed takes 100,000 records or learns again."""

import http.client
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from secrets import token_hex
from threading import Event

import numpy as np
import orjson
import pyarrow as pa

from benchmarks.harness import Row, duration
from tests.support.feeds import with_ids
from tests.support.people import people
from tests.support.service import Running, each_backend

RECORDS = 100_000
GOAL_SECONDS = 0.25
# Each kind of call is sent on a schedule and timed from when it was due, so a stall counts for all it delays.
SECONDS_BETWEEN_CALLS = 0.2
LARGE, OTHER, MONITOR = "/v1/feeds/large", "/v1/feeds/other", "/v1/monitors/other"
Call = Callable[[int], tuple[str, str, object]]


def bystanders(others: list[dict]) -> dict[str, Call]:
    return {
        "`/healthz`": lambda _: ("GET", "/healthz", None),
        "a list": lambda _: ("GET", "/v1/feeds", None),
        "`match`": lambda n: ("POST", f"{OTHER}/match", [others[n % len(others)]]),
        # A column that is not compared, so that the record is stored anew each time.
        "a feed write": lambda n: (
            "POST",
            f"{OTHER}/records",
            [{**others[n % len(others)], "at": time.time()}],
        ),
        "a check": lambda n: ("POST", f"{MONITOR}/checks", [{"load": n % 7}]),
    }


def waits(port: int, call: Call, done: Event) -> list[float]:
    connection, began, seconds = http.client.HTTPConnection("127.0.0.1", port), time.perf_counter(), []
    ended = np.inf
    for number in count():
        due = began + number * SECONDS_BETWEEN_CALLS
        ended = min(ended, time.perf_counter() if done.is_set() else np.inf)
        if due > ended:
            break
        time.sleep(max(due - time.perf_counter(), 0))
        method, path, body = call(number)
        connection.request(method, path, body and orjson.dumps(body))
        reply = connection.getresponse()
        if (text := reply.read()) and reply.status != 200:
            raise AssertionError(text)
        seconds.append(time.perf_counter() - due)
    connection.close()
    return seconds


def beside(api: Running, job: str, calls: dict[str, Call], work: Callable[[], object]) -> Row:
    done = Event()
    with ThreadPoolExecutor(len(calls)) as pool:
        pending = {name: pool.submit(waits, api.role.port, call, done) for name, call in calls.items()}
        began = time.perf_counter()
        try:
            work()
        finally:
            done.set()
        took = time.perf_counter() - began
    slow = {name: float(np.percentile(future.result(), 99)) for name, future in pending.items()}
    worst, health = max(slow, key=slow.__getitem__), duration(slow["`/healthz`"])
    ours = f"`/healthz` {health}; slowest {duration(slow[worst])}, {worst}"
    return Row(f"{job} ({duration(took)})", ours, "", duration(GOAL_SECONDS), slow[worst] <= GOAL_SECONDS)


def body(table: pa.Table, first_id: int) -> bytes:
    ids = np.random.default_rng(first_id).permutation(len(table)) + first_id
    return orjson.dumps(table.append_column("id", [ids]).to_pylist())


def write_once(api: Running, data: bytes) -> None:
    """With a key, the reply is stored in the write's last transaction."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": token_hex()}
    api.ok("POST", f"{LARGE}/records", data=data, headers=headers)


def run() -> Iterator[Row]:
    table, small = people(2 * RECORDS)[0], people(30_000, np.random.default_rng(1))[0]
    first, second = body(table[:RECORDS], 0), body(table[RECORDS:], RECORDS)
    replacing = body(people(RECORDS, np.random.default_rng(2))[0], 0)
    others = with_ids(small)
    # In one process, every call shares the GIL with the large write.
    for backend, api in each_backend(api_processes=1):
        api.ok("PUT", LARGE)
        api.ok("PUT", MONITOR)
        api.ok("PUT", OTHER, json={"fields": small.column_names})
        api.ok("POST", f"{OTHER}/records", json=others)
        write = partial(write_once, api)
        rebuild = partial(api.ok, "POST", f"{LARGE}/rebuild", headers={"Prefer": "wait=280"})
        for job, work in {
            "Nothing": partial(time.sleep, 5),
            "The first 100,000 records": partial(write, data=first),
            "100,000 more": partial(write, data=second),
            "Replacing 100,000, then a rebuild": lambda: (write(data=replacing), rebuild()),  # noqa: B023
            "Deleting the feed": partial(api.ok, "DELETE", LARGE),
        }.items():
            yield beside(api, f"{job}, {backend}", bystanders(others), work)
