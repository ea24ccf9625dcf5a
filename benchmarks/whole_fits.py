"""Our whole HDBSCAN fit beside the fastest spanning tree and the fastest whole fit of the peers."""

from collections.abc import Callable
from functools import cache
from typing import Any

import fast_hdbscan
import fast_plscan
import hdbscan
import numpy as np
import quitefastmst
import sklearn.cluster

import isopleth
from benchmarks.harness import Row, best_times, duration

SIZE = 25
# From so many rows on, the goals against a spanning tree alone and against a whole fit.
GOALS = {0: (1, 2), 5001: (2, 8), 50_000: (3, 8)}
# Past these sizes a peer is several times slower than another, and only lengthens the run.
MAX_ROWS = {"scikit-learn": 10_000, "hdbscan": 10_000, "fast_hdbscan": 50_000}


def _tree_weights(points: np.ndarray, min_samples: int) -> dict[str, Callable[[], Any]]:
    """Each route fits and gives its spanning tree's edge weights. Most peers leave the point itself out."""
    others = min_samples - 1
    exact = {"approx_min_span_tree": False, "core_dist_n_jobs": -1}
    return {
        "quitefastmst": lambda: quitefastmst.mst_euclid(points, others)[0],
        "fast-plscan": lambda: (
            fast_plscan.PLSCAN(min_samples=max(others, 2)).fit(points)._minimum_spanning_tree.distance
        ),
        "fast_hdbscan": lambda: (
            fast_hdbscan.HDBSCAN(min_cluster_size=SIZE, min_samples=others)
            .fit(points)
            ._min_spanning_tree[:, 2]
        ),
        "hdbscan": lambda: hdbscan.HDBSCAN(SIZE, others, **exact).fit(points)._single_linkage_tree[:, 2],
        "scikit-learn": lambda: (
            sklearn.cluster.HDBSCAN(SIZE, min_samples, copy=True, n_jobs=-1)
            .fit(points)
            ._single_linkage_tree_["value"]
        ),
    }


@cache
def _warm_up() -> None:
    for route in _tree_weights(np.random.default_rng(0).random((500, 2)), 5).values():
        route()


def tree_weight(estimator: Any) -> float:
    """Of the tree over all rows: a point's copies join it at its core distance."""
    tree = estimator.model_.hierarchy.tree
    return float(tree.edges.weights.sum() + tree.core_distances @ (tree.counts - 1))


def compare(name: str, points: np.ndarray, min_samples: int = 10, whole: bool = True) -> Row:
    _warm_up()
    rows, width = points.shape
    peers = {
        peer: route
        for peer, route in _tree_weights(points, min_samples).items()
        if peer == "quitefastmst" or (whole and rows <= MAX_ROWS.get(peer, rows))
    }
    if min_samples < 3:
        peers.pop("fast-plscan", None)
    ours = isopleth.HDBSCAN(min_samples=min_samples, min_cluster_size=SIZE)
    times, answers = best_times({"ours": lambda: ours.fit(points), **peers})
    for peer in peers:
        # Two of the peers work in float32.
        if not np.isclose(np.sum(answers[peer], dtype=float), tree_weight(ours), rtol=1e-3):
            raise AssertionError(f"{name}: the tree of {peer} has another weight")
    job = f"{name}, {rows:,} x {width}" + (f", min_samples {min_samples}" if min_samples != 10 else "")
    tree_goal, whole_goal = GOALS[max(least for least in GOALS if least <= rows)]
    goals = {"quitefastmst": tree_goal}
    if whole:
        goals[min(peers.keys() - goals.keys(), key=times.__getitem__)] = whole_goal
    ratios = {peer: times[peer] / times["ours"] for peer in goals}
    return Row(
        job,
        f"{duration(times['ours'])} ({'; '.join(f'{ratio:.2f}x' for ratio in ratios.values())})",
        "; ".join(f"{peer} {duration(times[peer])}" for peer in goals),
        "; ".join(f"{goal}x" for goal in goals.values()),
        all(ratios[peer] >= goal for peer, goal in goals.items()),
    )
