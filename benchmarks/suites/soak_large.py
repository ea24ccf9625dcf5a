"""Mixed load on PostgreSQL and Redis, for ten minutes or `ISOPLETH_SOAK_SECONDS`: errors and memory."""

import os
import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.load import wrk
from benchmarks.suites.http import groups
from tests.support.service import Running, running_service

SECONDS = int(os.environ.get("ISOPLETH_SOAK_SECONDS", 600))
KEPT_SECONDS = 5


def mixed_calls(api: Running) -> list[tuple[str, str, object]]:
    """What they store expires or replaces itself, so the service has no reason to grow."""
    model = f"/v1/models/{api.fit(dataset=api.upload(groups(50_000, 2)))['id']}"
    api.ok("PUT", "/v1/feeds/people", json={})
    api.ok("PUT", "/v1/monitors/hosts", json={"window": 200})
    records = groups(200, 2).to_pylist()
    calls: list[tuple[str, str, object]] = []
    for turn, record in enumerate(records[:40]):
        person = {"id": turn, "name": f"Person {turn // 2 * 7919}", "phone": f"555 {turn // 2 * 104729}"}
        calls += [("POST", f"{model}/predict", [record])] * 5
        calls += [
            ("GET", f"{model}/clusters?min_cluster_size={100 + turn}", None),
            ("GET", f"{model}/labels?limit=100&cursor={100 * turn}", None),
            ("POST", "/v1/feeds/people/records", [person]),
            ("POST", "/v1/feeds/people/match", [person]),
            ("POST", "/v1/monitors/hosts/checks", [record]),
            ("GET", "/healthz", None),
        ]
    brief = {"records": records, "expire_after": KEPT_SECONDS}
    return [
        *calls,
        ("POST", "/v1/models", brief),
        ("POST", f"/v1/datasets?expire_after={KEPT_SECONDS}", records),
        ("GET", "/v1/models?limit=10", None),
        ("GET", "/metrics", None),
    ]


def own_megabytes(api: Running) -> float:
    """Pages that forked processes share count once. The libraries' files do not count."""
    rollups = "".join(Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in api.role.processes())
    return sum(map(int, re.findall(r"Pss_Anon: +(\d+) kB", rollups))) / 1024


def run() -> Iterator[Row]:
    with running_service(production=True) as api, ThreadPoolExecutor() as pool:
        pending = pool.submit(wrk, api.url, mixed_calls(api), SECONDS)
        megabytes = []
        while not pending.done():
            time.sleep(SECONDS / 100)
            megabytes.append(own_megabytes(api))
        load = pending.result()
        log = api.role.log.read_text()
    errors = load.errors + sum(map(log.count, ('"level":"error"', "job failed", "process restarted")))
    ours = f"{load.calls:,} calls, {errors} errors, 99% within {load.slow_ms:.0f} ms"
    yield Row(f"{SECONDS} s of mixed calls from wrk, on 16 connections", ours, "", "no error", errors == 0)
    early, late = statistics.median(megabytes[20:40]), statistics.median(megabytes[-20:])
    ours = f"{early:.0f} MB, then {late:.0f} MB"
    yield Row(
        "Memory of all processes, in the second fifth and the last",
        ours,
        "",
        "within 3%",
        late <= 1.03 * early,
    )
