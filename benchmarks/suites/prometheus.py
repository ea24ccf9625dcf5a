"""Monitors that query a real Prometheus: the load of a large fleet, a backfill, and a backtest."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from benchmarks.harness import Row, duration
from tests.support.prometheus import Prometheus, scrape_job
from tests.support.series import operations
from tests.support.servers import eventually
from tests.support.service import Api, Running, each_backend, running_service

MONITOR = "/v1/monitors/latency"
MEASURED_STEPS, MINUTES_AHEAD = 2, 15


def holding(prometheus: Prometheus, series: int, minutes: int) -> Prometheus:
    """Latencies with a daily season, up to a little after now, so that no exporter has to run."""
    labels = [{"instance": f"web-{n}:9100", "job": "web", "zone": f"zone-{n % 5}"} for n in range(series)]
    times = int(time.time()) // 60 * 60 + 60 * np.arange(-minutes, MINUTES_AHEAD)
    season = operations(minutes // 1440 + 2)[1]["cpu"][: len(times)]
    values = season * np.random.default_rng(0).lognormal(1, 0.05, (series, len(times)))
    return prometheus.holding("latency", labels, times, values)


def described_once_live(api: Running) -> dict:
    def live() -> dict | None:
        time.sleep(0.5)
        monitor = api.ok("GET", MONITOR).json()
        assert not monitor["polling"]["error"], monitor["polling"]
        return monitor if monitor["polling"]["status"] == "live" else None

    return eventually(live, 900, "the backfill")


def cpu_seconds(api: Running) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in api.role.processes())


def load(series: int = 5000) -> Iterator[Row]:
    """All the processes of `isopleth serve`, which Prometheus also scrapes every 15 seconds."""
    prometheus = Prometheus()
    with ExitStack() as stack:
        services = {
            against: stack.enter_context(running_service(prometheus_url=prometheus.url))
            for against in ("history", "peers")
        }
        jobs = [scrape_job(name, api.url.removeprefix("http://"), "15s") for name, api in services.items()]
        stack.enter_context(holding(prometheus, series, 70).configured({"scrape_configs": jobs}))
        for against, api in services.items():
            api.ok("PUT", MONITOR, json={"query": "latency", "backfill": "1h", "against": against})
        # From just after one step to just after another.
        time.sleep((40 - time.time()) % 60)
        records = [described_once_live(api)["records"] for api in services.values()]
        before = list(map(cpu_seconds, services.values()))
        time.sleep(60 * MEASURED_STEPS)
        shares = (np.array(list(map(cpu_seconds, services.values()))) - before) / (60 * MEASURED_STEPS)
        # Prometheus stores no sample that is older than its blocks, so only its targets show the scrapes.
        targets = Api(prometheus.url).ok("GET", "/api/v1/targets").json()["data"]["activeTargets"]
        assert [target["health"] for target in targets] == ["up", "up"]
        for (against, api), learned, share in zip(services.items(), records, shares, strict=True):
            assert api.ok("GET", MONITOR).json()["records"] - learned == series * MEASURED_STEPS
            assert api.ok("GET", "/metrics").text.count("\nisopleth_monitor_upper{") == series
            job = f"Share of one core for {series:,} series each minute, against {against}"
            yield Row(job, f"{share:.1%}", goal="20%", met=bool(share < 0.2))


def backfill(series: int = 500, days: int = 14) -> Iterator[Row]:
    settings, size = (
        {"query": "latency", "backfill": f"{days}d"},
        f"{series} series of {days} days of minutes",
    )
    with holding(Prometheus(), series, days * 1440) as prometheus:
        for backend, api in each_backend(prometheus_url=prometheus.url):
            start = time.perf_counter()
            api.ok("PUT", MONITOR, json=settings)
            records = described_once_live(api)["records"]
            seconds = time.perf_counter() - start
            assert records >= series * days * 1440
            yield Row(f"Backfill {size}, {backend}", duration(seconds), goal="180 s", met=seconds < 180)
            if backend == "embedded":
                stored = sum(file.stat().st_size for file in api.role.folder.rglob("isopleth.db"))
                yield Row("Its database, for each record", f"{stored / records:.0f} bytes")
                start = time.perf_counter()
                api.ok("POST", "/v1/backtests", json=settings)
                yield Row(f"Backtest {size}", duration(time.perf_counter() - start))


def run() -> Iterator[Row]:
    yield from load()
    yield from backfill()
