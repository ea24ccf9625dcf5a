"""Connections to PostgreSQL: direct or through a pooler, to one host or to the primary among several."""

import os
import re
from select import POLLIN, poll
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from isopleth.algorithms.core.errors import InputError
from isopleth.service.errors import Problem

# The first version with tcp_user_timeout.
MIN_VERSION = 12
# Each end gives up on a silent peer. Else a machine that vanished would be waited for, for two hours.
CLIENT_DEFAULTS = {"tcp_user_timeout": 30_000, "keepalives_idle": 10, "keepalives_interval": 5}
SERVER_SETTINGS = (
    "tcp_user_timeout=30000",
    "tcp_keepalives_idle=10",
    "tcp_keepalives_interval=5",
    "tcp_keepalives_count=4",
)
CONNECT_SECONDS = 3
READ_ONLY = "25006"
URL_PARTS = re.compile(r"(?P<user>postgres[\w+]*://(?:[^:/]*(?::[^@]*)?@)?)(?P<hosts>[^/?]*)(?P<rest>.*)")


def make_engine(url: str, **options: Any) -> Engine:
    engine = create_engine(_parse(url), pool_size=15, max_overflow=0, **options)
    event.listen(engine, "do_connect", _add_defaults)
    event.listen(engine, "connect", _configure)
    event.listen(engine, "checkout", _replace_if_closed)
    event.listen(engine, "handle_error", _leave_a_standby)
    event.listen(engine, "before_cursor_execute", _binary_results)
    return engine


def look_up_each(query: str, texts: str) -> str:
    """For `query IN texts`, where the query ends with a unique key and `texts` is a parameter's mark.

    Given IN, the planner reads all the rows of a feed or a monitor that its statistics take to be small.
    """
    return (
        f"SELECT found.* FROM unnest(CAST({texts} AS text[])) AS wanted(value),"
        f" LATERAL ({query} = wanted.value LIMIT 1) AS found"
    )


def _parse(text: str) -> URL:
    """SQLAlchemy does not read a list of hosts, so libpq reads those. No error quotes the password."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    fault = InputError("ISOPLETH_DATABASE_URL must have the form postgresql://user:password@host:port/name.")
    if not (parts := URL_PARTS.fullmatch(text)):
        raise fault
    try:
        hosts: dict[str, Any] = conninfo_to_dict(f"postgresql://{parts['hosts']}")
    except ProgrammingError:
        raise fault from None
    if hosts.keys() - {"host", "port"} or not re.fullmatch(r"[\d,]*", hosts.get("port", "")):
        raise fault
    url = make_url(parts["user"] + parts["rest"])
    return url.set(drivername="postgresql+psycopg", query={**hosts, **url.query})


def _add_defaults(_dialect: Any, _record: Any, _arguments: Any, parameters: dict[str, Any]) -> None:
    """What the URL or libpq's environment variables say comes first."""
    defaults = {**CLIENT_DEFAULTS, "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", CONNECT_SECONDS)}
    if "," in parameters.get("host", ""):
        defaults["target_session_attrs"] = os.environ.get("PGTARGETSESSIONATTRS", "read-write")
    parameters.update(defaults | parameters, client_encoding="utf8", prepare_threshold=None)


def _configure(connection: Any, _record: Any) -> None:
    if (version := connection.info.server_version // 10_000) < MIN_VERSION:
        detail = f"PostgreSQL {version} is too old. Isopleth needs {MIN_VERSION} or later."
        raise Problem(503, "database_unavailable", detail)
    # A pooler makes up a process id of its own, because it may give each transaction another session.
    if connection.execute("SELECT pg_backend_pid()").fetchone()[0] == connection.info.backend_pid:
        connection.execute(";".join(f"SET {setting}" for setting in SERVER_SETTINGS))
        # Preparing halves the time of a small query, but is kept in the session.
        connection.prepare_threshold = 5


def _replace_if_closed(connection: Any, *_: Any) -> None:
    """Drops a connection that the server has closed.

    An idle connection has something to read only in that case. Unlike a ping, this test takes no round trip.
    """
    (socket := poll()).register(connection.fileno(), POLLIN)
    if socket.poll(0):
        raise exc.DisconnectionError


def _leave_a_standby(context: Any) -> None:
    """After a failover, only a new connection reaches the new primary."""
    context.is_disconnect |= getattr(context.original_exception, "sqlstate", None) == READ_ONLY


def _binary_results(_: Any, cursor: Any, statement: str, parameters: Any, context: Any, many: bool) -> None:
    if context.execution_options.get("binary"):
        cursor.format = 1
