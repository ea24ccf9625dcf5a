"""Like the embeddings of short texts: unit vectors, in topics that have themes above and subtopics below."""

import numpy as np

from training.cuts.generators.draws import (
    Random,
    Scene,
    between,
    count_between,
    directions,
    group_sizes,
    joined,
    scene_of,
)


def topics(rng: Random) -> Scene:
    width, count = (
        count_between(rng, 32, 96),
        rng.choice([1, *(count_between(rng, 2 + 2 * i, 160) for i in range(7))]),
    )
    records = min(count * count_between(rng, 15, 1000), count_between(rng, 1500, 9000))
    sizes = group_sizes(rng, count, max(records, 60), 5)
    groups = _plain(rng, sizes, width) if rng.random() < 0.2 or count == 1 else _textlike(rng, sizes, width)
    scene = scene_of(groups)
    if rng.random() < 0.15:
        stock = directions(rng, 1, width) + 0.5 * directions(rng, count_between(rng, 1, 5), width)
        chosen = rng.integers(len(stock), size=len(stock) * count_between(rng, 10, 100))
        scene = joined(scene, stock[chosen], count + 1 + chosen)
    if rng.random() < 0.25:
        scene = joined(scene, directions(rng, int(between(rng, 0.002, 0.3) * len(scene.truth)), width), 0)
    return Scene(scene.points / np.linalg.norm(scene.points, axis=1, keepdims=True), scene.truth)


def texts(rng: Random) -> Scene:
    """Each point is the words of a text, padded with -1: its topic's, its theme's and common ones."""
    count, length = count_between(rng, 4, 160), between(rng, 5, 25)
    records = min(count * count_between(rng, 20, 1000), count_between(rng, 1500, 9000))
    vocabulary, own_words, steepness = (
        count_between(rng, 500, 10_000),
        count_between(rng, 5, 60),
        rng.uniform(1, 1.6),
    )
    on_topic, on_theme = between(rng, 1, 4.5) / length**0.7 / 2, rng.uniform(0, 0.25)
    themes = rng.integers(20, vocabulary, (count // count_between(rng, 2, 8) + 1, own_words))
    groups = []
    for size in group_sizes(rng, count, records, 5):
        shape = size, int(2 * length)
        own = rng.integers(20, min(vocabulary, rng.choice([8 * count + 50, vocabulary])), own_words)
        topical, thematic = (
            words[_by_rank(rng, own_words, steepness, shape)] for words in (own, rng.choice(themes))
        )
        source = rng.random(shape) - on_topic * rng.lognormal(0, 0.3)
        words = np.select(
            [source < 0, source < on_theme], [topical, thematic], _by_rank(rng, vocabulary, 1, shape)
        )
        # Some texts are others, reworded.
        reworded = (rng.random((size, 1)) < rng.uniform(0, 0.6)) & (rng.random(shape) < 0.6)
        words = np.where(reworded, words[rng.integers(size // 4 + 1, size=size)], words)
        groups.append(np.where(np.arange(shape[1]) < 2 + rng.poisson(length - 2, (size, 1)), words, -1))
    return scene_of(groups)


def _by_rank(rng: Random, count: int, steepness: float, shape: tuple[int, int]) -> np.ndarray:
    """Zipf's law."""
    shares = (1.0 + np.arange(count)) ** -steepness
    return rng.choice(count, shape, p=shares / shares.sum())


def _plain(rng: Random, sizes: np.ndarray, width: int) -> list[np.ndarray]:
    spreads = between(rng, 0.3, 1.5) * (1 + np.arange(width)) ** -rng.choice([0, 0, 0.3, 0.6])
    spreads *= spreads[0] / np.linalg.norm(spreads)
    centres = directions(rng, len(sizes), width)
    return [rng.normal(centre, spreads, (size, width)) for centre, size in zip(centres, sizes, strict=True)]


def _textlike(rng: Random, sizes: np.ndarray, width: int) -> list[np.ndarray]:
    """Texts also share subjects and turns of phrase across topics, and some are about two topics."""
    count = len(sizes)
    themes = directions(rng, count // count_between(rng, 1, 6) + 1, width)
    centres = themes[rng.integers(len(themes), size=count)] * rng.uniform(0, 1.2)
    centres += directions(rng, count, width) * rng.lognormal(0, 0.2, (count, 1))
    phrases = directions(rng, count_between(rng, 20, 300), width)
    subject, phrase, blur, mixed = (
        between(rng, *ends) for ends in ((0.9, 2.1), (0.5, 1.4), (0.3, 1), (0.1, 0.6))
    )
    per_subject, groups = between(rng, 4, 40), []
    for centre, size in zip(centres, sizes, strict=True):
        subjects = directions(rng, int(size / per_subject) + 2, width)
        axes = directions(rng, count_between(rng, 3, 10), width)
        points = centre * rng.lognormal(0, 0.25, (size, 1)) + blur * directions(rng, size, width)
        points += rng.normal(0, subject / len(axes) ** 0.5, (size, len(axes))) @ axes * rng.uniform(0.3, 1)
        points += subject * _mentions(rng, subjects, size) + phrase * _mentions(rng, phrases, size)
        other = centres[rng.integers(count, size=size)] - centre
        groups.append(points + other * rng.uniform(0, 0.7, (size, 1)) * (rng.random((size, 1)) < mixed))
    return groups


def _mentions(rng: Random, vectors: np.ndarray, size: int) -> np.ndarray:
    """Two for each text, of which a few are far commoner than the rest."""
    chosen = vectors[_by_rank(rng, len(vectors), 0.8, (2, size))]
    return (chosen * rng.uniform(0.2, 1.1, (2, size, 1))).sum(axis=0)
