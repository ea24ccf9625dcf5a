"""Monitors and peer checks: real and generated incidents, false alarms, memory, and speed through HTTP."""

import http.client
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import orjson
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Row, duration
from isopleth.algorithms.monitoring.batch import Batch
from isopleth.algorithms.monitoring.history import History
from isopleth.algorithms.monitoring.rows import OUTLIER, unjudged
from isopleth.algorithms.monitoring.watch import Watch, Window
from isopleth.algorithms.tables.columns import vector_column
from tests.support.fleets import fleet, range_reply
from tests.support.nab import standard_score
from tests.support.real_data import DATA
from tests.support.series import HEALTHY, INCIDENTS, START, judged, operations, records, with_incident
from tests.support.servers import eventually
from tests.support.service import Api, body_of, running_service

RATE = 0.001
BASELINE_ROWS = 5
# The families of series that were set aside during design. The last few constants were chosen on all.
SET_ASIDE = ("yahoo", "asd", "exchange", "occupancy", "speed", "traveltime")


def verdicts(api: Api, path: Path) -> tuple[np.ndarray, list[dict]]:
    """A file's labels, and its verdicts by default settings."""
    table, monitor = csv.read_csv(path), f"/v1/monitors/{path.name}"
    api.ok("PUT", monitor, json={"time_field": "timestamp"})
    pieces = (table.drop_columns("label")[start : start + 5000] for start in range(0, len(table), 5000))
    replies = [api.ok("POST", f"{monitor}/checks", **body_of(piece)).json()["results"] for piece in pieces]
    api.ok("DELETE", monitor)
    return table["label"].to_numpy(), [result for reply in replies for result in reply]


def numenta(api: Api) -> Iterator[Row]:
    outcomes = {}
    for path in sorted((DATA / "monitoring").glob("*.csv*")):
        labels, results = verdicts(api, path)
        outcomes[path.name] = labels, np.array([result["alert"] for result in results])
    if outcomes:
        score = standard_score(list(outcomes.values()))
        yield Row(f"NAB standard score, {len(outcomes)} series", f"{score:.1f}", goal="72", met=score >= 72)
        aside = [outcome for name, outcome in outcomes.items() if name.startswith(SET_ASIDE)]
        yield Row(f"NAB standard score, the {len(aside)} set aside", f"{standard_score(aside):.1f}")


def event_f1(labels: np.ndarray, flagged: np.ndarray, warm_up: int) -> float:
    """An outlier from 3 rows before an incident to 10 after finds it. Others are false, once in 60 rows."""
    found, false, missed = 0, 0, 0
    elsewhere = flagged & (np.arange(len(flagged)) >= warm_up)
    for start, stop in np.flatnonzero(np.diff(labels, prepend=0, append=0)).reshape(-1, 2):
        near = slice(max(start - 3, 0), stop + 10)
        if stop > warm_up:
            found, missed = found + flagged[near].any(), missed + (not flagged[near].any())
        elsewhere[near] = False
    while elsewhere.any():
        false, elsewhere = false + 1, elsewhere[elsewhere.argmax() + 60 :]
    return 2 * found / max(2 * found + false + missed, 1)


def far_from_median(path: Path) -> np.ndarray:
    """The baseline. It has hindsight: its bar is twice the 99th percentile of the whole series."""
    values = pd.read_csv(path).drop(columns=["timestamp", "label"])
    medians = values.rolling(BASELINE_ROWS, min_periods=1).median().shift()
    gaps = ((values - medians).abs() / values.std()).sum(axis=1)
    return (gaps > 2 * gaps.quantile(0.99)).to_numpy()


