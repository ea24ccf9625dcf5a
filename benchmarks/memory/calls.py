"""Each call that takes or returns records, at a usual size and at ten times that, in a new process."""

import gzip
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import orjson
import pyarrow as pa

from benchmarks import record_sets
from benchmarks.api_process import forget_peak, peak_megabytes, pid_of, send
from benchmarks.record_sets import as_file
from benchmarks.suites.http import groups
from tests.support.people import people
from tests.support.service import Running, running_service

# A method, a path and a body, for a number of records.
Call = tuple[str, str, bytes | None]
Case = tuple[str, int, Callable[[int], Call]]
# At ten times the usual size, which is 5,000,000 rows.
MAX_PREDICT_MEGABYTES, PREDICTED_ROWS = 600, 500_000
LONG_TEXT_BYTES = 400_000
READS = {
    "Labels as CSV": "labels?format=csv",
    "Labels, a page of 100,000": "labels?limit=100000",
    "Outliers as NDJSON": "outliers?format=ndjson",
    "Memberships as Arrow": "memberships?format=arrow",
    "Members of a cluster as Parquet": "members?label=0&format=parquet",
    "Linkage as Arrow": "linkage?format=arrow",
    "Clusters, described and with quality": "clusters?describe=true&quality=true",
    "Sweep": "sweep",
    "Scatter plot": "plots/scatter.png",
}


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)


def _file(table: pa.Table, format: str) -> bytes:
    return gzip.compress(as_file(table, "csv"), 1) if format == "gzipped csv" else as_file(table, format)


def _model(api: Running, table: pa.Table, **fit: object) -> str:
    return f"/v1/models/{api.fit(dataset=api.upload(table), **fit)['id']}"


def uploads(api: Running) -> Iterator[Case]:
    def upload(format: str, rows: int) -> Call:
        return "POST", "/v1/datasets", _file(record_sets.mixed(rows, _rng()), format)

    for format in ("csv", "gzipped csv", "json", "ndjson", "parquet", "arrow", "npy", "xlsx"):
        yield f"Upload {format}", 10_000 if format == "xlsx" else 100_000, partial(upload, format)

    def inline(rows: int) -> Call:
        return "POST", "/v1/models", b'{"records": %b}' % as_file(groups(rows, 2), "json")

    def stored(rows: int) -> Call:
        return "POST", "/v1/models", orjson.dumps({"dataset": api.upload(groups(rows, 2))})

    yield "Submit a fit of inline records", 100_000, inline
    yield "Submit a fit of a dataset", 100_000, stored


def predictions(api: Running) -> Iterator[Case]:
    path = f"{_model(api, groups(10_000, 2))}/predict"

    def like_the_fitted(format: str, rows: int) -> Call:
        table = groups(10_000, 2).take(_rng().integers(10_000, size=rows))
        moved = [column.to_numpy() + _rng().normal(0, 0.01, rows) for column in table.columns]
        return "POST", path, _file(pa.table(moved, table.column_names), format)

    def outliers(rows: int) -> Call:
        far = pa.table(list(_rng().normal(1000, 100, (2, rows))), groups(10, 2).column_names)
        return "POST", path, as_file(far, "arrow")

    for format in ("csv", "gzipped csv", "json", "parquet", "arrow"):
        yield f"Predict from {format}", PREDICTED_ROWS, partial(like_the_fitted, format)
    yield "Predict, where all are outliers", PREDICTED_ROWS, outliers
    texts = _model(api, record_sets.names(2000, _rng()), distance="levenshtein")
    yield "Predict under `levenshtein`", 10_000, partial(_post, f"{texts}/predict", record_sets.names)
    entities = _model(api, _people(10_000, np.random.default_rng(1)), algorithm="dedup")
    yield "Predict under `dedup`", 10_000, partial(_post, f"{entities}/predict", _people)


def _post(path: str, make: Callable[[int, np.random.Generator], pa.Table], rows: int) -> Call:
    return "POST", path, as_file(make(rows, _rng()), "arrow")


def _people(rows: int, rng: np.random.Generator) -> pa.Table:
    table = people(rows, rng)[0]
    return table.append_column("id", [np.arange(len(table))])


def _long_texts(first_id: int, count: int) -> bytes:
    letters = np.random.default_rng(first_id).integers(97, 123, (count, LONG_TEXT_BYTES), np.uint8)
    letters[:, 6::7] = ord(" ")
    return orjson.dumps(
        [{"id": n, "body": row.tobytes().decode()} for n, row in enumerate(letters, first_id)]
    )


