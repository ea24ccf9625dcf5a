import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from tests.support.blobs import blob_records
from tests.support.calls import problem

CSV = b"x,code,zip\n1.5,a,02134\n,b,10001\n"


def test_an_upload_is_described_and_read_back(each_api):
    reply = each_api.post("/v1/datasets?name=shops&id_field=code", data=gzip.compress(CSV))
    assert reply.status_code == 201
    dataset = reply.json()
    assert (dataset["name"], dataset["rows"], dataset["id_field"]) == ("shops", 2, "code")
    assert dataset["columns"][0] == {"name": "x", "type": "number", "kind": "number", "missing": 1}
    assert dataset["columns"][1]["kind"] == "key"
    assert each_api.get(reply.headers["Location"]).json() == dataset
    assert each_api.get(f"{reply.headers['Location']}/records?format=csv").content == CSV


@pytest.mark.parametrize(
    ("format", "parse"),
    [
        ("csv", lambda body: pa.csv.read_csv(io.BytesIO(body)).to_pylist()),
        ("ndjson", lambda body: list(map(orjson.loads, body.splitlines()))),
        ("arrow", lambda body: pa.ipc.open_stream(body).read_all().to_pylist()),
        ("parquet", lambda body: pa.parquet.read_table(io.BytesIO(body)).to_pylist()),
    ],
)
def test_each_format_streams_the_whole_table(api, format, parse):
    reply = api.get(
        f"/v1/datasets/{api.upload(blob_records())}/records", params={"format": format, "limit": 5}
    )
    assert parse(reply.content) == blob_records()


def all_pages(api, path, limit):
    items, cursor = [], None
    while True:
        page = api.ok("GET", path, params={"limit": limit, "cursor": cursor}).json()
        assert 0 < len(page["items"]) <= limit
        items += page["items"]
        if (cursor := page["next"]) is None:
            return items


def test_pages_join_up(each_api):
    ids = [each_api.upload(blob_records()) for _ in range(4)]
    assert [dataset["id"] for dataset in all_pages(each_api, "/v1/datasets", 2)] == ids
    assert all_pages(each_api, f"/v1/datasets/{ids[0]}/records", 30) == blob_records()
    for path in (
        f"/v1/datasets/{ids[0]}/records?cursor=-1",
        "/v1/datasets?cursor=last",
        "/v1/models?cursor=00",
    ):
        assert "cursor" in problem(each_api.get(path), 422)["errors"]


def test_a_dataset_in_use_is_not_deleted(each_api):
    dataset = each_api.upload(blob_records())
    model = each_api.fit(dataset=dataset)["id"]
    assert model in problem(each_api.delete(f"/v1/datasets/{dataset}"), 409, "dataset_in_use")["detail"]
    assert each_api.delete(f"/v1/models/{model}").status_code == 204
    assert each_api.delete(f"/v1/datasets/{dataset}").status_code == 204
    problem(each_api.get(f"/v1/datasets/{dataset}/records"), 404)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("idfield=code", "id_field"),
        ("id_field=cod", "code"),
        ("name=a&name=b", "2 times"),
        ("name=%00", "NUL"),
    ],
)
def test_a_refused_upload_names_the_cause_and_stores_nothing(api, query, named):
    assert named in problem(api.post(f"/v1/datasets?{query}", data=CSV), 422)["detail"]
    assert api.get("/v1/datasets").json() == {"items": [], "next": None}


@pytest.mark.parametrize(
    ("path", "body"), [("/v1/datasets", blob_records()), ("/v1/models", {"records": blob_records()})]
)
def test_a_request_sent_many_times_at_once_takes_effect_once(each_api, path, body):
    def send(_):
        return each_api.ok("POST", path, json=body, headers={"Idempotency-Key": "k"}).json()["id"]

    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(send, range(8)))
    assert [item["id"] for item in each_api.get(path).json()["items"]] == list(ids)
    other = each_api.post("/v1/datasets", data=CSV, headers={"Idempotency-Key": "k"})
    problem(other, 422, "idempotency_key_reused")
