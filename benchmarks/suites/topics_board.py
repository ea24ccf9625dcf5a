"""Topics of every public corpus by meaning. It needs the default sentence model."""

from collections.abc import Iterator

from benchmarks.boards.clusters import board
from benchmarks.harness import Row


def run() -> Iterator[Row]:
    return board("wide/text", [{"fields": ["text"], "metric": "semantic"}], goal=0.62)
