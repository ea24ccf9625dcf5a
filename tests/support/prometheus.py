"""Prometheus and Alertmanager on loopback, and a stand-in for Prometheus that a test controls."""

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, Self
from urllib.parse import parse_qsl

import numpy as np
import requests
import yaml

from tests.support.installed import program
from tests.support.servers import Server, eventually
from tests.support.service import ROOT, Api

RULES = ROOT / "deploy" / "alerts.yml"


class _Configured(Server):
    name: str

    def __init__(self, *flags: str) -> None:
        super().__init__()
        self.flags, self.address = flags, f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self.configured({})

    def configured(self, settings: Mapping[str, Any]) -> Self:
        (self.folder / "config.yml").write_text(yaml.safe_dump(settings))
        return self

    def _start(self, *flags: str) -> None:
        command = [program(self.name), "--config.file=config.yml", f"--web.listen-address={self.address}"]
        self.process = subprocess.Popen(
            [*command, *flags, *self.flags], cwd=self.folder, stderr=subprocess.DEVNULL
        )
        eventually(self._is_ready, what=self.name)

    def _is_ready(self) -> bool:
        with suppress(requests.ConnectionError), Api(self.url) as api:
            return api.get("/-/ready").ok
        return False


class Prometheus(_Configured):
    name = "prometheus"

    def start(self) -> None:
        self._start("--storage.tsdb.path=data", "--storage.tsdb.retention.time=1y")

    def holding(self, name: str, labels: Sequence[Mapping[str, str]], times: Any, values: np.ndarray) -> Self:
        """Before it starts. `values` is series x times, and NaN leaves a sample out."""
        series = [name + "{" + ",".join(f'{k}="{v}"' for k, v in each.items()) + "}" for each in labels]
        with (file := self.folder / "samples").open("w") as out:
            for time, column in zip(np.asarray(times).tolist(), values.T, strict=True):
                pairs = zip(series, column.tolist(), strict=True)
                out.write("".join([f"{each} {x} {time}\n" for each, x in pairs if x == x]))
            out.write("# EOF\n")
        command = [program("promtool"), "tsdb", "create-blocks-from", "--quiet", "--max-block-duration=500h"]
        subprocess.run([*command, "openmetrics", "samples", "data"], cwd=self.folder, check=True)
        file.unlink()
        return self

    def query(self, expression: str) -> list[dict]:
        with Api(self.url) as api:
            return api.ok("GET", "/api/v1/query", params={"query": expression}).json()["data"]["result"]


class Alertmanager(_Configured):
    name = "prometheus-alertmanager"

    def start(self) -> None:
        # An empty address turns clustering off, which would listen on every interface.
        self._start("--storage.path=data", "--cluster.listen-address=")


def scrape_job(name: str, address: str, interval: str, **more: Any) -> dict[str, Any]:
    return {"job_name": name, "scrape_interval": interval, "static_configs": [{"targets": [address]}], **more}


# Takes the path, the headers and the body. Gives the status, the headers and the body.
Handler = Callable[[str, Mapping[str, str], bytes], tuple[int, Mapping[str, str], bytes]]


@contextmanager
def answering(handle: Handler) -> Iterator[str]:
    """The address of an HTTP server."""

    class Answer(BaseHTTPRequestHandler):
        def answer(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = handle(self.path, dict(self.headers), sent)
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class StandIn:
    """A `Handler` for range queries. `series` pairs labels with a function from times to values, or NaN."""

    def __init__(self) -> None:
        self.series: list[tuple[dict[str, str], Callable[[np.ndarray], np.ndarray]]] = []
        self.asked: list[tuple[str, Mapping[str, str], dict[str, str]]] = []
        self.warnings: list[str] = []
        # From the times that are asked for, the answer to give in place of the data, if any.
        self.fault: Callable[[np.ndarray], Any] = lambda _: None

    def __call__(
        self, path: str, headers: Mapping[str, str], body: bytes
    ) -> tuple[int, dict[str, str], bytes]:
        self.asked.append((path, headers, form := dict(parse_qsl(body.decode()))))
        start, end, step = (round(1000 * float(form[name])) for name in ("start", "end", "step"))
        times = np.arange(start, end + 1, step) / 1000
        return self.fault(times) or (200, {}, json.dumps(self.reply(times)).encode())

    def reply(self, times: np.ndarray) -> dict[str, Any]:
        result = []
        for labels, values_at in self.series:
            pairs = zip(times.tolist(), values_at(times).tolist(), strict=True)
            if samples := [[time, str(x)] for time, x in pairs if x == x]:
                result.append({"metric": labels, "values": samples})
        return {
            "status": "success",
            "data": {"resultType": "matrix", "result": result},
            "warnings": self.warnings,
        }


def failure(status: int, kind: str, message: str) -> tuple[int, dict[str, str], bytes]:
    return status, {}, json.dumps({"status": "error", "errorType": kind, "error": message}).encode()


def steady(seed: int, *faults: tuple[float, float, float]) -> Callable[[np.ndarray], np.ndarray]:
    """About 100, and the same whenever it is asked. A fault is a start, an end and what it adds."""
    noise = np.random.default_rng(seed).normal(100, 1, 100_003).round(3)

    def values_at(times: np.ndarray) -> np.ndarray:
        values = noise[np.rint(times * 10).astype(int) % len(noise)]
        for start, stop, change in faults:
            values[(times >= start) & (times < stop)] += change
        return values

    return values_at
