"""The commands that run the service, or bring its database up to date."""

import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from isopleth.cli.arrow import start_without_pandas

if TYPE_CHECKING:
    from isopleth.service.context import Service
    from isopleth.service.server import Server

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False),
    help="The folder of the embedded database and queue.  [default: isopleth-data]",
)


def _server_options(command: Callable) -> Callable:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs API keys.")
    port = click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
    return host(port(data_dir_option(command)))


@contextmanager
def opened(data_dir: str | None) -> Iterator["Service"]:
    """The service that the environment describes. Its connections are closed afterwards, ready for a fork."""
    start_without_pandas()
    # These belong to some other program, but Celery would let them override our settings.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    from sqlalchemy.exc import ArgumentError, DBAPIError

    from isopleth.algorithms.core.errors import InputError
    from isopleth.service.context import Service
    from isopleth.service.errors import Problem
    from isopleth.service.settings import Settings

    try:
        settings = Settings.from_environment(
            {**os.environ, **({"ISOPLETH_DATA_DIR": data_dir} if data_dir else {})}
        )
        with closing(Service(settings)) as service:
            yield service
    except (InputError, Problem, OSError, ArgumentError) as error:
        raise click.ClickException(str(error)) from None
    except DBAPIError as error:
        raise click.ClickException(f"The database cannot be used: {error.orig}") from None


@contextmanager
def _serving(host: str, port: int, data_dir: str | None, *, with_worker: bool) -> Iterator["Server"]:
    """The API's server, ready to run. `with_worker`, it is the whole service, and migrates first."""
    # Arrow's own allocator keeps freed memory for each of the server's many threads.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with _shared_metrics():
        with opened(data_dir) as service:
            from isopleth.service.logs import log_to_stderr
            from isopleth.service.server import Server, sized
            from isopleth.service.store.migrate import migrate

            log_to_stderr()
            if with_worker:
                migrate(service.database)
            _check_address(service, host, port)
            _check_servers(service)
        yield Server(sized(service.settings, beside_jobs=with_worker), host, port)


def _check_servers(service: "Service") -> None:
    """An unsuitable database or broker ends the command. One that is down may return, so it is logged."""
    from isopleth.service.errors import Problem
    from isopleth.service.logs import log

    checks = {"database": lambda: service.database.read().close(), "broker": service.broker.check}
    for name, check in checks.items():
        try:
            check()
        except Problem:
            raise
        except Exception as error:
            # The message is safe to log: no caller's record has been sent yet.
            log(f"{name} cannot be used yet", error, reason=str(getattr(error, "orig", error)))


def _check_address(service: "Service", host: str, port: int) -> None:
    from isopleth.service.api.guards import is_loopback
    from isopleth.service.operations import keys

    if not is_loopback(host) and not keys.required(service):
        raise click.ClickException(
            f"Without API keys, anyone who reaches {host} could read and delete everything. "
            "Set ISOPLETH_API_KEYS, or make a key with `isopleth keys create`."
        )
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise click.ClickException(f"{error.strerror}. Choose another --host or --port.") from None


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Where the API processes pool their metrics. Enter before prometheus_client is imported."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="isopleth-metrics-")
    owner = os.getpid()
    try:
        yield
    finally:
        # gunicorn's children also leave through here.
        if os.getpid() == owner:
            shutil.rmtree(os.environ.pop("PROMETHEUS_MULTIPROC_DIR"))


@click.command()
@_server_options
def serve(host: str, port: int, data_dir: str | None) -> None:
    """Run the whole service: migrate, then the API and a worker."""
    with _serving(host, port, data_dir, with_worker=True) as server:
        from isopleth.workers.supervisor import supervise, worker_roles

        settings = server.service.settings
        roles = {"api": server.run, **worker_roles(settings)}
        sys.exit(supervise(roles, settings.drain_seconds, essential="api"))


@click.command()
@_server_options
def api(host: str, port: int, data_dir: str | None) -> None:
    """Run the HTTP API alone."""
    with _serving(host, port, data_dir, with_worker=False) as server:
        server.run()


@click.command()
@data_dir_option
def worker(data_dir: str | None) -> None:
    """Run jobs, and recover those that were lost."""
    with opened(data_dir) as service:
        from isopleth.service.logs import log_to_stderr
        from isopleth.workers.supervisor import supervise, worker_roles

        log_to_stderr()
        _check_servers(service)
    sys.exit(supervise(worker_roles(service.settings), service.settings.drain_seconds))


@click.command("migrate")
@click.option("--check", is_flag=True, help="Change nothing; fail unless it is in reach and up to date.")
@data_dir_option
def migrate_command(check: bool, data_dir: str | None) -> None:
    """Bring the database's schema up to date."""
    from isopleth.service.errors import not_migrated
    from isopleth.service.store.migrate import is_migrated, migrate

    with opened(data_dir) as service:
        if not check:
            migrate(service.database)
        elif not is_migrated(service.database):
            raise click.ClickException(not_migrated().detail)
