"""HDBSCAN on mixed rows, through HTTP, against the gower package and scikit-learn."""

from collections.abc import Iterator

import gower
import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Row
from benchmarks.suites.series import contest
from tests.support.real_data import DATA
from tests.support.service import running_service


def gower_matrix(trips: pa.Table) -> np.ndarray:
    frame = trips.to_pandas()
    for name in ("pickup", "dropoff"):
        frame[name] = (frame[name] - frame[name].min()).dt.total_seconds()
    is_text = [pa.types.is_string(kind) for kind in trips.schema.types]
    return gower.gower_matrix(frame.to_numpy(), cat_features=is_text).astype(np.float64)


def run() -> Iterator[Row]:
    with running_service() as api:
        # The peer has no missing values.
        blanks_missing = csv.ConvertOptions(strings_can_be_null=True)
        trips = csv.read_csv(DATA / "tables/taxis.csv.gz", convert_options=blanks_missing).drop_null()
        yield contest(
            api,
            f"{len(trips):,} taxi trips, gower",
            trips,
            "gower",
            lambda: gower_matrix(trips),
            50,
            distance="gower",
        )
