import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part, Points
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.pairs import matrix, paired
from isopleth.algorithms.neighbors.space import Space

PROGRESS = Progress(threads=2)


def part(coordinates, *geometry, factor=1.0, missing=0.0, rng=None):
    present = rng.random(len(coordinates)) >= missing if missing else np.ones(len(coordinates), bool)
    coordinates = np.where(present[:, None], coordinates, np.nan)
    return Part(1.0, factor, present, coordinates, Geometry(*geometry))


def blobs(rng, rows, width):
    return rng.normal(size=(6, width))[rng.integers(6, size=rows)] * 8 + rng.normal(size=(rows, width))


def on_sphere(rng, rows):
    places = blobs(rng, rows, 3)
    return places / np.linalg.norm(places, axis=1, keepdims=True)


def codes(rng, rows, width, values):
    return rng.integers(values, size=(rows, width)).astype(float)


SHAPES = {
    "plane": lambda rng, n: [part(blobs(rng, n, 2))],
    "line": lambda rng, n: [part(np.exp(rng.normal(size=(n, 1)) * 20))],
    "far from the origin": lambda rng, n: [part(blobs(rng, n, 3) + 1e9, factor=0.3)],
    "grid with copies": lambda rng, n: [part(codes(rng, n, 2, 20))],
    "fine grid": lambda rng, n: [part(codes(rng, n, 2, math.isqrt(n) + 1))],
    "ten": lambda rng, n: [part(blobs(rng, n, 10))],
    "wide": lambda rng, n: [part(blobs(rng, n, 45))],
    "wide binary": lambda rng, n: [part(codes(rng, n, 32, 2))],
    "wide and flat": lambda rng, n: [part(blobs(rng, n, 2) @ rng.normal(size=(2, 40)) + 1e6)],
    "manhattan": lambda rng, n: [part(blobs(rng, n, 3), Norm.SUM, Curve.IDENTITY)],
    "chebyshev": lambda rng, n: [part(codes(rng, n, 3, 12), Norm.LARGEST, Curve.IDENTITY)],
    "minkowski": lambda rng, n: [part(blobs(rng, n, 3), Norm.POWERS, Curve.ROOT, 3.5)],
    "minkowski cubes": lambda rng, n: [part(blobs(rng, n, 3), Norm.POWERS, Curve.ROOT, 3.0)],
    "minkowski of many": lambda rng, n: [part(blobs(rng, n, 40), Norm.POWERS, Curve.ROOT, 1.1)],
    "minkowski with gaps": lambda rng, n: [
        part(codes(rng, n, 3, 9), Norm.POWERS, Curve.ROOT, 60.0, missing=0.1, rng=rng),
        part(blobs(rng, n, 1), factor=0.1),
    ],
    "minkowski below 2": lambda rng, n: [part(blobs(rng, n, 6), Norm.POWERS, Curve.ROOT, 1.3)],
    "cyclic": lambda rng, n: [part(rng.random((n, 2)) * 24, Norm.CYCLIC, Curve.IDENTITY, 24.0)],
    "arc": lambda rng, n: [part(on_sphere(rng, n), Norm.SQUARES, Curve.ARC, 0.0, 6371.0)],
    "gaussian": lambda rng, n: [part(blobs(rng, n, 2), Norm.SQUARES, Curve.GAUSSIAN)],
    "categories": lambda rng, n: [part(codes(rng, n, 4, 5), Norm.MISMATCHES, Curve.IDENTITY, 0.0, 0.25)],
    "composite with gaps": lambda rng, n: [
        part(on_sphere(rng, n), Norm.SQUARES, Curve.ARC, factor=3.0, missing=0.1, rng=rng),
        part(blobs(rng, n, 30), factor=0.05, missing=0.1, rng=rng),
        part(codes(rng, n, 1, 3), Norm.MISMATCHES, Curve.IDENTITY, missing=0.1, rng=rng),
        part(blobs(rng, n, 2), Norm.SQUARES, Curve.GAUSSIAN, factor=0.5, missing=0.1, rng=rng),
    ],
    "place, category and hour with gaps": lambda rng, n: [
        part(blobs(rng, n, 2), factor=0.3, missing=0.1, rng=rng),
        part(codes(rng, n, 2, 3), Norm.MISMATCHES, Curve.IDENTITY, missing=0.1, rng=rng),
        part(rng.random((n, 1)) * 24, Norm.CYCLIC, Curve.IDENTITY, 24.0, factor=0.1, missing=0.1, rng=rng),
    ],
}


def plain_part_distances(a, b):
    norm, curve, parameter, stretch = vars(a.geometry).values()
    gaps = np.abs(a.coordinates[:, None] - b.coordinates[None])
    total = {
        Norm.SQUARES: lambda: (gaps**2).sum(-1),
        Norm.SUM: lambda: gaps.sum(-1),
        Norm.LARGEST: lambda: gaps.max(-1),
        Norm.POWERS: lambda: (gaps**parameter).sum(-1),
        Norm.MISMATCHES: lambda: (gaps > 0).sum(-1),
        Norm.CYCLIC: lambda: np.minimum(gaps, parameter - gaps).sum(-1),
    }[norm]()
    return (
        stretch
        * {
            Curve.IDENTITY: lambda: total,
            Curve.ROOT: lambda: total ** (1 / (parameter if norm == Norm.POWERS else 2)),
            Curve.ARC: lambda: 2 * np.arcsin(np.sqrt(total) / 2),
            Curve.GAUSSIAN: lambda: -np.expm1(-total),
        }[curve]()
    )


