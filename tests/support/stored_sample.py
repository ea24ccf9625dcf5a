"""`python -m tests.support.stored_sample NAME` records a store on each database, with its answers.

Run it when a release is made. The samples of earlier releases are never made again.
"""

import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from isopleth.algorithms.methods.registry import all_methods
from isopleth.service.operations import keys
from tests.support.blobs import blob_records
from tests.support.calls import submit
from tests.support.in_process import InProcess
from tests.support.servers import Postgres, Redis, postgres_program

FOLDER = Path(__file__).parents[1] / "migrations" / "stored"
GIVEN = ["Ada", "Boris", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana"]
FAMILY = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Silva"]
PEOPLE = [
    {"id": f"p{n}", "name": f"{GIVEN[n % 8]} {FAMILY[n % 5]}", "phone": f"555-{n % 40 * 7919 % 10_000:04}"}
    for n in range(48)
]
MIXED = [
    {**point, "name": f"{FAMILY[n % 3]} {n % 4}", "host": f"h{n % 15}"}
    for n, point in enumerate(blob_records(60))
]
NEW = [{"x": 0.5, "y": 0.25}, {"x": 29, "y": 31}, {"x": 500, "y": None}]
TEMPLATES = ["user {} logged in from web", "disk {} is nearly full now", "job {} ended with no error"]
LOG = [{"line": TEMPLATES[n % 3].format(n * 37)} for n in range(60)]
PARAMS = {"dbscan": {"eps": 1.5}}


def readings(start, stop, host=None):
    """A load each minute, which spikes at the 150th."""
    loads = np.random.default_rng(0).normal(1, 0.1, stop).round(3)
    named = {} if host is None else {"host": host}
    return [
        {"time": 1_700_000_000 + 60 * n, **named, "load": 90 if n == 150 else loads[n].item()}
        for n in range(start, stop)
    ]


def visits(start, stop):
    paths = ["/home", "/cart", "/search"]
    return [
        {**reading, "path": "/admin/export" if n == 120 else paths[n % 3]}
        for n, reading in enumerate(readings(start, stop), start)
    ]


def model_questions(api):
    points = api.upload(blob_records(60))
    fits = [
        ({"dataset": points, "algorithm": name, "params": PARAMS.get(name)}, NEW)
        for name in all_methods()
        if name != "dedup"
    ]
    sparse = [*blob_records(60), {"id": "half", "x": 30.5}, {"id": "blank"}]
    weighted = [{**point, "w": 1 + n % 4} for n, point in enumerate(blob_records(60))]
    by_axis = [{"fields": [axis], "metric": "euclidean"} for axis in "xy"]
    fits += [
        ({"records": PEOPLE, "algorithm": "dedup"}, PEOPLE[:2]),
        ({"records": MIXED}, MIXED[:2]),
        ({"records": MIXED, "group_by": "host", "distance": [{"fields": ["x"], "metric": "dtw"}]}, MIXED),
        ({"records": sparse, "distance": by_axis}, NEW),
        ({"dataset": points, "reduce": {"method": "pca", "dimensions": 1}}, NEW),
        ({"dataset": points, "align_with": api.fit(records=blob_records(30))["id"]}, NEW),
        ({"records": weighted, "weight_field": "w"}, NEW),
        ({"records": LOG, "distance": [{"fields": ["line"], "metric": "template"}]}, LOG[:3]),
    ]
    for body, new in fits:
        model = f"/v1/models/{api.fit(**body)['id']}"
        for call in ("", "/labels", "/clusters", "/tree", "/outliers", "/labels?cut=radius&eps=1"):
            yield "GET", model + call, None
        yield "POST", f"{model}/predict", new
    yield "GET", f"/v1/datasets/{points}/records", None
    alias = {"model": api.fit(dataset=points)["id"], "cut": {"k": 2}, "cluster_names": {"1": "east"}}
    api.ok("PUT", "/v1/aliases/regions", json=alias)
    yield from (("GET", path, None) for path in ("/v1/aliases/regions", "/v1/models/@regions/labels"))


def feed_questions(api):
    seed = api.fit(records=PEOPLE, algorithm="dedup")["id"]
    api.ok("PUT", "/v1/feeds/seeded", json={"model": seed})
    api.ok("PUT", "/v1/feeds/people", json={"version_field": "version"})
    feed = "/v1/feeds/people"
    for batch in (PEOPLE[:44], PEOPLE[44:]):
        api.ok("POST", f"{feed}/records", json=[{**person, "version": 1} for person in batch])
    api.ok("POST", f"{feed}/records", json=[{**PEOPLE[9], "phone": "555-0000", "version": 5}])
    api.ok("POST", f"{feed}/decisions", json={"a": "p1", "b": "p2", "same": True})
    api.ok("POST", f"{feed}/decisions", json={"a": "p0", "b": "p40", "same": False})
    api.ok("DELETE", f"{feed}/records/p3?version=4")
    api.ok("DELETE", f"{feed}/records/unseen?version=4")
    steered = "/v1/feeds/steered"
    api.ok("PUT", steered, json={"match_on": [["phone"]], "must_agree": ["name"]})
    api.ok("POST", f"{steered}/records", json=PEOPLE)
    for n in range(8):
        api.ok("POST", f"{steered}/decisions", json={"a": f"p{n}", "b": f"p{n + 8}", "same": False})
    yield "GET", f"{steered}/decisions", None
    for name in ("people", "seeded", "steered"):
        calls = ("", "/records", "/changes", *(f"/entities/{entity}" for entity in (1, 2, 3, 10)))
        yield from (("GET", f"/v1/feeds/{name}{call}", None) for call in calls)
        yield "POST", f"/v1/feeds/{name}/match", [{**PEOPLE[5], "id": "new", "version": 1}]


def monitor_questions(api):
    terms = [{"fields": ["path"], "metric": "levenshtein"}, {"fields": ["load"], "metric": "euclidean"}]
    for name, settings, records in (
        ("hosts", {"time_field": "time"}, readings(0, 160)),
        ("keyed", {"key_fields": ["host"]}, [*readings(0, 600, "web-1"), *readings(0, 40, "web-2")]),
        ("visits", {"distance": terms}, visits(0, 300)),
        ("paths", {"text_fields": ["path"], "time_zone": "Europe/Oslo"}, visits(0, 300)),
    ):
        api.ok("PUT", f"/v1/monitors/{name}", json=settings)
        api.ok("POST", f"/v1/monitors/{name}/checks", json=records)
        calls = ("", "/keys", "/history", "/episodes" + "?key=web-1" * (name == "keyed"))
        yield from (("GET", f"/v1/monitors/{name}{call}", None) for call in calls)


def answers_of(**settings):
    """Fills a store. An answer is a method, a path, a body and the reply."""
    with InProcess(**settings) as api:
        calls = [*model_questions(api), *feed_questions(api), *monitor_questions(api)]
        replies = [(call, api.request(*call[:2], json=call[2])) for call in calls]
    assert [call for call, reply in replies if reply.status_code not in (200, 422)] == []
    with InProcess(worker=False, **settings) as api:
        queued = submit(api, params={"min_samples": 4}, reduce={"dimensions": 2})
        teams = {"ours": "default", "theirs": "other", "revoked": "default"}
        named = {name: keys.create(api.service, name, team, False) for name, team in teams.items()}
        keys.revoke(api.service, "revoked")
    answers = [[*call, reply.json()] for call, reply in replies if reply.ok]
    return {"keys": named, "queued": queued, "answers": answers}


def write_sample(folder):
    files = {}
    with tempfile.TemporaryDirectory() as data_dir, Postgres() as postgres, Redis() as redis:
        files["answers.json"] = json.dumps(answers_of(data_dir=data_dir)).encode()
        with closing(sqlite3.connect(Path(data_dir, "isopleth.db"))) as database:
            database.execute("VACUUM INTO ?", [f"{data_dir}/copy.db"])
        files["isopleth.db"] = Path(data_dir, "copy.db").read_bytes()
        url = postgres.new_database()
        answers = answers_of(database_url=url, broker_url=redis.new_database())
        files["postgresql-answers.json"] = json.dumps(answers).encode()
        files["postgresql.sql"] = subprocess.check_output([postgres_program("pg_dump"), "--no-owner", url])
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write_sample(FOLDER / sys.argv[1])
