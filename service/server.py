"""Serves the application with gunicorn."""

import ctypes
import gc
import os
import resource
import signal
import socket
import struct
import sys
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from secrets import token_hex
from threading import Thread
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.http.errors import ParseException
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from isopleth.algorithms.core.machine import usable_cores, usable_memory
from isopleth.service.api.problems import MEDIA_TYPE, problem_text
from isopleth.service.app import create_app
from isopleth.service.context import Service
from isopleth.service.errors import Problem, as_problem
from isopleth.service.logs import log
from isopleth.service.operations.feeds.warmup import keep_warm
from isopleth.service.settings import Settings
from isopleth.service.turns import MAX_WAITING_FOR_TURNS

# Threads for work, beyond those that wait under `Prefer: wait` or for a feed or a monitor.
WORKING_THREADS = 32
IDLE_CONNECTIONS = 900
STALL_SECONDS = {socket.SO_RCVTIMEO: 60, socket.SO_SNDTIMEO: 300}
# After Ctrl-C, the calls in hand have this long to answer.
QUIT_SECONDS = 1
# The number of this option in glibc's malloc.h.
M_ARENA_MAX = -8
# A short call gives up the GIL many times. Beside a long one, it waits this long each time to get it back.
SWITCH_SECONDS = 0.0005
MAX_DEFAULT_PROCESSES = 4
MIN_DEFAULT_PROCESS_MB = 1536


def sized(settings: Settings, *, beside_jobs: bool) -> Settings:
    """With the number of API processes and the memory of each filled in."""
    megabytes = int(usable_memory() * (0.5 if beside_jobs else 0.8)) >> 20
    with_room = max(megabytes // (settings.api_memory_mb or MIN_DEFAULT_PROCESS_MB), 1)
    processes = settings.api_processes or min(usable_cores(), MAX_DEFAULT_PROCESSES, with_room)
    each = settings.api_memory_mb or megabytes // processes
    return replace(settings, api_processes=processes, api_memory_mb=each)


class Server(BaseApplication):
    def __init__(self, settings: Settings, host: str, port: int) -> None:
        # The service has made no connection yet, so each forked process makes its own.
        self.service = Service(settings)
        self.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__()

    def load_config(self) -> None:
        settings = self.service.settings
        threads = settings.max_waits + MAX_WAITING_FOR_TURNS + WORKING_THREADS
        options = {
            "bind": self.address,
            "workers": settings.api_processes,
            "worker_class": Worker,
            "threads": threads,
            "worker_connections": threads + IDLE_CONNECTIONS,
            "preload_app": True,
            "keepalive": 75,
            "timeout": 300,
            "graceful_timeout": int(settings.drain_seconds) + 2,
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "logger_class": SharedLog,
            "post_worker_init": lambda _: Thread(target=keep_warm, args=[self.service], daemon=True).start(),
            "when_ready": lambda _: log("listening", url=f"http://{self.address}"),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        # The usual limit of 1,024 files is too few for the connections, and gunicorn dies at it.
        _, max_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max_files, max_files))
        app = create_app(self.service)
        app.url_map.update()
        self.service.broker.preload()
        # What is loaded by now stays for good: the collector need not visit it, nor copy its shared pages.
        gc.freeze()
        return app


class SharedLog(Logger):
    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.setLevel("WARNING")
        self.error_log.propagate = True


class Worker(ThreadWorker):
    def run(self) -> None:
        # One heap for all threads. With one each, every thread would keep what its largest call took.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        # Accepted sockets inherit these, so a caller that stalls does not keep its thread for good.
        for listener in self.sockets:
            for direction, seconds in STALL_SECONDS.items():
                listener.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", seconds, 0))
        sys.setswitchinterval(SWITCH_SECONDS)
        super().run()

    def handle(self, conn: Any) -> Any:
        """Waits here for the caller to hang up. gunicorn would wait in its main loop, and stall all calls."""
        if not (kept := super().handle(conn)):
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return kept

    def handle_exit(self, sig: int, frame: Any) -> None:
        self.app.service.stop()
        super().handle_exit(sig, frame)

    def handle_quit(self, sig: int, frame: Any) -> None:
        """gunicorn's own handler takes the thread pool's lock, and hangs if that is already held."""
        self.app.service.stop(at_once=True)
        super().handle_exit(sig, frame)
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.alarm(QUIT_SECONDS)

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        """gunicorn would answer in HTML, and log the faulty header, which may hold a key."""
        problem, request_id = as_problem(exc), token_hex(8)
        if isinstance(exc, ParseException):
            detail = (
                f"This is not valid HTTP ({type(exc).__name__}). A URL or a header has at most 8,190 bytes."
            )
            problem = Problem(400, "bad_request", detail)
        log("request", exc if problem.status >= 500 else None, request_id=request_id, status=problem.status)
        body = problem_text(problem, request_id)
        head = f"HTTP/1.1 {problem.status} {HTTPStatus(problem.status).phrase}\r\nConnection: close\r\n"
        with suppress(OSError):
            client.sendall(
                f"{head}Content-Type: {MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
            )
