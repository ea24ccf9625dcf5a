"""What real tables add to their clusters: a background, strays, rounding and copies."""

import numpy as np
from scipy.spatial import KDTree

from training.cuts.generators.draws import Random, Scene, between, count_between, directions, joined

MAX_RECORDS = 30_000


def _spread(scene: Scene) -> float:
    """The median standard deviation of the clusters along the axes."""
    clusters = np.unique(scene.truth[scene.truth > 0])[:10]
    return float(np.median([scene.points[scene.truth == each].std(axis=0) for each in clusters]))


def _log_density(points: np.ndarray) -> float:
    """The log density around a cluster's sparser records, or in many dimensions that of its box."""
    size, width = points.shape
    if width > 3 or size < 20:
        return float(np.log(size / np.prod(3.5 * points.std(axis=0) + 1e-9)))
    reach = np.quantile(KDTree(points).query(points[:100], [9])[0], 0.7)
    return float(np.log(8 / (width + 1) / reach**width))


def background(rng: Random, scene: Scene) -> Scene:
    """Adds uniform noise, several times sparser than the sparsest cluster."""
    points, truth = scene
    low, high = points.min(axis=0), points.max(axis=0)
    margin = (high - low) * rng.choice([0.02, 0.05, 0.15, 0.5, 1.2])
    clusters = rng.permutation(truth.max())[:12] + 1
    densities = [_log_density(points[truth == each]) for each in clusters]
    most = np.exp(min(np.log(high - low + 2 * margin).sum() + min(densities), 20)) / 4
    size = int(
        min(
            len(points) * (between(rng, 0.3, 5) if rng.random() < 0.4 else between(rng, 0.02, 0.3)),
            most,
            8000,
        )
    )
    return joined(scene, rng.uniform(low - margin, high + margin, (size, len(low))), 0)


def warped(rng: Random, scene: Scene) -> Scene:
    """Real clusters are lumpier than drawn ones. Gentle waves crowd some parts and thin out others."""
    points, spread = scene.points, _spread(scene)
    for way in directions(rng, 3, points.shape[1]):
        length = spread * between(rng, 0.3, 1.5)
        waves = np.sin(points @ way / length + rng.uniform(0, 7))
        points = points + np.outer(waves, way) * length * rng.uniform(0, 0.25)
    return Scene(points, scene.truth)


def rated(rng: Random, scene: Scene) -> Scene:
    """One more field, such as a category or a rating, whose steps are so wide that they part clusters."""
    values = rng.binomial(rng.integers(1, 6), rng.uniform(0.3, 0.7), len(scene.truth))
    step = np.linalg.norm(np.ptp(scene.points, axis=0)) * between(rng, 0.5, 4)
    _, truth, sizes = np.unique(scene.truth * 6 + values, return_inverse=True, return_counts=True)
    return Scene(np.c_[scene.points, values * step], np.where(sizes[truth] > 5, truth + 1, 0))


def strays(rng: Random, scene: Scene) -> Scene:
    """Records far from all others, alone or in twos and threes."""
    points, spread = scene.points, _spread(scene)
    count, width = count_between(rng, 1, min(len(points) // 50, 12) + 1), points.shape[1]
    lengths = spread * width**0.5 * np.exp(rng.uniform(np.log(6), np.log(100), (count, 1)))
    places = points[rng.integers(len(points), size=count)] + directions(rng, count, width) * lengths
    far = [np.linalg.norm(points - place, axis=1).min() > 4 * spread * width**0.5 for place in places]
    places = places[far].repeat(rng.choice([1, 1, 1, 2, 3], sum(far)) if len(points) > 300 else 1, axis=0)
    return joined(scene, rng.normal(places, spread / 3), 0)


def rounded(rng: Random, scene: Scene, coarsest: float) -> Scene:
    points, width = scene.points.copy(), scene.points.shape[1]
    fields = np.arange(width) if rng.random() < 0.5 else rng.integers(width, size=1)
    steps = _spread(scene) * between(rng, coarsest / 8, coarsest)
    steps *= rng.lognormal(0, rng.choice([0, 0.25]), len(fields))
    points[:, fields] = np.round(points[:, fields] / steps) * steps
    return Scene(points, scene.truth)


def repeated(rng: Random, scene: Scene) -> Scene:
    """Repeats every record equally often, or each its own number of times, or a few very often."""
    size = len(scene.truth)
    mean = max(min(between(rng, 2, 30), MAX_RECORDS / size, size / 6), 1)
    copies = (
        np.full(size, round(mean)),
        rng.geometric(1 / mean, size),
        np.minimum(rng.zipf(rng.uniform(2, 3), size), size // 20 + 1),
    )[rng.integers(3)]
    return Scene(scene.points.repeat(copies, axis=0), scene.truth.repeat(copies))
