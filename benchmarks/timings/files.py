"""A dataset in and out, in every format."""

import gzip
from functools import partial

import isopleth
from benchmarks.clock import Clock
from benchmarks.record_sets import as_file, mixed
from isopleth.algorithms.tables.bodies import FORMATS
from isopleth.algorithms.tables.writer import MEDIA_TYPES
from tests.support.service import Running, each_backend

# Making a larger workbook takes much longer than reading it.
LARGEST_WORKBOOK = 10_000


def over_http(clock: Clock, backend: str, api: Running) -> None:
    # Once a file is a table, the database cannot tell its format.
    is_embedded = backend == "embedded"
    for rows, rng in clock.rounds(backend):
        table = mixed(rows, rng)
        formats = dict.fromkeys(FORMATS.values()) if is_embedded else ["csv", "arrow"]
        files = {name: as_file(table, name) for name in formats if name != "xlsx" or rows <= LARGEST_WORKBOOK}
        if is_embedded:
            files["csv, gzipped"] = gzip.compress(files["csv"], 1)
        ids = [clock.time(f"Upload {name}", partial(api.upload, body)) for name, body in files.items()]
        path = f"/v1/datasets/{ids.pop()}"
        clock.time("First page of records", partial(api.ok, "GET", f"{path}/records"))
        for name in MEDIA_TYPES if is_embedded else ["arrow"]:
            clock.time(f"Export {name}", partial(api.ok, "GET", f"{path}/records?format={name}"))
        clock.time("Suggest a distance", partial(api.ok, "GET", f"{path}/distance"))
        clock.time("Delete a dataset", partial(api.ok, "DELETE", path))
        for other in ids:
            api.ok("DELETE", f"/v1/datasets/{other}")


def with_client(clock: Clock, client: isopleth.Client) -> None:
    for rows, rng in clock.rounds("client"):
        dataset = clock.time("Upload a frame", partial(client.upload, mixed(rows, rng).to_pandas()))
        clock.time("Export to a frame", dataset.records)
        dataset.delete()


def run(clock: Clock) -> None:
    for backend, api in each_backend():
        over_http(clock, backend, api)
        if backend == "embedded":
            with_client(clock, isopleth.Client(api.url))
