"""Keeps a set of processes running, and stops them together."""

import os
import signal
import time
from collections.abc import Callable
from multiprocessing import get_context
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from threading import Thread

from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.broker import Lane
from isopleth.service.context import Service
from isopleth.service.logs import log
from isopleth.service.operations.jobs import all_work
from isopleth.service.settings import Settings
from isopleth.workers.attempt import GRACE_SECONDS
from isopleth.workers.consumer import consume
from isopleth.workers.sweeper import sweep_for_ever

Role = Callable[[], None]
CHECK_SECONDS = 0.2
ORPHAN_SECONDS = 1.0


def worker_roles(settings: Settings) -> dict[str, Role]:
    """Small jobs have processes of their own, so they never wait behind large ones."""
    # Imported before the fork, so that the processes share it and a new one is ready at once.
    all_methods(), all_work()

    def consumer(lane: Lane) -> Role:
        return lambda: consume(Service(settings), lane)

    counts: dict[Lane, int] = {"small": settings.small_jobs, "large": settings.large_jobs}
    consumers = {f"{lane}-{n}": consumer(lane) for lane, count in counts.items() for n in range(count)}
    return {**consumers, "sweeper": lambda: sweep_for_ever(Service(settings))}


def supervise(roles: dict[str, Role], drain_seconds: float, essential: str | None = None) -> int:
    """Until a signal, or until the essential role ends; the others are restarted. Gives the exit code."""
    heard: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
            signal.signal(number, lambda number, _: heard.append(number))
    running = {name: _start(name, role) for name, role in roles.items()}
    while not heard and (essential is None or running[essential].is_alive()):
        time.sleep(CHECK_SECONDS)
        for name, process in running.items():
            if not process.is_alive() and name != essential and not heard:
                log("process restarted", role=name, exit_code=process.exitcode)
                running[name] = _start(name, roles[name])
    for process in running.values():
        if signal.SIGINT in heard and process.pid and process.is_alive():
            os.kill(process.pid, signal.SIGINT)
        process.terminate()
    deadline, signals_so_far = time.monotonic() + drain_seconds + GRACE_SECONDS + 2, len(heard)
    while (
        alive := [process for process in running.values() if process.is_alive()]
    ) and time.monotonic() < deadline:
        if heard[signals_so_far:] == [signal.SIGINT]:
            break
        wait([process.sentinel for process in alive], CHECK_SECONDS)
    for process in running.values():
        process.kill()
        process.join()
    return 0 if heard else 1


def _start(name: str, role: Role) -> BaseProcess:
    supervisor = os.getpid()

    def stop_when_orphaned() -> None:
        while os.getppid() == supervisor:
            time.sleep(ORPHAN_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    def run() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        Thread(target=stop_when_orphaned, daemon=True).start()
        role()

    process = get_context("fork").Process(target=run, name=name)
    process.start()
    log("process started", role=name, child=process.pid)
    return process
