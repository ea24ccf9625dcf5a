"""Serves the application with gunicorn."""

import gc
import signal
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from isopleth.algorithms.progress import usable_cores
from isopleth.service.app import create_app
from isopleth.service.context import Service
from isopleth.service.settings import Settings

# Beyond those that callers may hold with `Prefer: wait`.
WORKING_THREADS = 32


class Server(BaseApplication):
    def __init__(self, settings: Settings, host: str, port: int) -> None:
        # The service has made no connection yet, so each forked process makes its own.
        self.service = Service(settings)
        self.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__()

    def load_config(self) -> None:
        settings = self.service.settings
        options = {
            "bind": self.address,
            "workers": settings.api_processes or min(usable_cores(), 4),
            "worker_class": "gthread",
            "threads": settings.max_waits + WORKING_THREADS,
            "preload_app": True,
            "keepalive": 75,
            "timeout": 300,
            "graceful_timeout": int(settings.drain_seconds) + 1,
            "control_socket_disable": True,
            "logconfig_dict": {},
            "loglevel": "warning",
            "post_worker_init": self._release_waiters_on_stop,
        }
        for name, value in options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Flask:
        app = create_app(self.service)
        # What is loaded by now stays for good: the collector need not visit it, nor copy its shared pages.
        gc.freeze()
        return app

    def _release_waiters_on_stop(self, worker: Any) -> None:
        def stop(*arguments: Any) -> None:
            self.service.stopping.set()
            worker.handle_exit(*arguments)

        signal.signal(signal.SIGTERM, stop)
        signal.siginterrupt(signal.SIGTERM, False)
