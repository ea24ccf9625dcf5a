"""Monitors and peer checks: the Numenta Anomaly Benchmark, false alarms, and speed through HTTP."""

import http.client
import time
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import urlsplit

import numpy as np
import orjson
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Row, duration
from isopleth.algorithms.monitoring.rows import OUTLIER
from isopleth.algorithms.tables.columns import vector_column
from tests.support.fleets import fleet, range_reply
from tests.support.nab import standard_score
from tests.support.real_data import DATA
from tests.support.series import HEALTHY, START, judged, records
from tests.support.servers import eventually
from tests.support.service import Api, body_of, running_service

RATE = 0.001


def numenta(api: Api) -> Iterator[Row]:
    """Every third series, by name, played no part in choosing the detector's constants."""
    outcomes = []
    for number, path in enumerate(sorted((DATA / "monitoring").glob("*.csv*"))):
        table = csv.read_csv(path)
        api.ok("PUT", f"/v1/monitors/nab-{number}")
        reply = api.ok("POST", f"/v1/monitors/nab-{number}/checks", **body_of(table.drop_columns("label")))
        outcomes.append((table["label"].to_numpy(), np.array([r["alert"] for r in reply.json()["results"]])))
    if outcomes:
        score = standard_score(outcomes)
        yield Row(f"NAB standard score, {len(outcomes)} series", f"{score:.1f}", goal="75", met=score >= 75)
        tuning = [outcome for number, outcome in enumerate(outcomes) if number % 3 != 2]
        for name, some in (("used in design", tuning), ("held out", outcomes[2::3])):
            yield Row(f"NAB standard score, the {len(some)} {name}", f"{standard_score(some):.1f}")


def false_alarms() -> Iterator[Row]:
    for name, draw in HEALTHY.items():
        rows = np.concatenate([judged(draw(np.random.default_rng(seed), 10_000)) for seed in range(100, 106)])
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
    values = np.vstack([fleet(700, 360), fleet(300, 360, level=120, seed=1)]).round(4)
    values[[5, 900], 200:230] += 15
    body = orjson.dumps(range_reply(values))
    results = api.ok("POST", "/v1/peer-checks", data=body).json()["results"]
    assert [host for host, result in enumerate(results) if result["status"] != "normal"] == [5, 900]
    seconds = float(np.median(timed_posts(api, "/v1/peer-checks", [body] * 5)))
    return Row("Peer check, 1,000 series of 360 points", duration(seconds), goal="0.5 s", met=seconds <= 0.5)


def run() -> Iterator[Row]:
    with running_service() as api:
        yield from numenta(api)
        yield latency(api, "quiet", "One check, 99th percentile", 0.005)
        yield from (throughput(api, hosts, fields) for hosts, fields in ((1, 1), (10, 3), (1000, 1)))
        yield peers(api)
        yield latency_during_a_fit(api)
    yield from false_alarms()
