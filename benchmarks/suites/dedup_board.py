"""Deduplication of every public table, with no settings."""

from collections.abc import Iterator

from benchmarks.boards.entities import board
from benchmarks.harness import Row


def run() -> Iterator[Row]:
    return board(by_source=False, goal=0.68)
