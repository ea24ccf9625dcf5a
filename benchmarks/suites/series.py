"""HDBSCAN on series and tracks, through HTTP, against a distance matrix and scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from dtaidistance import dtw
from pyarrow import csv
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, race
from isopleth.algorithms.distances.globe import EARTH_RADIUS
from tests.support.real_data import DATA
from tests.support.service import Api, running_service

PARAMS = {"min_samples": 5, "min_cluster_size": 10}
# scikit-learn merges tied edges one at a time, which moves a few points.
MIN_AGREEMENT = 0.95


def contest(
    api: Api,
    job: str,
    records: pa.Table,
    peer: str,
    matrix: Callable[[], np.ndarray],
    goal: float,
    **model: Any,
) -> Row:
    dataset = api.upload(records)

    def ours() -> np.ndarray:
        fitted = api.fit(dataset=dataset, params=PARAMS, **model)
        return api.table(f"/v1/models/{fitted['id']}/labels")["label"].to_numpy()

    def theirs() -> np.ndarray:
        return HDBSCAN(metric="precomputed", copy=False, **PARAMS).fit_predict(matrix())

    def agree(a: np.ndarray, b: np.ndarray) -> bool:
        return adjusted_rand_score(a, b) >= MIN_AGREEMENT

    return race(f"HDBSCAN, {job}", ours, {f"{peer} + scikit-learn": theirs}, agree, goal)


def chamfer_matrix(fixes: pa.Table) -> np.ndarray:
    """The fixes of a storm are consecutive. The nearest point has the largest dot product."""
    lat, lon = (np.radians(fixes[name].to_numpy()) for name in ("lat", "lon"))
    units = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    starts = np.sort(np.unique(fixes["storm"].to_numpy(), return_index=True)[1])
    lengths = np.diff(starts, append=len(units))
    directed = np.empty((len(starts), len(starts)))
    for storm, track in enumerate(np.split(units, starts[1:])):
        angles = np.arccos(np.minimum((track @ units.T).max(axis=0), 1))
        directed[storm] = np.add.reduceat(angles, starts) / lengths
    np.fill_diagonal(directed, 0)
    return EARTH_RADIUS * np.maximum(directed, directed.T)


def run() -> Iterator[Row]:
    with running_service() as api:
        for file in ("gunpoint.csv.gz", "trace.csv.gz", "italy_power_demand.csv"):
            table = csv.read_csv(DATA / "series" / file).drop_columns("label")
            series = np.column_stack(table.columns)
            for window in (None, table.num_columns // 10):
                # The peer's window counts the diagonal.
                settings = {} if window is None else {"window": window + 1}
                yield contest(
                    api,
                    f"{len(table):,} series of {table.num_columns} steps, dtw, window {window or 'off'}",
                    table,
                    "dtaidistance",
                    partial(dtw.distance_matrix_fast, series, **settings),
                    2,
                    distance=[{"fields": table.column_names, "metric": "dtw", "window": window}],
                )

        fixes = csv.read_csv(DATA / "tracks/hurdat2_atlantic.csv.gz").select(["storm", "lat", "lon"])
        yield contest(
            api,
            f"{len(fixes['storm'].unique()):,} hurricane tracks, chamfer",
            fixes,
            "numpy",
            lambda: chamfer_matrix(fixes),
            5,
            group_by="storm",
            distance=[{"fields": ["lat", "lon"], "metric": "chamfer", "ground": "haversine"}],
        )
