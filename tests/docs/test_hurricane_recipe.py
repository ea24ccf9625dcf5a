import gzip

import pandas as pd

from tests.docs.pages import ROOT, examples, run
from tests.support.real_data import real_file

GENERATE, *STEPS = examples((ROOT / "docs/recipes/hurricanes.md").read_text())


def follow(steps, folder, url):
    """Each storm's route, and its label under the cut by mass."""
    run(steps, folder, url)
    return (pd.read_csv(folder / name, index_col="id")["label"] for name in ("routes.csv", "crowded.csv"))


def test_the_generated_storms_fall_into_their_three_routes(live, tmp_path):
    routes, _ = follow([GENERATE, *STEPS], tmp_path, live.url)
    assert sorted(routes.iloc[:3]) == [0, 1, 2]
    assert routes.tolist() == routes.iloc[:3].tolist() * 30


def test_real_routes_are_far_narrower_than_the_basin(live, tmp_path):
    fixes = gzip.decompress(real_file("tracks/hurdat2_atlantic.csv.gz").read_bytes())
    (tmp_path / "tracks.csv").write_bytes(fixes)
    routes, crowded = follow(STEPS, tmp_path, live.url)
    longitudes = pd.read_csv(tmp_path / "tracks.csv").groupby("storm")["lon"].mean()
    assert len(routes) == len(longitudes)
    assert routes.max() >= 2
    assert longitudes.groupby(routes).std().drop(-1).max() < longitudes.std() / 2
    assert 0.29 < (crowded >= 0).mean() < 0.31
