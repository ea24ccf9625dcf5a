"""Control groups as Docker, Kubernetes and systemd lay them out, on a host with 64 cores."""

import subprocess
import sys

import psutil
import pytest

from isopleth.algorithms.core import machine

HOST = psutil.virtual_memory().total
MB = 1 << 20
V2 = "30 25 0:26 / {0} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = (
    "31 25 0:27 ROOT {0}/cpuset ro - cgroup cgroup rw,cpuset\n"
    "32 25 0:28 ROOT {0}/cpu,cpuacct ro master:11 - cgroup cgroup rw,cpu,cpuacct\n"
    "33 25 0:29 ROOT {0}/memory ro - cgroup cgroup rw,memory\n"
    "34 25 0:30 / {0}/unified rw - cgroup2 cgroup2 rw"
)
V1_GROUPS = "5:cpuset:/\n4:memory:/docker/c1\n3:cpu,cpuacct:/docker/c1\n0::/"


def v1_files(group, quota, memory):
    return {
        f"cpu,cpuacct/{group}cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{group}cpu.cfs_period_us": 50_000,
        f"memory/{group}memory.limit_in_bytes": memory,
    }


LAYOUTS = {
    "v2 container": (V2, "0::/", {"cpu.max": "150000 100000", "memory.max": 512 * MB}, (2, 512 * MB)),
    "v2 with no limit": (V2, "0::/", {"cpu.max": "max 100000", "memory.max": "max"}, (64, HOST)),
    "v2 above the host": (V2, "0::/", {"cpu.max": "9900000 100000", "memory.max": 2 * HOST}, (64, HOST)),
    "v2 unit in a slice": (
        V2,
        "0::/a.slice/b:c.service",
        {
            "a.slice/cpu.max": "10000 100000",
            "a.slice/memory.max": 900 * MB,
            "a.slice/b:c.service/cpu.max": "400000 100000",
            "a.slice/b:c.service/memory.high": 700 * MB,
            "other.slice/memory.max": MB,
        },
        (1, 700 * MB),
    ),
    "v1 container": (V1.replace("ROOT", "/docker/c1"), V1_GROUPS, v1_files("", 150_000, MB), (3, MB)),
    "v1 host": (V1.replace("ROOT", "/"), V1_GROUPS, v1_files("docker/c1/", 200_000, MB), (4, MB)),
    "v1 with no limit": (V1.replace("ROOT", "/"), V1_GROUPS, v1_files("", -1, 2**63 - 4096), (64, HOST)),
}


@pytest.fixture(autouse=True)
def large_host(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "PROCESS", tmp_path)


@pytest.mark.parametrize(("mounts", "groups", "files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_tightest_limit_counts(tmp_path, mounts, groups, files, expected):
    (tmp_path / "cgroup").write_text(f"{groups}\n")
    (tmp_path / "mountinfo").write_text(f"25 1 8:1 / / rw - ext4  rw\n{mounts.format(tmp_path / 'fs')}\n")
    for name, content in files.items():
        (file := tmp_path / "fs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{content}\n")
    assert (machine.usable_cores(), machine.usable_memory()) == expected


def test_a_system_with_no_control_groups_gives_its_own():
    assert (machine.usable_cores(), machine.usable_memory()) == (64, HOST)


def test_a_command_holds_arrow_and_blas_to_the_quota(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    script = f"""
from isopleth import cli
cli.usable_cores = lambda: 1
cli.main(["migrate", "--data-dir", {str(tmp_path)!r}], standalone_mode=False)
import pyarrow, threadpoolctl
print(pyarrow.cpu_count(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info()))
"""
    assert set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) == {"1"}
