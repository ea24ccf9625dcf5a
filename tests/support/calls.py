"""Small inputs, and short ways to ask about a model."""

import numpy as np

from tests.support.servers import eventually


def blobs(rows=90, seed=0):
    """Three groups far apart; record i is in group i % 3."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rows, 2)) + 30 * (np.arange(rows) % 3)[:, None]
    return [{"id": f"r{i}", "x": round(x, 6), "y": round(y, 6)} for i, (x, y) in enumerate(points.tolist())]


def submit(api, **body):
    data = {} if "dataset" in body else {"records": blobs()}
    return api.ok("POST", "/v1/models", json={**data, **body}).json()["id"]


def read(api, model_id):
    return api.ok("GET", f"/v1/models/{model_id}").json()


def ended(api, model_id):
    return api.ok("GET", f"/v1/models/{model_id}", headers={"Prefer": "wait=90"}).json()


def started(api, model_id):
    eventually(lambda: read(api, model_id)["status"] == "running", what="the fit to start")
    return model_id


def problem(reply, status, code=None):
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json"), (
        reply.text
    )
    body = reply.json()
    assert body["status"] == status
    assert body["code"] == (code or body["code"]), body
    return body
