"""What the generators share."""

from typing import NamedTuple

import numpy as np

Random = np.random.Generator


class Scene(NamedTuple):
    points: np.ndarray
    truth: np.ndarray  # clusters count from 1, and 0 is noise


def scene_of(groups: list[np.ndarray]) -> Scene:
    return Scene(np.vstack(groups), np.arange(1, len(groups) + 1).repeat([len(group) for group in groups]))


def joined(scene: Scene, points: np.ndarray, truth: np.ndarray | int) -> Scene:
    truth = np.broadcast_to(truth, len(points))
    return Scene(np.vstack([scene.points, points]), np.append(scene.truth, truth))


def between(rng: Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def count_between(rng: Random, low: int, high: int) -> int:
    return int(between(rng, low, high + 1))


def group_sizes(rng: Random, count: int, records: int, least: int = 8) -> np.ndarray:
    """Equal, or a little or very unequal."""
    shares = rng.lognormal(0, rng.choice([0, 0, 0.2, 0.5, 0.9, 1.5]), count)
    return np.maximum(records * shares / shares.sum(), least).astype(int)


def directions(rng: Random, count: int, width: int) -> np.ndarray:
    vectors = rng.normal(size=(count, width))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def rotation(rng: Random, width: int) -> np.ndarray:
    return np.linalg.qr(rng.normal(size=(width, width)))[0]
