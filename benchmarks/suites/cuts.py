"""What follows the spanning forest, in process: new cuts, predictions, and the automatic cut."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import hdbscan
import numpy as np
from fast_plscan import PLSCAN
from sklearn.metrics import adjusted_rand_score

import isopleth
from benchmarks.harness import Row, best_times, race, ratio_row
from benchmarks.point_sets import generated

MIN_SAMPLES = 10
SHAPE = "separate groups with noise"


def alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return adjusted_rand_score(ours, theirs) > 0.95


def new_cuts(rows: int) -> Row:
    """Every turn takes a size not seen before, so that no answer is remembered."""
    data = generated(SHAPE, rows, 2)
    ours = isopleth.HDBSCAN(MIN_SAMPLES, min_cluster_size=25).fit(data)
    peer = PLSCAN(min_samples=MIN_SAMPLES - 1).fit(data)
    our_sizes, peer_sizes = count(50), count(50)
    times, _ = best_times(
        {
            "labels": lambda: ours.cut("leaf", min_cluster_size=next(our_sizes)),
            "peer": lambda: peer.min_cluster_size_cut(next(peer_sizes)),
        }
    )
    if not alike(ours.cut("leaf", min_cluster_size=500), peer.min_cluster_size_cut(499).label):
        raise AssertionError("fast-plscan cut other clusters")
    return ratio_row(f"A new cut to labels, {rows:,} x 2", times["labels"], "fast-plscan", times["peer"], 2)


def predictions(rows: int, width: int) -> Row:
    data, new = np.split(generated(SHAPE, rows + 10_000, width), [rows])
    ours = isopleth.HDBSCAN(MIN_SAMPLES, min_cluster_size=50).fit(data)
    peer = hdbscan.HDBSCAN(50, MIN_SAMPLES - 1, prediction_data=True).fit(data)
    return race(
        f"Predict {len(new):,} rows, model of {rows:,} x {width}",
        lambda: ours.predict(new),
        {"hdbscan": lambda: hdbscan.approximate_predict(peer, new)[0]},
        lambda a, b: alike(a, b) and np.mean((a < 0) == (b < 0)) > 0.95,
        20,
    )


def beside_hdbscan(rows: int, width: int) -> Iterator[Row]:
    data, size = generated(SHAPE, rows, width), round(rows**0.5)
    estimators = {
        "given": isopleth.HDBSCAN(MIN_SAMPLES, min_cluster_size=size),
        "levels": isopleth.LevelSetTree(MIN_SAMPLES, prune_threshold=size),
    }
    times, _ = best_times({name: partial(estimator.fit, data) for name, estimator in estimators.items()})
    yield ratio_row(f"Level-set tree, {rows:,} x {width}", times["levels"], "our HDBSCAN", times["given"], 1)


def default_fit(rows: int, width: int, is_rounded: bool = False) -> Row:
    data = generated(SHAPE, rows, width)
    if is_rounded:
        data = np.round(50 * data / data.std())
    estimators = {"default": isopleth.HDBSCAN(), "given": isopleth.HDBSCAN(6, min_cluster_size=50)}
    times, _ = best_times({name: partial(estimator.fit, data) for name, estimator in estimators.items()})
    ratio, job = (
        times["default"] / times["given"],
        f"A default fit against one with settings, {rows:,} x {width}" + is_rounded * ", heavily rounded",
    )
    return Row(job, f"{ratio:.2f}x the time", "", "2x at most", ratio <= 2)


def run() -> Iterator[Row]:
    yield new_cuts(1_000_000)
    for rows, width in ((5000, 2), (50_000, 2), (20_000, 8)):
        yield predictions(rows, width)
    for rows, width in ((1000, 2), (100_000, 8), (1_000_000, 2)):
        yield from beside_hdbscan(rows, width)
    for rows, width in ((10_000, 2), (10_000, 8), (10_000, 64), (20_000, 384), (100_000, 2), (1_000_000, 2)):
        yield default_fit(rows, width)
    yield default_fit(100_000, 2, is_rounded=True)
