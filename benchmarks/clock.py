"""Takes the time and memory of single calls at growing sizes, for the parts in `timings/`."""

import ctypes
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click
import numpy as np
import psutil
import pyarrow as pa

from benchmarks.harness import duration

T = TypeVar("T")
SIZES = (100, 10_000, 100_000, 1_000_000)
# For jobs that may stop early, and still need two sizes a tenfold apart.
EVERY_SIZE = (100, 1000, *SIZES[1:])
MAX_ROUNDS = 3
SECONDS_PER_SIZE = 2.0
LONGEST_CALL = 12.0
# Less than this is the allocator's noise.
MIN_MEGABYTES = 2


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def megabytes(pid: int, field: str) -> float:
    """`VmRSS` is what a process holds, and `VmHWM` its peak. One that has ended holds nothing."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024
    return 0


def _family() -> list[int]:
    return [process.pid for process in (psutil.Process(), *psutil.Process().children(recursive=True))]


def _cpu_seconds(pid: int) -> float:
    """By the process's own clock (see clock_getcpuclockid), since /proc counts in steps of 10 ms."""
    with suppress(OSError):
        return time.clock_gettime(~pid << 3 | 2)
    return 0


def measured(call: Callable[[], T], repeats: int = 1) -> tuple[Cost, T]:
    """Over this process and all that it started. Memory is how far they rose above what they held."""
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    pids = _family()
    for pid in pids:
        with suppress(OSError):
            Path(f"/proc/{pid}/clear_refs").write_text("5")
    held = {pid: megabytes(pid, "VmRSS") for pid in pids}
    used = {pid: _cpu_seconds(pid) for pid in reversed(pids)}
    start = time.perf_counter()
    for _ in range(repeats):
        answer = call()
    seconds = time.perf_counter() - start
    cpu_seconds = sum(max(_cpu_seconds(pid) - used[pid], 0) for pid in pids)
    rise = sum(max(megabytes(pid, "VmHWM") - held.get(pid, 0), 0) for pid in _family())
    return Cost(seconds / repeats, cpu_seconds / repeats, rise), answer


def measured_command(arguments: Sequence[Any]) -> Cost:
    """Its peak is read while it runs, because the kernel's own account starts from the parent's."""
    start, peak, cpu_seconds = time.perf_counter(), 0.0, 0.0
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            time.sleep(0.003)
            peak = max(peak, megabytes(process.pid, "VmHWM"))
            cpu_seconds = max(cpu_seconds, _cpu_seconds(process.pid))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return Cost(time.perf_counter() - start, cpu_seconds, peak)


class Clock:
    """A part loops over `rounds`, and in each makes its inputs and gives its calls to `time`."""

    def __init__(self, most_rows: int) -> None:
        self.most_rows = most_rows
        self.costs: dict[str, dict[str, dict[int, Cost]]] = {}
        self.interface, self.rows = "", 0

    def rounds(
        self, interface: str, sizes: Sequence[int] = SIZES
    ) -> Iterator[tuple[int, np.random.Generator]]:
        """Each round has new data, so no answer is remembered. The first, which warms up, is repeated."""
        self.interface = interface
        for self.rows in (rows for rows in sizes if rows <= self.most_rows):
            start = time.perf_counter()
            for number in range(MAX_ROUNDS):
                yield self.rows, np.random.default_rng([self.rows, number, 1])
                is_warm = number or self.rows != sizes[0]
                if is_warm and time.perf_counter() - start > SECONDS_PER_SIZE:
                    break

    def time(self, job: str, call: Callable[[], T], repeats: int = 1) -> T:
        cost, answer = measured(call, repeats)
        self.record(job, cost)
        return answer

    def time_each(self, job: str, call: Callable[..., Any], bodies: list[bytes]) -> None:
        """The mean, where a call cannot be sent twice."""
        waiting = iter(bodies)
        self.time(job, lambda: call(data=next(waiting)), len(bodies))

    def record(self, job: str, cost: Cost) -> None:
        costs = self.costs.setdefault(job, {}).setdefault(self.interface, {})
        costs[self.rows] = min(cost, costs.get(self.rows, cost))
        figures = f"{duration(cost.seconds)}, CPU {duration(cost.cpu_seconds)}, {cost.megabytes:.0f} MB"
        click.echo(f"{job}, {self.interface}, {self.rows:,}: {figures}", err=True)

    def affords(self, job: str) -> bool:
        """Whether this size would take only seconds, if the job grows again as it last did."""
        costs = self.costs.get(job, {}).get(self.interface, {})
        # Other work on the machine lengthens one measure, and threads the other.
        times = [min(cost.seconds, cost.cpu_seconds) for rows, cost in costs.items() if rows < self.rows]
        if len(times) < 2:
            return True
        # Fixed costs hide some of the growth at small sizes.
        growth = times[-1] / times[-2]
        return (
            self.rows // 10 in costs and times[-1] * (100 if growth > 20 else max(growth, 5)) <= LONGEST_CALL
        )

    def table(self) -> Iterator[str]:
        rows = [(job, *each) for job, interfaces in self.costs.items() for each in interfaces.items()]
        sizes = sorted({size for *_, costs in rows for size in costs})
        yield f"| Job | Through | {' | '.join(f'{size:,}' for size in sizes)} | CPU | Memory | Growth |"
        yield f"|---|---|{'--:|' * (len(sizes) + 3)}"
        for job, interface, costs in rows:
            times = [duration(costs[size].seconds) if size in costs else "" for size in sizes]
            last, before = costs[max(costs)], costs.get(max(costs) // 10)
            others = [duration(last.cpu_seconds), f"{last.megabytes:,.0f} MB", _growth(before, last)]
            yield f"| {' | '.join([job, interface, *times, *others])} |"


def _growth(before: Cost | None, last: Cost) -> str:
    if before is None:
        return ""
    memory = f", {last.megabytes / before.megabytes:.1f}x" if before.megabytes >= MIN_MEGABYTES else ""
    return f"{last.seconds / before.seconds:.1f}x{memory}"
