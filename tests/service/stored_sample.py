"""`python -m tests.service.stored_sample NAME` adds a store, and its answers, to `stored/`.

Run it when a release is made. The samples of earlier releases are never made again.
"""

import gzip
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from isopleth.algorithms.methods.registry import all_methods
from tests.in_process import InProcess
from tests.service.samples import blobs

FOLDER = Path(__file__).with_name("stored")
GIVEN = ["Ada", "Boris", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana"]
FAMILY = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Silva"]
PEOPLE = [
    {"id": f"p{n}", "name": f"{GIVEN[n % 8]} {FAMILY[n % 5]}", "phone": f"555-{n % 40 * 7919 % 10_000:04}"}
    for n in range(48)
]
MIXED = [
    {**point, "name": f"{FAMILY[n % 3]} {n % 4}", "host": f"h{n % 15}"} for n, point in enumerate(blobs(60))
]
NEW = [{"x": 0.5, "y": 0.25}, {"x": 29, "y": 31}, {"x": 500, "y": None}]
PARAMS = {"dbscan": {"eps": 1.5}}


def questions(api):
    """Fills the store, and gives what to ask of it: a method, a path and a body each."""
    points = api.upload(blobs(60))
    fits = [
        ({"dataset": points, "algorithm": name, "params": PARAMS.get(name)}, NEW) for name in all_methods()
    ]
    fits = [fit for fit in fits if fit[0]["algorithm"] != "dedup"]
    fits += [
        ({"records": PEOPLE, "algorithm": "dedup"}, PEOPLE[:2]),
        ({"records": MIXED}, MIXED[:2]),
        ({"records": MIXED, "group_by": "host", "distance": [{"fields": ["x"], "metric": "dtw"}]}, MIXED),
        ({"dataset": points, "reduce": {"method": "pca", "dimensions": 1}}, NEW),
        ({"dataset": points, "align_with": api.fit(records=blobs(30))["id"]}, NEW),
    ]
    for body, new in fits:
        model = f"/v1/models/{api.fit(**body)['id']}"
        for call in ("", "/labels", "/clusters", "/tree", "/outliers", "/labels?cut=radius&eps=1"):
            yield "GET", model + call, None
        yield "POST", f"{model}/predict", new
    yield "GET", f"/v1/datasets/{points}/records", None

    api.ok("PUT", "/v1/feeds/people", json={})
    for batch in (PEOPLE[:44], PEOPLE[44:]):
        api.ok("POST", "/v1/feeds/people/records", json=batch)
    api.ok("POST", "/v1/feeds/people/decisions", json={"a": "p1", "b": "p2", "same": True})
    api.ok("DELETE", "/v1/feeds/people/records/p3")
    yield from (("GET", f"/v1/feeds/people{call}", None) for call in ("", "/records", "/changes"))
    yield "POST", "/v1/feeds/people/match", [{**PEOPLE[5], "id": "new"}]

    api.ok("PUT", "/v1/monitors/hosts", json={"time_field": "time"})
    readings = [
        {"time": 1_800_000_000 + 60 * n, "load": point["x"] % 1} for n, point in enumerate(blobs(120))
    ]
    api.ok("POST", "/v1/monitors/hosts/checks", json=readings)
    yield from (("GET", f"/v1/monitors/hosts{call}", None) for call in ("", "/history"))
    yield "POST", "/v1/monitors/hosts/checks?learn=false", [{"time": 1_800_007_200, "load": 90}]


def write_sample(folder):
    with tempfile.TemporaryDirectory() as data_dir:
        with InProcess(data_dir=data_dir) as api:
            replies = [(call, api.request(*call[:2], json=call[2])) for call in list(questions(api))]
        assert all(reply.status_code in (200, 422) for _, reply in replies)
        with closing(sqlite3.connect(Path(data_dir, "isopleth.db"))) as database:
            database.execute("VACUUM INTO ?", [f"{data_dir}/copy.db"])
        answers = json.dumps([[*call, reply.json()] for call, reply in replies if reply.ok])
        folder.mkdir(parents=True)
        (folder / "isopleth.db.gz").write_bytes(
            gzip.compress(Path(data_dir, "copy.db").read_bytes(), mtime=0)
        )
        (folder / "answers.json.gz").write_bytes(gzip.compress(answers.encode(), mtime=0))


if __name__ == "__main__":
    write_sample(FOLDER / sys.argv[1])
