"""Eight callers at once send very large calls to an API process with 2 GB, while a ninth predicts."""

import gzip
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import orjson
import pyarrow as pa

from benchmarks import record_sets
from benchmarks.api_process import forget_peak, peak_megabytes, pid_of, send
from benchmarks.memory.calls import Call, fleet
from benchmarks.record_sets import as_file
from benchmarks.suites.http import groups
from isopleth.algorithms.tables import limits
from tests.support.people import people
from tests.support.service import Running, running_service

CALLERS = 8
BUDGET_MB = 2048


def _repeated(head: bytes, row: bytes, rows: int, tail: bytes = b"") -> bytes:
    """Gzipped, in members of 100,000 rows."""
    return gzip.compress(head) + gzip.compress(row * 100_000) * (rows // 100_000) + gzip.compress(tail)


def _calls(api: Running, small_model: str) -> Iterator[tuple[str, Call]]:
    rng, upload, most = np.random.default_rng(0), "/v1/datasets", limits.MAX_ROWS - 1
    yield "Upload 1 GiB of CSV", ("POST", upload, b"text\n" + (b"word " * 200 + b"\n") * 1_070_000)
    yield (
        "Upload 1 GiB of CSV, gzipped",
        ("POST", upload, _repeated(b"text\n", b"word " * 200 + b"\n", 10**6)),
    )
    yield "Upload 20,000,000 rows, gzipped", ("POST", upload, _repeated(b"x,y\n", b"1.5,2.5\n", most))
    yield (
        "Upload 4,000,000 mixed records as CSV",
        ("POST", upload, as_file(record_sets.mixed(4 * 10**6, rng), "csv")),
    )
    zeros = pa.table(dict.fromkeys("abcdef", np.zeros(most, np.float32)))
    yield "Upload 120,000,000 values as Parquet", ("POST", upload, as_file(zeros, "parquet"))
    nested = _repeated(b"[", b'{"a":{"b":"xy"},"c":[1]},', 2_000_000, b"{}]")
    yield "Upload 2,000,000 nested JSON records", ("POST", upload, nested)
    own_keys = orjson.dumps([{f"k{n}": 1} for n in range(8000)])
    yield "Upload 8,000 JSON records with a key each", ("POST", upload, own_keys)
    for rows in (3_000_000, most):
        inline = _repeated(b'{"records":[', b'{"x":1.5,"y":2.5},', rows, b'{"x":0,"y":0}]}')
        yield f"Submit a fit of {round(rows, -6):,} inline records", ("POST", "/v1/models", inline)
    stored = orjson.dumps({"dataset": api.upload(groups(10_000_000, 2))})
    yield "Submit a fit of a dataset of 10,000,000", ("POST", "/v1/models", stored)
    tags = api.upload(pa.table({"tags": [["a"]] * 1_000_000}))
    yield "Download 1,000,000 lists as NDJSON", ("GET", f"{upload}/{tags}/records?format=ndjson", None)
    row = as_file(groups(10_000, 2)[:1], "csv").splitlines(keepends=True)
    for rows in (6_000_000, most):
        yield (
            f"Predict {round(rows, -6):,} rows, gzipped",
            ("POST", f"{small_model}/predict", _repeated(*row, rows)),
        )
    api.ok("PUT", monitor := "/v1/monitors/hosts", json={"key_fields": ["host"]})
    for keys in (1000, 1_000_000):
        hosts = pa.table({"host": np.arange(10**6) % keys, "load": rng.normal(size=10**6)})
        yield (
            f"Check 1,000,000 records of {keys:,} keys",
            ("POST", f"{monitor}/checks", as_file(hosts, "arrow")),
        )
    yield "Peer check of 5,000,000 samples", ("POST", "/v1/peer-checks", fleet(5000, 1000))
    api.ok("PUT", feed := "/v1/feeds/people", json={})
    table = people(100_000, rng)[0]
    records = as_file(table.append_column("id", [np.arange(len(table))]), "arrow")
    yield "Write 100,000 records to a feed", ("POST", f"{feed}/records", records)
    yield "Match 100,000 records", ("POST", f"{feed}/match", records)
    model = f"/v1/models/{api.fit(dataset=api.upload(groups(3_000_000, 2)))['id']}"
    yield "Outliers of a model of 3,000,000", ("GET", f"{model}/outliers?format=arrow", None)
    yield "Its linkage", ("GET", f"{model}/linkage?format=arrow", None)
    yield "Its clusters, described", ("GET", f"{model}/clusters?describe=true&quality=true", None)


def _alone(api: Running, call: Call) -> int:
    with Running(api.role) as session:
        return send(session, *call)


def _clear(api: Running) -> None:
    """So that neither fits nor the disk hold up the next round."""
    for model in api.ok("GET", "/v1/models").json()["items"]:
        if model["status"] != "succeeded":
            api.ok("DELETE", f"/v1/models/{model['id']}")
    for dataset in api.ok("GET", "/v1/datasets").json()["items"]:
        api.delete(f"/v1/datasets/{dataset['id']}")


def table() -> Iterator[str]:
    yield "| Each of the eight | Answered | 413 | 429 | Peak |\n|---|--:|--:|--:|--:|"
    settings = {"api_processes": 1, "api_memory_mb": BUDGET_MB, "call_seconds": 3600}
    with running_service(**settings) as api, ThreadPoolExecutor(CALLERS) as pool:
        model = f"/v1/models/{api.fit(dataset=api.upload(groups(10_000, 2)))['id']}"
        small: Call = "POST", f"{model}/predict", as_file(groups(10_000, 2)[:1], "json")
        pid = pid_of(api)
        for job, call in _calls(api, model):
            forget_peak(pid)
            pending, meanwhile = [pool.submit(_alone, api, call) for _ in range(CALLERS)], []
            while not meanwhile or not all(each.done() for each in pending):
                meanwhile.append(_alone(api, small))
                time.sleep(0.2)
            statuses, peak = Counter(each.result() for each in pending), peak_megabytes(pid)
            answered = sum(count for status, count in statuses.items() if status < 300)
            faults = {
                "another status": answered + statuses[413] + statuses[429] < CALLERS,
                "all were told to try again": statuses[429] == CALLERS,
                "a small prediction was refused": set(meanwhile) != {200},
                "the budget was passed": peak > BUDGET_MB,
                "the process was replaced": pid_of(api) != pid,
            }
            if found := [fault for fault, is_found in faults.items() if is_found]:
                raise AssertionError(f"{job}: {', '.join(found)}. {statuses}, with a peak of {peak:,.0f} MB")
            yield f"| {job} | {answered} | {statuses[413]} | {statuses[429]} | {peak:,.0f} MB |"
            _clear(api)
