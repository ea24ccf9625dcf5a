"""Topics of every public corpus, with no settings and so by their words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from evoc import EVoC
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.boards.clusters import Peer, board
from benchmarks.harness import Row

LSA_COMPONENTS = 128


def _evoc_on_lsa(records: pd.DataFrame) -> np.ndarray:
    weights = TfidfVectorizer(stop_words="english").fit_transform(records["text"])
    components = TruncatedSVD(LSA_COMPONENTS, random_state=0).fit_transform(weights)
    return EVoC(random_state=0).fit_predict(normalize(components).astype(np.float32))


def run() -> Iterator[Row]:
    return board("wide/text", None, Peer("EVoC", _evoc_on_lsa), goal=0.30)
