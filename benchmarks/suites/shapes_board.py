"""Clusters of every public set of points, with no settings."""

from collections.abc import Iterator

from fast_plscan import PLSCAN

from benchmarks.boards.clusters import Peer, board
from benchmarks.harness import Row


def run() -> Iterator[Row]:
    peer = Peer("PLSCAN", lambda records: PLSCAN().fit_predict(records.to_numpy(float)))
    return board("shapes", "euclidean", peer, goal=0.82)
