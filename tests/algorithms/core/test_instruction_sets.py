import os
import subprocess
import sys
from pathlib import Path

import pytest

from isopleth.algorithms.core.instruction_sets import SUPPORTED

FITS = """
import hashlib
import numpy as np, pandas as pd
import isopleth
from isopleth.algorithms.neighbors import approximate
from isopleth.algorithms.neighbors.simd import nearest

approximate.POINTS_PER_NEIGHBOUR = 10
rng = np.random.default_rng(0)
numbers = rng.integers(8, size=(1500, 1)) * 3 + rng.normal(size=(1500, 40)).round(1)
words = ["".join(rng.choice(list("abcde"), rng.integers(3, 40))) for _ in range(1500)]
table = pd.DataFrame({"lat": numbers[:, 0], "lon": numbers[:, 1], "name": words, "series": list(numbers)})
place = {"fields": ["lat", "lon"], "metric": "haversine"}
print(nearest.__file__.split("/")[-2])
for estimator, data in [
    (isopleth.HDBSCAN(), numbers[:, :2]),
    (isopleth.HDBSCAN(distance="cosine"), numbers),
    (isopleth.HDBSCAN(distance="cosine", neighbors="approximate", graph_layout=True), numbers),
    (isopleth.LevelSetTree(distance="manhattan"), numbers[:, :5]),
    (isopleth.HDBSCAN(distance=[place, {"fields": ["name"], "metric": "levenshtein"}]), table),
    (isopleth.HDBSCAN(distance=[{"fields": ["name"], "metric": "tfidf_cosine", "tokens": "chars:3"}]), table),
    (isopleth.HDBSCAN(distance=[{"fields": ["series"], "metric": "dtw", "window": 3}]), table[:300]),
    (isopleth.Agglomerative(n_clusters=5), numbers[:, :3]),
]:
    labels = estimator.fit_predict(data)
    print(hashlib.sha1(labels.tobytes() + estimator.model_.hierarchy.tree.heights.tobytes()).hexdigest())
"""


def fitted_with(instruction_set):
    environment = os.environ | {"ISOPLETH_SIMD": instruction_set}
    return subprocess.check_output([sys.executable, "-c", FITS], env=environment, text=True).split()


@pytest.mark.skipif(len(SUPPORTED) < 2, reason="this processor runs only the plain build")
def test_every_build_gives_the_same_bits():
    results = [fitted_with(instruction_set) for instruction_set in SUPPORTED]
    assert [build for build, *_ in results] == SUPPORTED
    assert len({tuple(digests) for _, *digests in results}) == 1


@pytest.mark.parametrize("instruction_set", SUPPORTED[1:])
def test_the_narrower_builds_equal_brute_force(instruction_set):
    searches = Path(__file__).parents[1] / "neighbors" / "test_space.py"
    command = [sys.executable, "-m", "pytest", "-qx", "-n0", searches]
    ran = subprocess.run(
        command, env=os.environ | {"ISOPLETH_SIMD": instruction_set}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout[-3000:]
