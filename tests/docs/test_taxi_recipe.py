import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from tests.support.real_data import real_file

RECIPE = (Path(__file__).parents[2] / "docs/recipes/taxis.md").read_text()
_, *STEPS = re.findall(r"```python\n(.*?)```", RECIPE, re.DOTALL)
BY_LENGTH = ["short hop", "across town", "long ride", "airport run"]


def test_real_trips_fall_into_segments_that_deserve_their_names_and_keep_them(live, tmp_path):
    (tmp_path / "taxis.csv").write_bytes(gzip.decompress(real_file("tables/taxis.csv.gz").read_bytes()))
    options = {"cwd": tmp_path, "env": {**os.environ, "ISOPLETH_URL": live.url}, "text": True}
    printed = subprocess.check_output([sys.executable, "-c", "".join(STEPS)], **options)
    assert printed.split() == "".join(re.findall(r"```text\n(.*?)```", RECIPE, re.DOTALL)).split()

    # The fit never saw the zones.
    zones = pd.read_csv(tmp_path / "taxis.csv")[["pickup_zone", "dropoff_zone"]]
    at_airport = zones.apply(lambda column: column.str.contains("Airport", na=False)).any(axis=1)
    halves = [pd.read_csv(tmp_path / name, index_col=0) for name in ("early.csv", "late.csv")]
    for trips in halves:
        segments = trips.assign(cash=trips["payment"] == "cash", airport=at_airport).groupby("segment")
        assert segments.size().sum() == len(trips)
        assert segments.size().between(0.03 * len(trips), 0.5 * len(trips)).tolist() == [True] * 5
        assert segments["cash"].mean()["cash ride"] > 0.95
        assert (
            segments["airport"].mean()["airport run"] > 0.6 > 0.02 > segments["airport"].mean()["short hop"]
        )
        low, high = (segments["distance"].quantile(share)[BY_LENGTH].to_numpy() for share in (0.1, 0.9))
        assert (high[:-1] < low[1:]).all()
    shares = at_airport.groupby(halves[0]["segment"]).mean()
    for name, digits in (("airport run", 0), ("long ride", 0), ("short hop", 1)):
        assert f"{shares[name]:.{digits}%} of the {name}s" in RECIPE
    before, after = (trips.groupby("segment")["fare"].median() for trips in halves)
    assert (after / before).between(0.9, 1.1).all()
