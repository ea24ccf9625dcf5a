"""From a generated table to the candidates that one method makes of it, and how good each is."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

from isopleth.algorithms.auto.bandwidth import best_bandwidth
from isopleth.algorithms.auto.cluster_count import kmeans_count, kmedoids_count, mixture_count, spectral_count
from isopleth.algorithms.auto.linkage_cut import best_linkage_cut
from isopleth.algorithms.auto.separation import agreement
from isopleth.algorithms.auto.trial import Candidate, Trial
from isopleth.algorithms.centres.spectral import spectral_embedding
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Norm
from isopleth.algorithms.core.progress import SERIAL
from isopleth.algorithms.distances.euclidean import as_points, coordinates_of
from isopleth.algorithms.linkage import trees
from isopleth.algorithms.neighbors.space import Space
from training.cuts.generators import clouds
from training.cuts.generators.draws import (
    Random,
    between,
    count_between,
    directions,
    group_sizes,
    rotation,
    scene_of,
)
from training.cuts.generators.tables import Table, generate

# How often each method is drawn.
ON_COORDINATES = {"kmeans": 4, "mixture": 4, "mean_shift": 3, "ward": 2}
METHODS = ON_COORDINATES | {"kmedoids": 1, "spectral": 2, "single": 1, "average": 1, "divisive": 1}
# Most tables are thinned to a size in this range, as small ones are both harder and cheaper.
THINNED_SHARE, THINNED_SIZES = 0.75, (100, 1500)
MAX_RECORDS = 12_000
WEIGHTED_SHARE = 0.06
# How often a table is one cloud, beyond those of the cut's generators, and how often a mixture's overlap.
CLOUD_SHARE, OVERLAPPING_SHARE = 0.1, 0.2
# Two tables in five have groups that touch, and this share of those are a lattice.
LATTICE_SHARE = 0.2


class Taught(Trial):
    """Scores the candidates by the truth, and keeps the last ones that it was shown."""

    def __init__(self, space: Space, truth: np.ndarray) -> None:
        super().__init__(space.points, np.arange(space.size), space.counts, SERIAL)
        self._truth = truth[space.row_of_point[self.indices]] - 1
        self.shown: Sequence[Candidate] = []

    def matches(self, candidates: Sequence[Candidate]) -> np.ndarray:
        return np.array([agreement(each.labels, self._truth, self.weights) for each in candidates])

    def scores(self, candidates: Sequence[Candidate]) -> np.ndarray:
        self.shown = candidates
        return self.matches(candidates)[:, 0]


def overlapping(rng: Random) -> Table:
    """Gaussians that may have no valley between them. Only a mixture can tell them apart."""
    count, width = count_between(rng, 2, 4), int(rng.choice([1, 2, 2, 3, 5]))
    centres = np.cumsum(directions(rng, count, width) * between(rng, 2, 4), axis=0)
    sizes, stretch = group_sizes(rng, count, count_between(rng, 200, 3000), 30), rng.choice([0, 0.3, 0.7])
    shapes = [rng.lognormal(0, stretch, (width, 1)) * rotation(rng, width) for _ in sizes]
    groups = zip(sizes, shapes, centres, strict=True)
    scene = scene_of([rng.normal(size=(size, width)) @ shape + centre for size, shape, centre in groups])
    return Table("overlapping", as_points(scene.points), scene.truth)


def touching(rng: Random) -> Table:
    """Round groups that show along the line between them, but in many dimensions hardly by their density."""
    if rng.random() < LATTICE_SHARE:
        scene = clouds.lattice(rng)
        return Table("lattice", as_points(scene.points), scene.truth)
    count, width = count_between(rng, 1, rng.choice([4, 12])), count_between(rng, 2, 64)
    spanned, profile = rng.integers(2, width + 1), rng.choice(clouds.PROFILES)
    centres = np.pad(rng.normal(size=(count, spanned)), [(0, 0), (0, width - spanned)])
    if count > 1:
        centres *= between(rng, 3.2, 7) / pdist(centres).min()
    sizes = group_sizes(rng, count, max(count_between(rng, 60, 4000), 15 * count))
    spreads = rng.lognormal(0, rng.choice([0, 0, 0.15, 0.3]), (count, 1)) * rng.lognormal(
        0, rng.choice([0, 0, 0.3]), width
    )
    groups = zip(sizes, spreads, centres, strict=True)
    scene = scene_of(
        [clouds.cloud(rng, profile, size, width) * spread + centre for size, spread, centre in groups]
    )
    return Table("touching", as_points(scene.points), scene.truth)


def _table(rng: Random, method: str) -> Table:
    if (draw := rng.random()) < CLOUD_SHARE:
        points, truth = clouds.one_cloud(rng)
        # Amounts and counts are often skewed far more than the cut's clouds are.
        points = np.exp(points / points.std(axis=0) * rng.uniform(0.3, 1)) if rng.random() < 0.3 else points
        return Table("one_cloud", as_points(points), truth)
    if method == "mixture" and draw > 1 - OVERLAPPING_SHARE:
        return overlapping(rng)
    table = generate(int(rng.integers(1_000_000)))
    part = table.points.parts[0]
    if method not in ON_COORDINATES:
        return table
    if part.comparer or part.geometry.norm != Norm.SQUARES or (method, table.kind) == ("mixture", "topics"):
        return _table(rng, method)
    return table._replace(points=as_points(part.coordinates))


def example(seed: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The features and the quality of each candidate."""
    rng, shares = np.random.default_rng([seed, 4]), np.array(list(METHODS.values()))
    method = list(METHODS)[rng.choice(len(METHODS), p=shares / shares.sum())]
    _, points, truth = _table(rng, method) if seed % 5 > 1 else touching(rng)
    size = count_between(rng, *THINNED_SIZES) if rng.random() < THINNED_SHARE else MAX_RECORDS
    size = max(size, 15 * truth.max())
    rows = rng.permutation(len(truth))[: min(size, 2500) if method in ("average", "divisive") else size]
    weights = np.ceil(rng.lognormal(2, rng.uniform(0, 1.5), len(rows))).astype(np.int64)
    space = Space(points.take(rows), SERIAL, weights if rng.random() < WEIGHTED_SHARE else None)
    trial = Taught(space, truth[rows])
    if space.size > 1:
        _run(method, trial, space, rng)
    return (trial.table(trial.shown).astype(np.float32), trial.scores(trial.shown)) if trial.shown else None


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
