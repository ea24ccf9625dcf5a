"""A real service on loopback, and short ways to call it."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import pyarrow as pa
import requests

from tests.support.servers import Postgres, Redis, eventually, free_port

ROOT = Path(__file__).parents[2]
ARROW = "application/vnd.apache.arrow.stream"


class Api(requests.Session):
    """A `requests` session that takes paths."""

    def __init__(self, url: str, key: str | None = None) -> None:
        super().__init__()
        self.url = url
        self.trust_env = False
        if key:
            self.headers["Authorization"] = f"Bearer {key}"

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        return super().request(method, self.url + url, *args, **options)

    def ok(self, method: str, path: str, **options: Any) -> requests.Response:
        reply = self.request(method, path, **options)
        if not reply.ok:
            raise AssertionError(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply

    def upload(self, data: bytes | pa.Table | list, **query: Any) -> str:
        """The id of a new dataset, from a file's bytes, a table or records."""
        return self.ok("POST", "/v1/datasets", params=query, **body_of(data)).json()["id"]

    def fit(self, **body: Any) -> dict[str, Any]:
        """A model that has succeeded."""
        model = self.ok("POST", "/v1/models", json=body, headers={"Prefer": "wait=280"}).json()
        if model["status"] != "succeeded":
            raise AssertionError(f"The fit is {model['status']}: {model['error']}")
        return model

    def table(self, path: str, **query: Any) -> pa.Table:
        return pa.ipc.open_stream(
            self.ok("GET", path, params={**query, "format": "arrow"}).content
        ).read_all()

    def labels(self, model_id: str, **cut: Any) -> list[int | None]:
        return self.table(f"/v1/models/{model_id}/labels", **cut)["label"].to_pylist()

    def predict(self, model_id: str, data: bytes | pa.Table | list, **cut: Any) -> list[dict[str, Any]]:
        return self.ok("POST", f"/v1/models/{model_id}/predict", params=cut, **body_of(data)).json()[
            "results"
        ]


def body_of(data: bytes | pa.Table | list) -> dict[str, Any]:
    """Records as keyword arguments of a request."""
    if not isinstance(data, pa.Table):
        return {"data": data} if isinstance(data, bytes) else {"json": data}
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, data.schema) as writer:
        writer.write_table(data)
    return {"data": sink.getvalue().to_pybytes(), "headers": {"Content-Type": ARROW}}


def environment(**settings: Any) -> dict[str, str]:
    """This process's environment with just these settings, such as `lease_seconds=2`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ISOPLETH_")}
    return inherited | {f"ISOPLETH_{name.upper()}": str(value) for name, value in settings.items()}


class Role:
    """`isopleth serve`, `api` or `worker`, in a folder of its own. A context manager; it can be restarted."""

    process: subprocess.Popen

    def __init__(self, command: str, folder: Path, program: str = "isopleth", **settings: Any) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.settings, self.log = folder, settings, folder / "log"
        self.port = None if command == "worker" else free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.arguments = [
            sys.executable,
            "-m",
            program,
            command,
            *([f"--port={self.port}"] if self.port else []),
        ]

    def start(self) -> Self:
        variables = {**environment(**self.settings), "TMPDIR": str(self.folder)}
        variables["PYTHONPATH"] = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
        with self.log.open("a") as log:
            options: dict[str, Any] = {"stdout": log, "stderr": log, "start_new_session": True}
            self.process = subprocess.Popen(self.arguments, cwd=self.folder, env=variables, **options)
        return self

    def ready(self) -> Self:
        eventually(self._answers, 120, "the service to start")
        return self

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The service ended:\n{self.log.read_text()[-4000:]}")
        with suppress(requests.ConnectionError), Api(self.url) as api:
            return self.port is None or api.get("/healthz").ok
        return False

    def stop(self) -> int:
        """With SIGTERM. Gives the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self) -> None:
        """Every process at once, as when the machine is lost."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def __enter__(self) -> Self:
        try:
            return self.start().ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()


class Running(Api):
    """A session on a real `isopleth serve`, which is its `role`."""

    def __init__(self, role: Role) -> None:
        super().__init__(role.url, role.settings.get("api_keys", "").partition(",")[0])
        self.role = role


@contextmanager
def running_service(production: bool = False, **settings: Any) -> Iterator[Running]:
    """A fresh `isopleth serve`: embedded, or with `production` on its own PostgreSQL and Redis."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="isopleth-")))
        if production:
            settings["database_url"] = stack.enter_context(Postgres()).new_database()
            settings["broker_url"] = stack.enter_context(Redis()).new_database()
        yield stack.enter_context(Running(stack.enter_context(Role("serve", folder, **settings))))


def each_backend(**settings: Any) -> Iterator[tuple[str, Running]]:
    for backend in ("embedded", "PostgreSQL"):
        with running_service(production=backend != "embedded", **settings) as api:
            yield backend, api
