"""The one API process of a running service, and its memory."""

import json
from pathlib import Path

from benchmarks.clock import megabytes
from tests.support.service import Running


def pid_of(api: Running) -> int:
    request_id = api.ok("GET", "/healthz").headers["X-Request-Id"]
    return next(json.loads(line)["pid"] for line in api.role.log.open() if request_id in line)


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def peak_megabytes(pid: int) -> float:
    """All that was resident, with Python and the libraries."""
    return megabytes(pid, "VmHWM")


def send(api: Running, method: str, path: str, body: bytes | None = None) -> int:
    """The status, once the whole reply has been read. A reply that is cut short raises."""
    with api.request(method, path, data=body, stream=True) as reply:
        for _ in reply.iter_content(1 << 20):
            pass
    if reply.status_code == 429 and "Retry-After" not in reply.headers:
        raise AssertionError(f"{path}: a 429 without Retry-After")
    return reply.status_code
