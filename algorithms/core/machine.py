"""The cores and memory that this process may use: the machine's, or less in a container or a systemd unit."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

PROCESS = Path("/proc/self")
# For cgroup v2, then v1. A quota is the time that the group may run in each period.
CPU_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
MEMORY_FILES = (("memory.max",), ("memory.high",), ("memory.limit_in_bytes",))


def usable_cores() -> int:
    """A quota of 1.5 cores counts as 2."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota / period) for quota, period in _limits(PROCESS, "cpu", CPU_FILES))])


def usable_memory() -> int:
    """In bytes. All processes of a container share it."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(limit for (limit,) in _limits(PROCESS, "memory", MEMORY_FILES))])


@cache
def _limits(process: Path, controller: str, files: tuple[tuple[str, ...], ...]) -> list[list[int]]:
    """The numbers in these files, wherever they set a limit. With none, a file says `max` or -1."""
    found = []
    for folder in _cgroups(process, controller):
        for names in files:
            with suppress(OSError, ValueError):
                numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
                if min(numbers) > 0:
                    found.append(numbers)
    return found


def _cgroups(process: Path, controller: str) -> Iterator[Path]:
    """The folders of our control group and its ancestors, whose limits all apply. See cgroups(7)."""
    try:
        groups, mounts = (os.fsdecode((process / name).read_bytes()) for name in ("cgroup", "mountinfo"))
    except OSError:
        return
    # cgroup v2 lists its one hierarchy under no controller's name.
    paths = {
        name: Path(path)
        for _, names, path in (line.split(":", 2) for line in groups.splitlines())
        for name in names.split(",")
    }
    for mount in mounts.splitlines():
        _, _, _, root, mount_point, *_, kind, _, options = mount.split(" ")
        name = "" if kind == "cgroup2" else controller
        if name in paths and (kind == "cgroup2" or (kind == "cgroup" and name in options.split(","))):
            path = paths[name]
            # A container is often shown only its own part of the hierarchy.
            group = path.relative_to(root) if path.is_relative_to(root) else Path()
            yield from (mount_point / folder for folder in (group, *group.parents))
