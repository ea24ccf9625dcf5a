"""Ten million points through the service, beside one million."""

import time
from collections.abc import Iterator

from benchmarks.harness import Row, duration
from benchmarks.point_sets import GROUPS
from benchmarks.suites.http import groups
from tests.support.service import Running, body_of, running_service


def upload_fit_and_cut(api: Running, rows: int) -> float:
    body = body_of(groups(rows, 2))
    start = time.perf_counter()
    model = api.fit(dataset=api.ok("POST", "/v1/datasets", **body).json()["id"], params={"min_samples": 10})
    cut = api.ok("GET", f"/v1/models/{model['id']}/clusters?cut=eom&min_cluster_size={rows // 100}").json()
    if len(cut["clusters"]) != GROUPS:
        raise AssertionError(f"{len(cut['clusters'])} clusters were found among {GROUPS} groups")
    return time.perf_counter() - start


def run() -> Iterator[Row]:
    for backend in ("embedded", "PostgreSQL"):
        with running_service(production=backend != "embedded") as api:
            upload_fit_and_cut(api, 50_000)
            small, large = (upload_fit_and_cut(api, rows) for rows in (1_000_000, 10_000_000))
        yield Row(
            f"Upload, fit, store and re-cut 10,000,000 x 2, {backend}",
            f"{duration(large)} ({large / small:.1f}x)",
            f"1,000,000: {duration(small)}",
            "at most 13x",
            large <= 13 * small,
        )
