"""Throwaway PostgreSQL and Redis servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, Self

import psycopg
import redis


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition: Callable[[], Any], seconds: float = 60, what: str = "the condition") -> Any:
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.03)
    return value


def postgres_program(name: str) -> str | None:
    """Debian keeps the server's programs off the path."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(installed[-1]) if installed else shutil.which(name)


def missing_servers() -> list[str]:
    found = {"PostgreSQL": postgres_program("initdb"), "Redis": shutil.which("redis-server")}
    return [name for name, path in found.items() if not path]


class Server:
    """A context manager. It can be stopped and started again on the same port."""

    process: subprocess.Popen
    stop_signal = signal.SIGKILL

    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="isopleth-server-"))
        self.numbers = count(1)

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        """Abruptly, as in a crash."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    stop_signal = signal.SIGQUIT

    def __init__(self, *, fsync: bool = True) -> None:
        """Without `fsync` it is quicker, and still survives its own crash."""
        super().__init__()
        self.fsync = fsync
        # PostgreSQL refuses to run as root.
        self.launch: dict[str, Any] = {
            "cwd": self.folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.launch["user"] = "nobody"
        options = ["--username=isopleth", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([str(postgres_program("initdb")), *options, "data"], check=True, **self.launch)

    def start(self) -> None:
        options = [
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-c",
            f"fsync={self.fsync}",
        ]
        self.process = subprocess.Popen([str(postgres_program("postgres")), *options], **self.launch)
        eventually(self._answers, what="PostgreSQL")

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, database: str) -> str:
        return f"postgresql://isopleth@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        name = f"isopleth_{next(self.numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def start(self) -> None:
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--databases", "1000"]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        eventually(self._answers, what="Redis")

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def flush(self) -> None:
        with redis.Redis("127.0.0.1", self.port) as client:
            client.flushall()

    def new_database(self) -> str:
        return f"redis://127.0.0.1:{self.port}/{next(self.numbers)}"
