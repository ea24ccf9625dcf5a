"""An HDBSCAN model from its fit to its deletion: every cut and every call that reads it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import isopleth
from benchmarks.clock import Clock
from benchmarks.record_sets import points
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.tables.writer import MEDIA_TYPES
from tests.support.service import Running, body_of, each_backend

NEW = 1000
REPEATS = 20
ALIAS = "/v1/aliases/current"
CUT_OPTIONS: dict[str, dict[str, Any]] = {
    "radius": {"eps": 0.5},
    "level": {"level": 1e-4},
    "mass": {"mass": 0.2},
    **{kind: {"k": 3} for kind in ("count", "first_k", "k_level")},
}
READS = {
    "Clusters, described": "clusters?describe=true",
    "Clusters, with quality": "clusters?quality=true",
    "Labels, a page": "labels",
    "Labels": "labels?format=arrow",
    "Tree": "tree",
    "Outliers": "outliers?format=arrow",
    "Explain": "explain?a=1&b=2",
    "Sweep": "sweep",
    "Memberships": "memberships?format=arrow",
    "Linkage": "linkage?format=arrow",
}


def _params(rows: int) -> dict[str, int]:
    return {"min_samples": 3 if rows < NEW else 10, "min_cluster_size": max(rows // 300, 3)}


def _cuts(rows: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each has a size of its own, so that it shares no work with the one before."""
    for size, kind in enumerate(Hierarchy.cuts, _params(rows)["min_cluster_size"] + 1):
        sized = {} if kind == "auto" else {"min_cluster_size": size if rows >= NEW else 3}
        yield f"Cut: {kind}", {"cut": kind, **sized, **CUT_OPTIONS.get(kind, {})}
    yield "Cut: noise=nearest", {"noise": "nearest"}


def over_http(clock: Clock, backend: str, api: Running) -> None:
    for rows, rng in clock.rounds(backend):
        table = points(rows + NEW, rng)
        new, dataset = table[:NEW], api.upload(table[NEW:])
        model = clock.time("Fit", partial(api.fit, dataset=dataset, params=_params(rows)))
        path = f"/v1/models/{model['id']}"
        clusters = partial(api.ok, "GET", f"{path}/clusters")
        predict = partial(api.ok, "POST", f"{path}/predict")
        clock.time("Clusters, the first call", clusters)
        clock.time("Predict, the first call", partial(predict, json=new[:1].to_pylist()))
        clock.time("Predict one record", partial(predict, json=new[1:2].to_pylist()), REPEATS)
        clock.time(f"Predict {NEW:,} records", partial(predict, **body_of(new)))
        # A loaded model answers these without the database.
        if backend == "embedded":
            for job, cut in _cuts(rows):
                clock.time(job, partial(clusters, params=cut))
            for job, call in READS.items():
                clock.time(job, partial(api.ok, "GET", f"{path}/{call}"))
        for name in sorted(MEDIA_TYPES.keys() - {"arrow"}) if backend == "embedded" else ["csv"]:
            clock.time(f"Labels as {name}", partial(api.ok, "GET", f"{path}/labels?format={name}"))
        clock.time("Status", partial(api.ok, "GET", path), REPEATS)
        alias = {"model": model["id"], "cluster_names": {"0": "first"}}
        clock.time("Set an alias", partial(api.ok, "PUT", ALIAS, json=alias))
        refit = partial(api.fit, dataset=dataset, params=_params(rows), align_with="@current")
        aligned = clock.time("Fit, aligned with the alias", refit)
        api.ok("DELETE", ALIAS)
        api.ok("DELETE", f"/v1/models/{aligned['id']}")
        clock.time("Delete", partial(api.ok, "DELETE", path))


def _in_python(clock: Clock, model: Any, new: Any) -> None:
    """What the client and the estimator spell alike."""
    clock.time("Clusters, the first call", model.clusters)
    clock.time("Predict, the first call", partial(model.predict, new[:1]))
    clock.time("Predict one record", partial(model.predict, new[1:2]), REPEATS)
    clock.time(f"Predict {NEW:,} records", partial(model.predict, new))
    clock.time("Clusters, described", partial(model.clusters, describe=True))
    clock.time("Clusters, with quality", partial(model.clusters, quality=True))
    clock.time("Tree", model.tree)
    clock.time("Outliers", model.outliers)


def with_client(clock: Clock, client: isopleth.Client) -> None:
    for rows, rng in clock.rounds("client"):
        frame = points(rows + NEW, rng).to_pandas()
        model = clock.time("Fit", partial(client.fit, client.upload(frame[NEW:]), params=_params(rows)))
        _in_python(clock, model, frame[:NEW])
        clock.time("Labels", model.labels)
        model.delete()


def with_estimator(clock: Clock) -> None:
    for rows, rng in clock.rounds("estimator"):
        new, data = np.split(np.column_stack(points(rows + NEW, rng).columns), [NEW])
        model = clock.time("Fit", partial(isopleth.HDBSCAN(**_params(rows)).fit, data))
        _in_python(clock, model, new)
        for job, cut in _cuts(rows):
            clock.time(job, partial(model.cut, **cut))


def run(clock: Clock) -> None:
    for backend, api in each_backend():
        over_http(clock, backend, api)
        if backend == "embedded":
            with_client(clock, isopleth.Client(api.url))
    with_estimator(clock)
