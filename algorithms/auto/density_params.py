"""The defaults of the density methods that depend on the data, such as min_samples, the layout and eps."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from isopleth.algorithms.auto.landscape import Landscape
from isopleth.algorithms.auto.priors import (
    CHANCE_DEVIATIONS,
    CLIQUE_FACTOR,
    DEFAULT_K,
    DEFAULT_MIN_SAMPLES,
    DIMENSION_RANKS,
    DIMENSION_SAMPLE,
    DUPLICATED_SHARE,
    GRID_CELLS,
    INSPECTED_RECORDS,
    ISLAND_GAP,
    ISLAND_QUANTILE,
    ISLAND_SHARE,
    KNEE_SAMPLE,
    MANY_DIMENSIONS,
    MAX_WEIGHT_CORRELATION,
    MIN_ISLAND,
    MIN_LAYOUT_WIDTH,
    MIN_POINTS_FOR_SHAPE,
    MIN_REPEATS_FOR_K,
    RECORDS_PER_GRID_SAMPLE,
    RECORDS_PER_K,
    TOO_FEW_FOR_A_GRID,
)
from isopleth.algorithms.auto.resolution import Resolution, has_places
from isopleth.algorithms.core.errors import InputError
from isopleth.algorithms.core.merge_tree import MergeTree
from isopleth.algorithms.core.points import Norm, Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.core.sampling import evenly, quantile
from isopleth.algorithms.distances.text_comparers import Overlap
from isopleth.algorithms.hierarchy.hierarchy import Hierarchy
from isopleth.algorithms.neighbors.dimension import local_dimension
from isopleth.algorithms.neighbors.results import Neighbours
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.reduction.diffusion import length_power

# The largest min_samples or k that a fit accepts.
MAX_NEIGHBOURS = 10_000
# A default lists at most this many neighbours in all, which take 400 MB.
MAX_LISTED_NEIGHBOURS = 2**25

# From a count to each point's nearest neighbours.
FindNeighbours = Callable[[int], Neighbours]


def neighbour_search(space: Space, max_distance: float, progress: Progress) -> FindNeighbours:
    """The last answer is kept, since choosing a default count takes a search that usually serves the fit."""

    @lru_cache(maxsize=1)
    def find(count: int) -> Neighbours:
        return space.nearest(min(count, space.records + 1), progress, max_distance)

    return find


def default_min_samples(find: FindNeighbours, records: int) -> int:
    island = _island_size(find(DEFAULT_MIN_SAMPLES), DEFAULT_MIN_SAMPLES)
    return island or min(max(math.isqrt(records), 2), DEFAULT_MIN_SAMPLES)


def default_landscape(
    space: Space, points: Points, is_layout: bool, progress: Progress
) -> tuple[Landscape, Neighbours]:
    """The tree of a default HDBSCAN fit, for the space of these points, and the neighbours behind it."""
    nearest = neighbour_search(space, math.inf, progress)
    found = nearest(count := default_min_samples(nearest, space.records))
    tree, dimension = space.density_tree(found, progress), local_dimension(found.sampled_distances)
    return Landscape(Hierarchy(tree), count, dimension, points, space.row_of_point, is_layout), found


def has_many_duplicates(tree: MergeTree) -> bool:
    """Whether many records have so many copies that they are infinitely dense."""
    if tree.records == len(tree.counts):
        return False
    return bool(tree.counts[tree.core_distances == 0].sum() >= DUPLICATED_SHARE * tree.records)


def more_min_samples(tree: MergeTree, cells: int = GRID_CELLS) -> int | None:
    """Points with min_samples copies all seem as dense. The copies of this many cells tell them apart."""
    if not has_many_duplicates(tree):
        return None
    distinct = len(tree.counts)
    more = min(
        tree.records // RECORDS_PER_GRID_SAMPLE, cells * tree.records // distinct, _most_neighbours(distinct)
    )
    return more if more > DEFAULT_MIN_SAMPLES else None


def copies_show_density(space: Space, points: Points, progress: Progress) -> bool:
    """They do on a grid, and in a map of counts."""
    resolution = Resolution.of(space.counts, points, space.row_of_point)
    return bool(len(resolution.steps)) or (
        resolution.has_places
        and space.size >= MIN_POINTS_FOR_SHAPE
        and vary_smoothly(space.counts, space, progress)
    )


def vary_smoothly(counts: np.ndarray, space: Space, progress: Progress) -> bool:
    """Whether points with large counts have such neighbours too. This is Moran's I."""
    sample = evenly(space.size, INSPECTED_RECORDS)
    neighbours = space.nearest(DEFAULT_MIN_SAMPLES, progress, queries=space.points_at(sample)).indices
    logs = np.log(counts[neighbours] / counts[0])
    logs -= logs[:, 0].mean()
    own, around = logs[:, 0], logs[:, 1:].mean(axis=1)
    return bool((own * around).sum() > MAX_WEIGHT_CORRELATION * (own * own).sum())


