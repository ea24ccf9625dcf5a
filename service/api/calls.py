"""A call from its first byte to its last: its memory, its time, and whether its caller is still there."""

import socket
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from isopleth.algorithms.core import reservations
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.tables import limits
from isopleth.service import logs
from isopleth.service.admission import Account
from isopleth.service.context import Service
from isopleth.service.errors import Problem

LOOK_SECONDS = 0.1
SKIPPED_BYTES = 1 << 16
# Where the WSGI environment keeps the body, once it has been read.
BODY = "isopleth.body"


class Call:
    """One HTTP call. It is also the WSGI reply, so that the server tells it when the last byte has gone."""

    def __init__(self, service: Service, environ: WSGIEnvironment) -> None:
        self._connection: socket.socket | None = environ.get("gunicorn.socket")
        self._input, self._seconds = environ["wsgi.input"], service.settings.call_seconds
        self._next_look = time.monotonic() + LOOK_SECONDS
        self.start_clock()
        self.progress = Progress(self._check, service.cores)
        self.account = Account(service.memory, self.check_caller)
        self.reply: Iterable[bytes] = ()

    def start_clock(self) -> None:
        self._deadline = time.monotonic() + self._seconds

    def check_caller(self) -> None:
        if self._connection and time.monotonic() >= self._next_look:
            if _has_hung_up(self._connection):
                raise Problem(400, "caller_gone", "The connection was closed, so the call was stopped.")
            self._next_look = time.monotonic() + LOOK_SECONDS

    def _check(self, _fraction: float) -> None:
        self.check_caller()
        self._check_time()

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            detail = (
                f"The call was stopped at its limit of {self._seconds:g} seconds of work. "
                "Send or ask for less at a time, or raise ISOPLETH_CALL_SECONDS."
            )
            raise Problem(422, "time_limit", detail)

    def stream(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """The rest of a reply whose status has been sent. It keeps its reservation, and cannot be refused."""
        reservations.account.set(None)
        try:
            for piece in pieces:
                paused = time.monotonic()
                yield piece
                self._deadline += time.monotonic() - paused
                self._check_time()
        except Exception:
            self._reset()
            raise

    def _reset(self) -> None:
        """Aborts the connection. To a proxy on HTTP/1.0, an orderly close would mean a whole reply."""
        if self._connection:
            with suppress(OSError):
                self._connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self._connection.close()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.reply)

    def close(self) -> None:
        try:
            if close := getattr(self.reply, "close", None):
                close()
        finally:
            self.reply = ()
            reservations.account.set(None)
            self.account.close()
        if self.account.was_refused:
            self._skip_body()

    def _skip_body(self) -> None:
        """Reads the rest of the body. Most clients read no reply until they have sent it all."""
        with suppress(OSError):
            for _ in range(limits.MAX_BODY_BYTES // SKIPPED_BYTES + 1):
                if not self._input.read(SKIPPED_BYTES):
                    break


def _has_hung_up(connection: socket.socket) -> bool:
    try:
        return not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        return False
    except OSError:
        return True


def with_calls(application: WSGIApplication, service: Service) -> Callable[..., Any]:
    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Call:
        call = environ["isopleth.call"] = Call(service, environ)
        reservations.account.set(call.account)
        try:
            call.reply = application(environ, start_response)
        except BaseException:
            call.close()
            raise
        finally:
            environ.pop(BODY, None)
            logs.noted.set(None)
        return call

    return respond
