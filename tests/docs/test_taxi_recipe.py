import gzip

import pandas as pd

from tests.docs.pages import ROOT, agrees, examples, run
from tests.support.real_data import real_file

RECIPE = (ROOT / "docs/recipes/taxis.md").read_text()
_, *STEPS = examples(RECIPE)
BY_LENGTH = ["short hop", "across town", "long ride", "airport run"]


def test_real_trips_fall_into_segments_that_deserve_their_names_and_keep_them(live, tmp_path):
    (tmp_path / "taxis.csv").write_bytes(gzip.decompress(real_file("tables/taxis.csv.gz").read_bytes()))
    printed = run(STEPS, tmp_path, live.url)
    # The page's figures are of generated trips, but serving and switching go the same way with real ones.
    assert all(agrees(step.shown, output) for step, output in zip(STEPS[-3:], printed[-3:], strict=True))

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
