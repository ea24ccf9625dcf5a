"""DBSCAN at a radius that makes half of the points core, and at one that takes in hundreds."""

from collections.abc import Iterator
from functools import partial

import dbscan
import numpy as np
from sklearn.neighbors import NearestNeighbors

import isopleth
from benchmarks.dbscan_peer import same_cores_and_noise, scikit_learn
from benchmarks.harness import Row, race
from benchmarks.point_sets import generated

MIN_SAMPLES = 10
GENEROUS_NEIGHBOURS = 500
# Past this, scikit-learn is much the slower peer in few dimensions.
MAX_ROWS_FOR_SKLEARN = 100_000


def run() -> Iterator[Row]:
    for rows, width in [(10_000, 2), (1_000_000, 2), (300_000, 3), (100_000, 5), (50_000, 10), (20_000, 20)]:
        points = generated("groups with noise", rows, width)
        distances = (
            NearestNeighbors().fit(points).kneighbors(points[:200], min(GENEROUS_NEIGHBOURS, rows // 100))[0]
        )
        for name, neighbour in {"small": MIN_SAMPLES, "generous": -1}.items():
            eps = float(f"{np.median(distances[:, neighbour]):.3g}")
            peers = {"dbscan": partial(dbscan.DBSCAN, points, eps, MIN_SAMPLES)}
            if rows <= MAX_ROWS_FOR_SKLEARN:
                peers["scikit-learn"] = partial(
                    scikit_learn, points, eps=eps, min_samples=MIN_SAMPLES, n_jobs=-1
                )
            ours = partial(isopleth.DBSCAN(eps, min_samples=MIN_SAMPLES).fit_predict, points)
            job = f"{rows:,} x {width}, {name} eps"
            # Only if scikit-learn is there to show that ours is the right answer.
            if len(peers) > 1 and not same_cores_and_noise(ours(), peers["dbscan"]()):
                del peers["dbscan"]
                job += " (`dbscan` is left out: its answer is wrong)"
            yield race(job, ours, peers, same_cores_and_noise, 2)