def _most_neighbours(points: int) -> int:
    return min(MAX_NEIGHBOURS, MAX_LISTED_NEIGHBOURS // points)


def needs_layout(space: Space, progress: Progress) -> bool:
    """Whether the points are vectors that vary in so many directions that density has little contrast."""
    parts = space.points_at(np.arange(1)).parts
    wide = sum(part.weight for part in parts if _is_wide_vector(part))
    if space.size < MIN_POINTS_FOR_SHAPE or 2 * wide < sum(part.weight for part in parts):
        return False
    sample = space.points_at(evenly(space.size, DIMENSION_SAMPLE))
    ranks = np.array(DIMENSION_RANKS)
    radii = space.nearest(DIMENSION_RANKS[-1] + 1, progress, queries=sample).distances[:, ranks]
    # In d dimensions the neighbours grow as the radius to the power d. Near duplicates are outvoted.
    growth = (ranks[1:] / ranks[:-1]) ** (length_power(sample) / MANY_DIMENSIONS)
    return bool((radii[:, 1:] < growth * radii[:, :-1]).mean(axis=0).max() > 0.5)


def _is_wide_vector(part: Part) -> bool:
    if part.comparer:
        return isinstance(part.comparer, Overlap) and part.comparer.cosine
    return part.coordinates.shape[1] >= MIN_LAYOUT_WIDTH and part.geometry.norm == Norm.SQUARES


def default_k(find: FindNeighbours, space: Space, points: Points) -> int:
    """k duplicates of a record have no other neighbour, so where numbers repeat, k grows with the repeats."""
    records = space.records
    if records >= MIN_REPEATS_FOR_K * space.size and space.size > TOO_FEW_FOR_A_GRID and has_places(points):
        return max(
            min(DEFAULT_K * records // space.size, records // RECORDS_PER_K, _most_neighbours(space.size)),
            DEFAULT_K,
        )
    return _island_size(find(DEFAULT_K + 1), DEFAULT_K) or max(min(DEFAULT_K, int(space.counts.sum())), 2)


def _island_size(neighbours: Neighbours, count: int) -> int | None:
    """If many records lie in islands of fewer than `count`, the size of the smaller ones."""
    members = neighbours.search.indices[neighbours.sampled_rows, :count]
    distances = neighbours.distances_of(members.ravel())[:, :count].reshape(*members.shape, -1)
    leaps = distances[..., MIN_ISLAND:] > ISLAND_GAP * distances[..., MIN_ISLAND - 1 : -1]
    leaping = leaps[leaps[:, 0].any(axis=1), 0]
    if 2 * len(leaping) <= len(members):
        leaping = _remote_islands(leaps, distances[:, 0])
        # In a short table, one whole island may be chance.
        if len(leaping) - count <= ISLAND_SHARE * len(members):
            return None
    return MIN_ISLAND + int(quantile(leaping.argmax(axis=1), ISLAND_QUANTILE))


def _remote_islands(leaps: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The leaps of the records that are surely in islands. `leaps` is by record, neighbour and place."""
    # One record's distances may leap by chance. In an island, those of every member leap at the same place.
    is_outside = np.arange(leaps.shape[1])[:, None] >= MIN_ISLAND + np.arange(leaps.shape[2])
    shared = (leaps | is_outside).all(axis=1)
    # Near duplicates leap too, but only as far as other records' neighbours are.
    usual = quantile(distances[~leaps[:, 0].any(axis=1), -1], 0.5)
    shared &= distances[:, MIN_ISLAND:] > ISLAND_GAP * usual
    return shared[shared.any(axis=1)]


def default_eps(space: Space, min_samples: int, max_distance: float, progress: Progress) -> float:
    """The knee: where a sample's sorted core distances sag farthest below the line between their ends."""
    sample = space.points_at(np.arange(0, space.size, space.size // KNEE_SAMPLE + 1))
    cores = space.nearest(min_samples, progress, max_distance, sample).core_distances
    curve = np.sort(cores[np.isfinite(cores) & (cores > 0)])
    if not len(curve):
        raise InputError(
            f"eps cannot be chosen from {space.counts.sum()} sample(s): none has min_samples neighbours at a "
            "distance above 0. Give eps.",
            field="params.eps",
        )
    sag, half = np.linspace(curve[0], curve[-1], len(curve)) - curve, len(curve) // 2
    return float(curve[half + sag[half:].argmax()])


def default_clique_density(intervals: int, records: int) -> float:
    """More than chance would put in a unit of two fields, and more than a pair of records."""
    chance = intervals**-2
    significant = chance + CHANCE_DEVIATIONS * (chance / records) ** 0.5
    return min(max(CLIQUE_FACTOR * chance, significant, 2 / records), 1.0)