def streams(api: Running) -> Iterator[Case]:
    def write(rows: int) -> Call:
        api.ok("PUT", path := f"/v1/feeds/people-{rows}", json={})
        return _post(f"{path}/records", _people, rows)

    def write_long(rows: int) -> Call:
        """The last 20 records of a feed, which then learns from them all."""
        api.ok("PUT", path := f"/v1/feeds/long-{rows}", json={})
        for start in range(0, rows - 20, 20):
            api.ok("POST", f"{path}/records", data=_long_texts(start, 20))
        return "POST", f"{path}/records", _long_texts(rows - 20, 20)

    def seed(rows: int) -> Call:
        model = api.fit(dataset=api.upload(_people(rows, _rng())), algorithm="dedup")
        return "PUT", f"/v1/feeds/seeded-{rows}", orjson.dumps({"model": model["id"]})

    def delete(rows: int) -> Call:
        ids = pa.table({"id": np.arange(rows)})
        return "POST", f"/v1/feeds/seeded-{rows}/deletions", as_file(ids, "arrow")

    def check(per_key: int, rows: int) -> Call:
        api.ok("PUT", path := f"/v1/monitors/hosts-{per_key}-{rows}", json={"key_fields": ["host"]})
        table = pa.table({"host": np.arange(rows) // per_key, "load": _rng().normal(size=rows)})
        return "POST", f"{path}/checks", as_file(table, "arrow")

    yield "Write to a feed", 10_000, write
    yield "Match in a feed of 10,000", 10_000, partial(_post, "/v1/feeds/people-10000/match", _people)
    yield "Write 20 texts of 400 kB, by the feed's records", 40, write_long
    yield "Start a feed from a model", 10_000, seed
    placed = "/v1/feeds/seeded-{}/records?format=csv"
    yield "A feed's records as CSV", 10_000, lambda rows: ("GET", placed.format(rows), None)
    yield "Delete all records of a feed", 10_000, delete
    yield "Check, with 1,000 records to a key", 100_000, partial(check, 1000)
    yield "Check, with a key for each record", 1000, partial(check, 1)
    history = "/v1/monitors/hosts-1000-{}/history?format=csv"
    yield "A monitor's history as CSV", 100_000, lambda rows: ("GET", history.format(rows), None)
    yield "Peer check, by samples", 100_000, lambda rows: ("POST", "/v1/peer-checks", fleet(rows // 500, 500))


def fleet(series: int, steps: int) -> bytes:
    values = _rng().normal(100, 5, (series, steps)).round(2).astype(str).tolist()
    result = [{"metric": {"host": str(n)}, "values": list(enumerate(each))} for n, each in enumerate(values)]
    return orjson.dumps({"data": {"resultType": "matrix", "result": result}})


def reads(api: Running) -> Iterator[Case]:
    model = cache(lambda rows: _model(api, groups(rows, 2)))

    def read(path: str, rows: int) -> Call:
        return "GET", f"{model(rows)}/{path}", None

    def export(rows: int) -> Call:
        return "GET", f"/v1/datasets/{api.upload(record_sets.mixed(rows, _rng()))}/records?format=csv", None

    yield "A dataset's records as CSV", 100_000, export
    for job, path in READS.items():
        yield job, 100_000, partial(read, path)


def _peak(api: Running, call: Call) -> float:
    api.close()
    api.role.kill()
    api.role.start().ready()
    forget_peak(pid := pid_of(api))
    if (status := send(api, *call)) >= 300:
        raise AssertionError(f"{call[1]} answered {status}")
    return peak_megabytes(pid)


def table() -> Iterator[str]:
    yield "| Call | Usual size | Peak | At ten times the size | Body at ten times |\n|---|--:|--:|--:|--:|"
    for cases in (uploads, predictions, streams, reads):
        with running_service(api_processes=1, api_memory_mb=2048, call_seconds=3600) as api:
            if cases is uploads:
                yield f"| None | | {_peak(api, ('GET', '/healthz', None)):,.0f} MB | | |"
            for job, rows, make in cases(api):
                usual, tenfold = _peak(api, make(rows)), _peak(api, call := make(10 * rows))
                if cases is predictions and tenfold > MAX_PREDICT_MEGABYTES:
                    raise AssertionError(f"{job} took {tenfold:,.0f} MB for {10 * rows:,} rows")
                body = f"{len(call[2]) / 2**20:,.0f} MB" if call[2] else ""
                yield f"| {job} | {rows:,} | {usual:,.0f} MB | {tenfold:,.0f} MB | {body} |"
