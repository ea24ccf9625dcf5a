"""Deduplication of every public table, after sixty answers."""

from collections.abc import Iterator

from benchmarks.boards.answers import board
from benchmarks.harness import Row
from tests.support.service import running_service


def run() -> Iterator[Row]:
    with running_service() as api:
        yield from board(api, by_source=False, goal=0.80)
        yield from board(api, by_source=True, goal=0.87)
