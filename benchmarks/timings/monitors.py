"""A monitor that is sent a fleet's history and then checks what follows, and a peer check."""

from functools import partial

import numpy as np
import orjson
import pyarrow as pa

import isopleth
from benchmarks.clock import SIZES, Clock
from benchmarks.record_sets import START
from tests.support.fleets import fleet, range_reply
from tests.support.service import Running, body_of, each_backend

BATCH = 1000
LARGEST_CALL = 100_000
REPEATS = 10
STEPS = 1000
MONITOR = "/v1/monitors/fleet"


def _past_and_new(rows: int, rng: np.random.Generator) -> tuple[pa.Table, pa.Table]:
    minute, host = np.divmod(np.arange(rows + REPEATS + BATCH), max(rows // STEPS, 1))
    table = pa.table(
        {
            "time": START + minute.astype("timedelta64[m]"),
            "host": np.char.add("host-", host.astype(str)),
            "cpu": rng.normal(50, 5, len(host)),
            "latency": rng.lognormal(3, 0.3, len(host)),
        }
    )
    return table[:rows], table[rows:]


def _range_reply(samples: int, rng: np.random.Generator) -> dict:
    length = int(np.clip(samples // 100, 20, STEPS))
    return range_reply(fleet(samples // length, length, seed=rng).round(4))


def over_http(clock: Clock, backend: str, api: Running) -> None:
    check = partial(api.ok, "POST", f"{MONITOR}/checks")
    for rows, rng in clock.rounds(backend):
        past, new = _past_and_new(rows, rng)
        api.ok("PUT", MONITOR, json={"key_fields": ["host"]})
        pieces = [body_of(past[start : start + LARGEST_CALL]) for start in range(0, rows, LARGEST_CALL)]
        clock.time("Check the whole history", partial(list, (check(**piece) for piece in pieces)))
        singles = [orjson.dumps([record]) for record in new[:REPEATS].to_pylist()]
        clock.time(
            "Check one record, learn=false", partial(check, data=singles[0], params={"learn": "false"})
        )
        clock.time_each("Check one record", check, singles)
        clock.time(f"Check {BATCH:,} records", partial(check, **body_of(new[REPEATS:])))
        reads = {"Keys": "keys", "History, a page": "history", "History": "history?format=arrow"}
        reads |= {"Search the keys": "keys?search=host-0", "Episodes": "episodes?key=host-0"}
        reads |= {"A key's charts": "charts?key=host-0"}
        for job, call in reads.items():
            clock.time(job, partial(api.ok, "GET", f"{MONITOR}/{call}"))
        clock.time("Prometheus metrics", partial(api.ok, "GET", "/metrics"))
        if rows == min(clock.most_rows, SIZES[-1]):
            api.close()
            api.role.stop()
            api.role.start().ready()
            clock.time("Check, the first after a restart", partial(check, **body_of(new[-1:])))
        clock.time("Delete", partial(api.ok, "DELETE", MONITOR))
        # It stores nothing.
        if backend == "embedded":
            body = orjson.dumps(_range_reply(rows, rng))
            clock.time("Peer check", partial(api.ok, "POST", "/v1/peer-checks", data=body))


def with_client(clock: Clock, client: isopleth.Client) -> None:
    for rows, rng in clock.rounds("client", SIZES[:3]):
        past, new = (table.to_pandas() for table in _past_and_new(rows, rng))
        monitor = client.put_monitor("fleet", key_fields=["host"])
        clock.time("Check the whole history", partial(monitor.check, past))
        clock.time("Check one record", partial(monitor.check, new[:1]))
        clock.time("History", monitor.history)
        clock.time("Backtest", partial(client.backtest, past, key_fields=["host"]))
        clock.time("Peer check", partial(client.peer_check, _range_reply(rows, rng)))
        monitor.delete()


def run(clock: Clock) -> None:
    for backend, api in each_backend():
        over_http(clock, backend, api)
        if backend == "embedded":
            with_client(clock, isopleth.Client(api.url))
