"""One fit on two real workers, of which the second uses no vector instructions."""

import numpy as np
import pyarrow as pa

from isopleth.algorithms.tables.columns import vector_column
from isopleth.service.operations import fits
from tests.support.blobs import blob_records
from tests.support.calls import ended, read, submit
from tests.support.servers import eventually
from tests.support.service import Role
from tests.support.splitting import ALWAYS, PROGRAM, leftovers, logged, stored_model

VECTORS = pa.table({"x": vector_column(np.random.default_rng(0).normal(size=(1024, 40)))})
BODY = {"distance": "cosine", "params": {"min_samples": 5}}
# Of eight chunks, the first worker times one and is stuck in the next.
OFFERED = 6


def test_a_worker_helps_between_other_jobs_and_takes_over_after_a_kill(
    make_api, backend, tmp_path, monkeypatch
):
    alone, api = make_api(data_dir=str(tmp_path / "alone")), make_api(**backend, worker=False)
    with monkeypatch.context() as patch:
        for change in ALWAYS:
            patch.setattr(*change)
        expected = stored_model(
            alone.service.database, alone.fit(dataset=alone.upload(VECTORS), **BODY)["id"]
        )
        model = submit(api, dataset=api.upload(VECTORS), **BODY)
    settings = {**backend, "job_threads": 1, "lease_seconds": 1.5, "split": "always"}
    with Role("worker", tmp_path / "first", PROGRAM, stuck=True, **settings) as first:
        eventually(lambda: f'{{lane="shares",status="queued"}} {OFFERED}' in api.get("/metrics").text)
        eventually(lambda: read(api, model)["progress"] > 0)
        api.fit(records=blob_records())
        monkeypatch.setattr(fits, "SMALL_ROWS", 0)
        large = submit(api)
        with Role("worker", tmp_path / "second", PROGRAM, simd="plain", **settings) as second:
            eventually(lambda: len(logged(second, "job succeeded")) == OFFERED + 1)
            assert large in [line["job"] for line in logged(second, "job succeeded")[:2]]
            first.kill()
            assert ended(api, model)["status"] == "succeeded"
            search = next(line for line in logged(second, "task split") if line["job"] == model)
    assert (search["shares"], search["resumed"]) == (OFFERED + 1, OFFERED)
    assert stored_model(api.service.database, model) == expected
    assert leftovers(api.service.database) == []
