"""Clusters of every public set of points, with no settings."""

from collections.abc import Iterator

from benchmarks.boards.clusters import board
from benchmarks.harness import Row


def run() -> Iterator[Row]:
    return board("shapes", "euclidean", goal=0.82)
