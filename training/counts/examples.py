"""From a generated table to the candidates that one method makes of it, and how good each is."""

from collections.abc import Callable, Sequence

import numpy as np

from isopleth.algorithms.auto.bandwidth import best_bandwidth
from isopleth.algorithms.auto.cluster_count import kmeans_count, kmedoids_count, mixture_count, spectral_count
from isopleth.algorithms.auto.linkage_cut import best_linkage_cut
from isopleth.algorithms.auto.separation import agreement
from isopleth.algorithms.auto.trial import Candidate, Trial
from isopleth.algorithms.centres.spectral import spectral_embedding
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Norm, Points
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.neighbors.space import Space
from training.counts import scenes
from training.cuts.generators import clouds, topics
from training.cuts.generators.draws import (
    Random,
    Scene,
    count_between,
)
from training.cuts.generators.tables import generate, tfidf

# How often each method is drawn.
ON_COORDINATES = {"kmeans": 4, "mixture": 4, "mean_shift": 3, "ward": 2}
METHODS = ON_COORDINATES | {"kmedoids": 1, "spectral": 2, "single": 1, "average": 1, "divisive": 1}
ON_TEXTS = "kmedoids", "kmedoids", "spectral", "average"
# Most tables are thinned to a size in this range, as small ones are both harder and cheaper.
THINNED_SHARE, THINNED_SIZES = 0.75, (100, 1500)
MAX_RECORDS = 12_000
WEIGHTED_SHARE = 0.06
# How often a table is one cloud, beyond those of the cut's generators, and how often a mixture's overlap.
CLOUD_SHARE, OVERLAPPING_SHARE = 0.1, 0.2
# A partition's quality is its adjusted Rand index, of which this share depends on its matching every cluster.
MATCH_SHARE = 0.3


class Taught(Trial):
    """Steers the search by the truth, and keeps the last candidates that it was shown."""

    def __init__(self, space: Space, truth: np.ndarray) -> None:
        super().__init__(space.points, np.arange(space.size), space.counts, SERIAL)
        self._truth = truth[space.row_of_point[self.indices]] - 1
        self.shown: Sequence[Candidate] = []

    def matches(self, candidates: Sequence[Candidate]) -> np.ndarray:
        return np.array([agreement(each.labels, self._truth, self.weights) for each in candidates])

    def scores(self, candidates: Sequence[Candidate]) -> np.ndarray:
        self.shown = candidates
        return self.matches(candidates)[:, 0]


def _table(rng: Random, method: str) -> tuple[Points, np.ndarray]:
    if (draw := rng.random()) < CLOUD_SHARE:
        points, truth = clouds.one_cloud(rng)
        # Amounts and counts are often skewed far more than the cut's clouds are.
        points = np.exp(points / points.std(axis=0) * rng.uniform(0.3, 1)) if rng.random() < 0.3 else points
        return as_points(points), truth
    if method == "mixture" and draw > 1 - OVERLAPPING_SHARE:
        return _as_table(scenes.overlapping(rng))
    kind, table, truth = generate(int(rng.integers(1_000_000)))
    if method not in ON_COORDINATES:
        return table, truth
    part = table.parts[0]
    if part.comparer or part.geometry.norm != Norm.SQUARES or (method, kind) == ("mixture", "topics"):
        return _table(rng, method)
    return as_points(part.coordinates), truth


def _as_table(scene: Scene) -> tuple[Points, np.ndarray]:
    return as_points(scene.points), scene.truth


def example(seed: int, rare: Callable[[Random], Scene] | None = None) -> tuple[np.ndarray, np.ndarray] | None:
    """The features and the quality of each candidate, for a table of any usual kind or of the `rare` one."""
    rng, shares = np.random.default_rng([seed, 5 if rare else 4]), np.array(list(METHODS.values()))
    method = list(METHODS)[rng.choice(len(METHODS), p=shares / shares.sum())]
    if rare is topics.texts:
        method, (words, truth) = rng.choice(ON_TEXTS), topics.texts(rng)
        is_kept = truth <= count_between(rng, 2, 20)
        points, truth, size = tfidf(words[is_kept]), truth[is_kept], count_between(rng, *THINNED_SIZES)
    elif rare:
        method = "mixture" if rare is scenes.overlapping else method
        # Only single linkage follows a tail record by record.
        method = "single" if rare is scenes.trailing and seed % 2 else method
        (points, truth), size = _as_table(rare(rng)), MAX_RECORDS
    else:
        # Two tables in five have groups that touch.
        points, truth = _table(rng, method) if seed % 5 > 1 else _as_table(scenes.touching(rng))
        size = count_between(rng, *THINNED_SIZES) if rng.random() < THINNED_SHARE else MAX_RECORDS
    size = max(size, 15 * truth.max())
    rows = rng.permutation(len(truth))[: min(size, 2500) if method in ("average", "divisive") else size]
    weights = np.ceil(rng.lognormal(2, rng.uniform(0, 1.5), len(rows))).astype(np.int64)
    space = Space(points.take(rows), SERIAL, weights if rng.random() < WEIGHTED_SHARE else None)
    trial = Taught(space, truth[rows])
    if space.size > 1:
        _run(method, trial, space, rng)
    if not trial.shown:
        return None
    index, *matches = trial.matches(trial.shown).T
    quality = index.clip(0) * (1 - MATCH_SHARE + MATCH_SHARE * np.mean(matches, axis=0))
    return trial.table(trial.shown).astype(np.float32), quality


def _run(method: str, trial: Trial, space: Space, rng: Random) -> None:
    match method:
        case "kmeans":
            kmeans_count(trial, 100, "score", 3, 0, SERIAL)
        case "kmedoids":
            kmedoids_count(trial, 100, 0, SERIAL)
        case "mixture":
            covariance = "full" if rng.random() < 0.8 else rng.choice(["tied", "diag", "spherical"])
            mixture_count(trial, 100, "score", covariance, 3, 0, SERIAL)
        case "spectral":
            spectral_count(trial, spectral_embedding(space, 10, 0, min(20, space.size), SERIAL), 0, SERIAL)
        case "mean_shift":
            best_bandwidth(trial, coordinates_of(space.points), rng.random() < 0.2, 100, SERIAL)
        case _:
            if method == "average":
                merges = trees.nearest_neighbour_chain(space, rng.random() < 0.7, SERIAL)
            else:
                merges = getattr(trees, method)(space, SERIAL)
            best_linkage_cut(trial, MergeTree.from_edges(merges, space.counts, np.zeros(space.size)))
