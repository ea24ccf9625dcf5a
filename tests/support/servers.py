"""Throwaway servers on loopback: PostgreSQL, PgBouncer, Redis and nginx."""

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

from tests.support.certificates import Certificate
from tests.support.installed import program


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

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _unprivileged(self) -> dict[str, Any]:
        """Arguments of Popen, for a server that refuses to run as root."""
        launch = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() != 0:
            return launch
        shutil.chown(self.folder, "nobody")
        return launch | {"user": "nobody"}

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
        self.launch = self._unprivileged()
        self._make_data()

    def _make_data(self) -> None:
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
            str(self.folder),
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


class Standby(Postgres):
    """A streaming replica, which the primary does not wait for."""

    def __init__(self, primary: Postgres) -> None:
        self.primary = primary
        super().__init__(fsync=False)

    def _make_data(self) -> None:
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--pgdata=data"]
        source = f"--dbname={self.primary.url('postgres')}"
        subprocess.run([str(postgres_program("pg_basebackup")), source, *options], check=True, **self.launch)

    def catch_up(self) -> None:
        position = _ask(self.primary, "SELECT pg_current_wal_lsn()")
        eventually(lambda: _ask(self, f"SELECT pg_last_wal_replay_lsn() >= '{position}'"), what="the standby")

    def cut_off(self) -> None:
        """It gets nothing more from the primary."""
        _ask(self, "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()")
        eventually(lambda: _ask(self.primary, "SELECT count(*) = 0 FROM pg_stat_replication"), what="the cut")

    def promote(self) -> None:
        assert _ask(self, "SELECT pg_promote()")


def _ask(server: Postgres, *statements: str) -> Any:
    with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
        return [connection.execute(statement) for statement in statements][-1].fetchall()[0][0]


class PgBouncer(Server):
    """In transaction mode, and otherwise as it comes. `host` may be the folder of a Unix socket."""

    def __init__(self, postgres: Postgres, host: str = "127.0.0.1") -> None:
        super().__init__()
        self.postgres = postgres
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={host} port={postgres.port} user=isopleth\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\n"
        )

    def start(self) -> None:
        self.process = subprocess.Popen([program("pgbouncer"), "pgbouncer.ini"], **self._unprivileged())
        eventually(self._listens, what="PgBouncer")

    def new_database(self) -> str:
        return self.postgres.new_database().replace(f":{self.postgres.port}/", f":{self.port}/")


class Nginx(Server):
    """`site` is the content of the `http` block, and must listen on `port`."""

    site: str

    def start(self) -> None:
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {folders}\n{self.site}\n}}"
        )
        command = [program("nginx"), "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]
        subprocess.run([*command, "-t", "-q"], check=True)
        self.process = subprocess.Popen(command)
        eventually(self._listens, what="nginx")

    def serving(self, site: str) -> Self:
        self.site = site
        return self


class Redis(Server):
    def __init__(self, *options: str, tls: Certificate | None = None) -> None:
        super().__init__()
        self.options = ["--port", "0" if tls else str(self.port), *options]
        if tls:
            self.options += ["--tls-port", str(self.port), "--tls-auth-clients", "no"]
            self.options += ["--tls-cert-file", str(tls.file), "--tls-key-file", str(tls.key)]

    def start(self) -> None:
        options = ["--bind", "127.0.0.1", "--save", "", "--databases", "1000", *self.options]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        eventually(self._listens, what="Redis")

    def flush(self) -> None:
        with redis.Redis("127.0.0.1", self.port) as client:
            client.flushall()

    def new_database(self) -> str:
        return f"redis://127.0.0.1:{self.port}/{next(self.numbers)}"