def incidents(api: Api) -> Iterator[Row]:
    scores = {}
    for path in sorted((DATA / "wide" / "metrics").glob("*.csv*")):
        labels, results = verdicts(api, path)
        # The first month of an application server has no labels.
        warm_up = 8640 if path.name.startswith("asd") else min(len(labels) * 15 // 100, 1440)
        ours = np.array([result["status"] == "outlier" for result in results])
        scores[path.name] = [event_f1(labels, flagged, warm_up) for flagged in (ours, far_from_median(path))]
    if scores:
        mean, baseline = np.mean(list(scores.values()), axis=0)
        job = f"Event F1, {len(scores)} operations series"
        yield Row(job, f"{mean:.3f}", f"rolling median {baseline:.3f}", "0.75", mean >= 0.75)
        aside = [score for name, score in scores.items() if name.startswith(SET_ASIDE)]
        mean, baseline = np.mean(aside, axis=0)
        yield Row(f"Event F1, the {len(aside)} set aside", f"{mean:.3f}", f"rolling median {baseline:.3f}")


def pages() -> Iterator[Row]:
    """On seeds that the tests do not use."""
    services, seeds = [operations(28, seed) for seed in range(100, 110)], range(100, 110)
    for name in services[0][1]:
        mean = np.mean([judged(metrics[name], times)["alert"].sum() for times, metrics in services])
        job = f"Pages in a healthy key's first four weeks of minutes: {name}"
        yield Row(job, f"{mean:.1f}", goal="1", met=bool(mean <= 1))
    for name in INCIDENTS:
        cases = (with_incident(name, 17, seed) for seed in seeds)
        found = [judged(values, times)["alert"][span] for times, values, span in cases]
        delays = [alerts.argmax() for alerts in found if alerts.any()]
        ours = f"{len(delays)} of {len(found)}, after {np.median(delays):.0f} minutes"
        yield Row(f"Generated incident found: {name}", ours, goal="all", met=len(delays) == len(found))


def memory(keys: int = 300) -> Row:
    """What a process holds for each key once its three weeks of seasons are full."""
    times, metrics = operations(23)
    rows = unjudged(times[::5] * 10**6, metrics["requests"][::5, None])
    before, held = (
        psutil.Process().memory_info().rss,
        [History(Watch(1, Window.of(None, 1))) for _ in range(keys)],
    )
    for start in range(0, len(rows), 100):
        for history in held:
            history.check(Batch(rows[start : start + 100].copy()), learn=True)
            history.trim()
    size = (psutil.Process().memory_info().rss - before) / keys * 10_000
    job = f"Memory for 10,000 keys with a weekly season, from {keys}"
    return Row(job, f"{size / 1e6:.0f} MB", goal="1 GB", met=size < 1e9)


def false_alarms() -> Iterator[Row]:
    for name, draw in HEALTHY.items():
        series = (draw(np.random.default_rng(seed), 10_000) for seed in range(100, 106))
        rows = np.concatenate([judged(values, rate=RATE) for values in series])
        alerts, outliers = rows["alert"].mean(), np.mean(rows["status"] == OUTLIER)
        ours = f"{outliers:.4f} outliers, {alerts:.4f} alerts"
        yield Row(f"Per healthy record at {RATE}: {name}", ours, goal="at most 2x", met=outliers <= 2 * RATE)


def timed_posts(api: Api, path: str, bodies: list[bytes]) -> np.ndarray:
    """The seconds of each, on one connection, with a client that adds little."""
    seconds = []
    with closing(http.client.HTTPConnection(urlsplit(api.url).netloc)) as connection:
        for body in bodies:
            start = time.perf_counter()
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            content = reply.read()
            seconds.append(time.perf_counter() - start)
            assert reply.status == 200, content
    return np.array(seconds)


def latency(api: Api, name: str, job: str, goal: float) -> Row:
    sent = records(np.random.default_rng(0).normal(size=6000))
    api.ok("PUT", f"/v1/monitors/{name}")
    api.ok("POST", f"/v1/monitors/{name}/checks", json=sent[:5000])
    seconds = timed_posts(
        api, f"/v1/monitors/{name}/checks", [orjson.dumps([record]) for record in sent[5000:]]
    )
    median, slow = np.quantile(seconds, [0.5, 0.99])
    return Row(job, f"{duration(slow)} (median {duration(median)})", goal=duration(goal), met=slow <= goal)


def latency_during_a_fit(api: Api) -> Row:
    vectors = np.random.default_rng(0).normal(size=(300_000, 24))
    fit = {"dataset": api.upload(pa.table({"vector": vector_column(vectors)}))}
    model = f"/v1/models/{api.ok('POST', '/v1/models', json=fit).json()['id']}"
    eventually(lambda: api.ok("GET", model).json()["status"] != "queued")
    row = latency(api, "busy", "One check during a large fit, 99th percentile", 0.02)
    if (status := api.ok("GET", model).json()["status"]) != "running":
        return Row(row.job, f"not measured: the fit had {status}", goal=row.goal, met=False)
    api.ok("POST", f"{model}/cancel")
    return row


def throughput(api: Api, hosts: int, fields: int) -> Row:
    rng, path, size = np.random.default_rng(0), f"/v1/monitors/batches-{hosts}-{fields}", 5000
    api.ok("PUT", path, json={"key_fields": ["host"]})
    names = [f"x{index}" for index in range(fields)]
    sent = [
        {
            "time": START + 60 * (at // hosts),
            "host": f"host-{at % hosts}",
            **dict(zip(names, values, strict=True)),
        }
        for at, values in enumerate(rng.normal(size=(12 * size, fields)).tolist())
    ]
    bodies = [orjson.dumps(sent[start : start + size]) for start in range(0, len(sent), size)]
    speed = size / np.median(timed_posts(api, f"{path}/checks", bodies)[-6:])
    job = f"Records a second in batches of {size:,}: keys {hosts:,}, fields {fields}"
    return Row(job, f"{speed:,.0f}", goal="20,000", met=speed >= 20_000)


def peers(api: Api) -> Row:
    values = np.vstack([fleet(500, 360), fleet(500, 360, level=120, seed=1)]).round(4)
    values[[5, 900], 200:230] += 15
    body = orjson.dumps(range_reply(values))
    results = api.ok("POST", "/v1/peer-checks", data=body).json()["results"]
    assert [host for host, result in enumerate(results) if result["status"] != "normal"] == [5, 900]
    seconds = float(np.median(timed_posts(api, "/v1/peer-checks", [body] * 5)))
    return Row("Peer check, 1,000 series of 360 points", duration(seconds), goal="0.5 s", met=seconds <= 0.5)


def run() -> Iterator[Row]:
    yield memory()
    with running_service() as api:
        yield from incidents(api)
        yield from numenta(api)
        yield latency(api, "quiet", "One check, 99th percentile", 0.005)
        yield from (throughput(api, hosts, fields) for hosts, fields in ((1, 1), (10, 3), (1000, 1)))
        yield peers(api)
        yield latency_during_a_fit(api)
    yield from pages()
    yield from false_alarms()
