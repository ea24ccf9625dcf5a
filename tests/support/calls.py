"""Short ways to ask about a model."""

from tests.support.blobs import blob_records
from tests.support.servers import eventually


def submit(api, **body):
    data = {} if "dataset" in body else {"records": blob_records()}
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