def plain_distances(queries, references):
    total = known = 0
    for a, b in zip(queries.parts, references.parts, strict=True):
        shared = a.present[:, None] & b.present[None]
        total = total + np.where(shared, a.factor * plain_part_distances(a, b), 0)
        known = known + shared * a.weight
    return np.where(known > 0, total * len(queries.parts) / np.maximum(known, 1e-300), np.inf)


def sample(shape, rows, seed=0):
    return Points(tuple(SHAPES[shape](np.random.default_rng(seed), rows)))


@pytest.mark.parametrize("shape", SHAPES)
def test_distances_equal_the_plain_formula_and_are_symmetric(shape):
    points = sample(shape, 70)
    distances = matrix(points, points, PROGRESS)
    np.testing.assert_allclose(distances, plain_distances(points, points), rtol=1e-9)
    assert (distances == distances.T).all()
    a, b = np.random.default_rng(1).integers(70, size=(2, 500))
    cutoff = np.sort(distances[a, b])[250]
    expected = np.where(distances[a, b] <= cutoff, distances[a, b], np.inf)
    assert (paired(points.take(a), points.take(b), cutoff) == expected).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("rows", "k", "share"), [(1, 1, 1), (17, 20, 1), (700, 1, 1), (700, 5, 0.02), (900, 40, 1)]
)
def test_neighbours_and_forest_equal_brute_force(shape, rows, k, share):
    space = Space(sample(shape, rows, seed=rows + k), PROGRESS)
    distances = matrix(space.points, space.points, PROGRESS)
    limit = math.inf if share == 1 else np.quantile(distances, share, method="lower")
    distances[distances > limit] = np.inf
    neighbours = space.nearest(k, PROGRESS, limit)

    nearest = np.sort(np.c_[distances, np.full((space.size, k), np.inf)], axis=1)[:, :k]
    assert (neighbours.distances == nearest).all()
    listed = np.take_along_axis(distances, neighbours.indices, axis=1)
    assert (np.where(neighbours.indices < 0, np.inf, listed) == nearest).all()
    copies = np.c_[np.repeat(distances, space.counts, axis=1), np.full((space.size, k), np.inf)]
    cores = np.sort(copies, axis=1)[:, k - 1]
    assert (neighbours.core_distances == cores).all()

    forest = space.spanning_forest(neighbours, PROGRESS, limit)
    reach = np.maximum(distances, np.maximum.outer(cores, cores))
    assert (forest.weights == reach[forest.a, forest.b]).all()
    weights, ranks = np.unique(reach, return_inverse=True)
    best = minimum_spanning_tree(np.where(np.isfinite(reach), ranks.reshape(reach.shape) + 1, 0))
    assert (np.sort(forest.weights) == np.sort(weights[best.data.astype(int) - 1])).all()
    joined = np.zeros(reach.shape, bool)
    joined[forest.a, forest.b] = True
    assert connected_components(joined)[0] == space.size - len(forest.a)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [7, 20, 67])
def test_new_queries_equal_brute_force(shape, k):
    points = sample(shape, 600)
    space, queries = Space(points.take(np.arange(500)), PROGRESS), points.take(np.arange(480, 600))
    distances = matrix(queries, space.points, PROGRESS)
    nearest = space.nearest(k, PROGRESS, queries=queries)
    assert (nearest.distances == np.sort(distances)[:, :k]).all()
    by_index = np.where(nearest.distances < np.inf, distances.argsort(kind="stable")[:, :k], -1)
    assert (nearest.indices == by_index).all()
    radii = np.sort(distances)[:, 9].clip(max=1e300)
    found = space.within(radii, PROGRESS, queries)
    assert sorted(zip(found.a, found.b, strict=True)) == list(
        map(tuple, np.argwhere(distances <= radii[:, None]))
    )
    assert (found.weights == distances[found.a, found.b]).all()
    assert (space.find(queries)[:20] == space.point_of_row[480:]).all()


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ("plane", 80_000),
        ("fine grid", 80_000),
        ("chebyshev", 5000),
        ("wide binary", 5000),
        ("composite with gaps", 5000),
    ],
)
def test_row_order_and_threads_change_nothing(shape, count):
    points = sample(shape, count)
    shuffle = np.random.default_rng(2).permutation(count)
    results = []
    for rows, progress in [(np.arange(count), Progress(threads=1)), (shuffle, Progress(threads=5))]:
        space = Space(points.take(rows), progress)
        forest = space.spanning_forest(space.nearest(6, progress), progress)
        results.append([space.point_of_row[rows.argsort()], forest.a, forest.b, forest.weights])
    for one, other in zip(*results, strict=True):
        assert (one == other).all()


def test_rows_with_half_of_the_weight_or_less_stay_out():
    column = part(np.arange(3.0)[:, None])
    gap = replace(column, present=np.array([True, False, True]), coordinates=np.array([[0], [np.nan], [2]]))
    assert (Space(Points((column, gap)), PROGRESS).point_of_row < 0).tolist() == [False, True, False]
    assert Space(Points((column, column, gap)), PROGRESS).size == 3


def test_a_listener_cancels_by_raising():
    def cancel(share):
        if share > 0.1:
            raise KeyboardInterrupt

    space = Space(sample("ten", 5000), PROGRESS)
    with pytest.raises(KeyboardInterrupt):
        space.nearest(5, Progress(cancel, threads=1))
