"""Linkage of every public table whose sources are free of duplicates, with `source_field`."""

from collections.abc import Iterator

from benchmarks.boards.entities import board
from benchmarks.harness import Row


def run() -> Iterator[Row]:
    return board(by_source=True, goal=0.82)
