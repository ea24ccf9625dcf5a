"""Whole HDBSCAN fits, from an array to labels, on varied shapes of data."""

from collections.abc import Iterator

from benchmarks.harness import Row
from benchmarks.point_sets import cities, generated, news_embeddings
from benchmarks.whole_fits import compare
from tests.support.real_data import DATA

GROUPS, LONG_GROUPS = "groups with noise", "long, overlapping groups"


def run() -> Iterator[Row]:
    for rows, width in [(1000, 2), (5000, 5), (10_000, 2), (10_000, 10), (100_000, 3)]:
        yield compare(GROUPS, generated(GROUPS, rows, width))
    for shape, width in [
        ("skewed groups", 6),
        ("uniform", 4),
        ("grid", 2),
        ("90% duplicates", 3),
        ("sorted rows", 2),
    ]:
        yield compare(shape, generated(shape, 100_000, width))
    yield compare(LONG_GROUPS, generated(LONG_GROUPS, 105_600, 2))
    for min_samples in (2, 200):
        yield compare(GROUPS, generated(GROUPS, 50_000, 3), min_samples)
    if DATA.exists():
        yield compare("cities", cities())
        yield compare("news embeddings", news_embeddings().astype(float), whole=False)
