"""The suite `embeddings` on a million vectors."""

from collections.abc import Iterator

from benchmarks.harness import Row
from benchmarks.point_sets import topic_vectors
from benchmarks.suites.embeddings import WIDTH, compared


def run() -> Iterator[Row]:
    yield compared("100 generated topics", *topic_vectors(1_000_000, WIDTH))
