import numpy as np
import pyarrow as pa

from isopleth.algorithms.tables.columns import vector_column
from tests.support.blobs import blob_records
from tests.support.calls import read, submit
from tests.support.servers import eventually
from tests.support.service import running_service


def test_wide_vectors_show_progress_and_a_cancel_frees_the_worker():
    vectors = np.random.default_rng(0).normal(size=(35_000, 128)).astype(np.float32)
    with running_service(api_processes=1) as api:
        dataset = api.upload(pa.table({"vector": vector_column(vectors)}))
        # Manhattan has no matrix product to lean on, so the fit outlasts several reports.
        model, shares = submit(api, dataset=dataset, distance="manhattan"), set()

        def has_moved():
            shares.add(read(api, model)["progress"])
            return len(shares - {0, 1, None}) >= 2

        eventually(has_moved, 120, "progress")
        assert api.ok("POST", f"/v1/models/{model}/cancel").json()["status"] == "cancelled"
        api.fit(records=blob_records())
        assert read(api, model)["status"] == "cancelled"
        assert api.get(f"/v1/models/{model}/labels").status_code == 409
