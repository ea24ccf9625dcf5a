import gzip

import pandas as pd

from tests.docs.pages import ROOT, examples, run
from tests.support.real_data import real_file

WRITE_SAMPLE, *STEPS = examples((ROOT / "docs/recipes/near-duplicate-news.md").read_text())


def test_real_stories_that_were_sent_twice_share_a_group(live, tmp_path):
    (tmp_path / "news.csv").write_bytes(gzip.decompress(real_file("text/reuters.csv.gz").read_bytes()))
    run(STEPS, tmp_path, live.url)
    groups, copies = (pd.read_csv(tmp_path / name)["label"] for name in ("groups.csv", "copies.csv"))
    texts = pd.read_csv(tmp_path / "news.csv")["text"]
    repeated = texts.duplicated(keep=False)
    assert (copies[repeated] >= 0).all()
    assert (copies[repeated].groupby(texts).nunique() == 1).all()
    assert 0 < repeated.sum() < (copies >= 0).sum() < (groups >= 0).sum() < len(texts) / 2
