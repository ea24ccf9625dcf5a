"""Topics of every public corpus, with no settings and so by their words."""

from collections.abc import Iterator

from benchmarks.boards.clusters import board
from benchmarks.harness import Row


def run() -> Iterator[Row]:
    return board("wide/text", None, goal=0.30)
