"""Long searches under several terms, where a quick kernel rules pairs out before the others are summed."""

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz import distance, process
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics.pairwise import haversine_distances

from isopleth.algorithms.distances.globe import EARTH_RADIUS
from isopleth.algorithms.neighbors.space import Space
from tests.support.distances import PROGRESS, learn, term

ROWS, K = 2500, 8
EDITS = {"levenshtein": distance.Levenshtein, "damerau": distance.OSA}


@pytest.mark.parametrize(
    ("metric", "normalize", "longest"),
    [("levenshtein", True, 14), ("damerau", False, 30), ("damerau", True, 50)],
)
def test_neighbours_and_forest_equal_brute_force(metric, normalize, longest):
    rng = np.random.default_rng(longest)
    names = ["".join(rng.choice(list("abcdefgh"), rng.integers(longest // 2, longest))) for _ in range(ROWS)]
    places, kinds = rng.random((ROWS, 2)), rng.integers(2, size=ROWS)
    records = pa.table({"x": places[:, 0], "y": places[:, 1], "kind": kinds.astype(str), "name": names})
    scale = 1 if normalize else longest
    terms = [
        term("euclidean", "x", "y", scale=8),
        term("exact", "kind", scale=20),
        term(metric, "name", normalize=normalize, scale=scale),
    ]
    scorer = EDITS[metric].normalized_distance if normalize else EDITS[metric].distance
    edits = process.cdist(names, names, scorer=scorer, dtype=float)
    plain = cdist(places, places) / 8 + (kinds[:, None] != kinds) / 20 + edits / scale
    assert_exact(learn(records, terms)[1], plain)


def test_places_on_the_globe_with_misspelt_names_and_automatic_scales():
    rng = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeiou"]
    stems = ["".join(rng.choice(syllables, rng.integers(3, 8))) for _ in range(ROWS // 2)]
    names = [stem.replace(rng.choice(list(stem)), "é", 1) for stem in rng.choice(stems, ROWS)]
    places = rng.uniform(48, 54, (5, 2))[rng.integers(5, size=ROWS)] + rng.normal(0, 0.05, (ROWS, 2))
    kinds = rng.integers(3, size=ROWS)
    records = {"lat": places[:, 0], "lon": places[:, 1], "kind": kinds.astype(str), "name": names}
    terms = [
        term("haversine", "lat", "lon"),
        term("exact", "kind"),
        term("levenshtein", "name", normalize=True),
    ]
    learned, points = learn(records, terms)
    plain = [
        haversine_distances(np.radians(places)) * EARTH_RADIUS,
        kinds[:, None] != kinds,
        process.cdist(names, names, scorer=distance.Levenshtein.normalized_distance, dtype=float),
    ]
    assert_exact(points, sum(each / own["scale"] for each, own in zip(plain, learned.terms, strict=True)))


def assert_exact(points, plain):
    """The neighbours and the spanning tree are those of the full matrix."""
    space = Space(points, PROGRESS)
    plain = plain[np.ix_(space.row_of_point, space.row_of_point)]
    nearest, found = np.sort(plain)[:, :K], space.nearest(K, PROGRESS)
    np.testing.assert_allclose(found.distances, nearest, atol=1e-12)
    reach = np.maximum(plain, np.maximum.outer(nearest[:, -1], nearest[:, -1]))
    heights = linkage(squareform(reach, checks=False), "single")[:, 2]
    np.testing.assert_allclose(np.sort(space.spanning_forest(found, PROGRESS).weights), heights, atol=1e-12)
