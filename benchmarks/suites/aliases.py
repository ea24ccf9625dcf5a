"""What an alias adds to a prediction, and switching one under load."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Row, duration
from benchmarks.suites.http import groups, median_times
from tests.support.service import Api, Running, each_backend

MAX_RATIO = 1.1
SWITCHING_SECONDS, CALLERS = 5, 8


def named_model(api: Running, rows: int, prefix: str) -> dict:
    """The body of a PUT."""
    model = api.fit(dataset=api.upload(groups(rows, 2)))
    names = {str(label): f"{prefix} {label}" for label in range(-1, model["summary"]["clusters"])}
    return {"model": model["id"], "cut": {}, "cluster_names": names}


def overhead(api: Running, version: dict, backend: str) -> Iterator[Row]:
    api.ok("PUT", "/v1/aliases/main", json=version)
    # After a pause, a call finds nothing remembered and must ask the database.
    for job, count, turns, pause in (
        ("One prediction", 1, 1000, 0),
        ("One prediction after a pause", 1, 60, 0.06),
        ("100 predictions", 100, 300, 0),
        ("10,000 predictions", 10_000, 20, 0),
    ):
        records = groups(count + 100, 2).slice(0, count).to_pylist()
        # Each goes both first and second, since what recurs every other call would favour one.
        models = ["@main", version["model"], version["model"], "@main"]
        times = median_times(
            api, [("POST", f"/v1/models/{m}/predict", records) for m in models], turns, pause
        )
        aliased, plain = (times[0] + times[3]) / 2, (times[1] + times[2]) / 2
        ours, peer = f"{duration(aliased)} ({aliased / plain:.2f}x)", f"by id {duration(plain)}"
        yield Row(f"{job}, {backend}", ours, peer, f"at most {MAX_RATIO}x", aliased <= MAX_RATIO * plain)


def switching(api: Running, versions: list[dict], backend: str) -> Row:
    records, right = groups(100, 2).slice(0, 5).to_pylist(), {}
    for version in versions:
        api.ok("PUT", "/v1/aliases/main", json=version)
        right[version["model"]] = api.predict("@main", records)
    end = time.monotonic() + SWITCHING_SECONDS

    def call() -> Counter:
        outcomes: Counter = Counter()
        with Api(api.url) as own:
            while time.monotonic() < end:
                reply = own.post("/v1/models/@main/predict", json=records)
                outcomes[reply.ok and reply.json()["results"] == right[reply.json()["model"]]] += 1
        return outcomes

    with ThreadPoolExecutor(CALLERS) as pool:
        callers, switches = [pool.submit(call) for _ in range(CALLERS)], 0
        while time.monotonic() < end:
            api.ok("PUT", "/v1/aliases/main", json=versions[switches % 2])
            switches += 1
    total = sum((each.result() for each in callers), Counter())
    ours = f"{total[False]} of {total.total():,} replies failed or mixed, in {switches} switches"
    return Row(f"Switching under {CALLERS} callers, {backend}", ours, "", "none", not total[False])


def run() -> Iterator[Row]:
    for backend, api in each_backend(api_processes=2):
        versions = [named_model(api, 100_000, "segment"), named_model(api, 20_000, "group")]
        yield from overhead(api, versions[0], backend)
        yield switching(api, versions, backend)
