"""What real tables add to their clusters: a background, strays, rounding and copies."""

import numpy as np

from training.cuts.generators.draws import Random, Scene, between, count_between, directions, joined

MAX_RECORDS = 30_000


def _spread(scene: Scene) -> float:
    """Of a typical cluster, along its narrow axes."""
    clusters = np.unique(scene.truth[scene.truth > 0])[:10]
    return float(np.median([scene.points[scene.truth == each].std(axis=0) for each in clusters]))


def background(rng: Random, scene: Scene) -> Scene:
    """It stays several times sparser than the sparsest cluster."""
    points, truth = scene
    low, high = points.min(axis=0), points.max(axis=0)
    margin = (high - low) * rng.choice([0.03, 0.15, 0.5, 1.5])
    densities = [
        np.log(len(own) / np.prod(3.5 * own.std(axis=0) + 1e-9))
        for own in (points[truth == each] for each in range(1, truth.max() + 1))
    ]
    most = np.exp(min(np.log(high - low + 2 * margin).sum() + min(densities), 20)) / 5
    size = int(min(len(points) * (between(rng, 0.3, 5) if rng.random() < 0.4 else between(rng, 0.02, 0.3)), most, 8000))
    return joined(scene, rng.uniform(low - margin, high + margin, (size, len(low))), 0)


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
    """Every record alike, or each its own number of times, or a few very often."""
    size = len(scene.truth)
    mean = max(min(between(rng, 2, 30), MAX_RECORDS / size, size / 6), 1)
    copies = (
        np.full(size, round(mean)),
        rng.geometric(1 / mean, size),
        np.minimum(rng.zipf(rng.uniform(2, 3), size), size // 20 + 1),
    )[rng.integers(3)]
    return Scene(scene.points.repeat(copies, axis=0), scene.truth.repeat(copies))
