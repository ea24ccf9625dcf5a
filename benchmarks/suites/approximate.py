"""HDBSCAN with approximate neighbours against the same fit with exact ones, in process."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyarrow import csv
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, best_times, ratio_row
from benchmarks.point_sets import topic_vectors
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.methods import hdbscan
from isopleth.algorithms.tables.columns import vector_column
from tests.support.fitting import request_of
from tests.support.real_data import DATA

PARAMS = {"min_samples": 10, "min_cluster_size": 25}


def compared(job: str, records: pa.Table, metric: str, goal: float) -> Row:
    request = partial(
        request_of, params=PARAMS, distance=[{"fields": records.column_names, "metric": metric}]
    )
    times, models = best_times(
        {
            kind: partial(hdbscan.fit, records, request(neighbors=kind), Progress())
            for kind in ("approximate", "exact")
        }
    )
    agreement = adjusted_rand_score(*(model.labelling().labels for model in models.values()))
    job += f" (recall {models['approximate'].diagnostics.plan.recall:.3f}, ARI with exact {agreement:.3f})"
    return ratio_row(job, times["approximate"], "exact", times["exact"], goal)


def run() -> Iterator[Row]:
    vectors = pa.table({"x": vector_column(topic_vectors(100_000, 128)[0])})
    yield compared("HDBSCAN, 100,000 x 128, cosine", vectors, "cosine", 3)
    names = csv.read_csv(DATA / "geo/cities.csv.gz")["name"]
    yield compared(f"HDBSCAN, {len(names):,} names, levenshtein", pa.table({"name": names}), "levenshtein", 2)
