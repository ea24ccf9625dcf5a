import gzip
import os
import re
import subprocess
from pathlib import Path

import pandas as pd

from tests.support.real_data import real_file

RECIPE = Path(__file__).parents[2] / "docs/recipes/near-duplicate-news.md"
WRITE_SAMPLE, *STEPS = re.findall(r"```sh\n(.*?)```", RECIPE.read_text(), re.DOTALL)


def follow(steps, folder, url):
    """The labels at the fit's radius, and at the tighter one."""
    script = ["bash", "-euo", "pipefail", "-c", "".join(steps)]
    subprocess.run(
        script, cwd=folder, env={**os.environ, "ISOPLETH_URL": url}, check=True, capture_output=True
    )
    return (pd.read_csv(folder / name)["label"] for name in ("groups.csv", "copies.csv"))


def test_the_sample_is_grouped_as_the_page_says(live, tmp_path):
    groups, copies = follow([WRITE_SAMPLE, *STEPS], tmp_path, live.url)
    assert groups.tolist() == [0, 0, 0, 1, 1, -1]
    assert (copies >= 0).tolist() == [True, True, False, True, True, False]


def test_real_stories_that_were_sent_twice_share_a_group(live, tmp_path):
    (tmp_path / "news.csv").write_bytes(gzip.decompress(real_file("text/reuters.csv.gz").read_bytes()))
    groups, copies = follow(STEPS, tmp_path, live.url)
    texts = pd.read_csv(tmp_path / "news.csv")["text"]
    repeated = texts.duplicated(keep=False)
    assert (copies[repeated] >= 0).all()
    assert (copies[repeated].groupby(texts).nunique() == 1).all()
    assert 0 < repeated.sum() < (copies >= 0).sum() < (groups >= 0).sum() < len(texts) / 2
