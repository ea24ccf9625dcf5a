"""Records that take few values: flags, misspelt words and plain copies."""

import numpy as np

from training.cuts.generators.draws import (
    Random,
    Scene,
    between,
    count_between,
    group_sizes,
    joined,
    scene_of,
)


def flags(rng: Random) -> Scene:
    """Common records, and variants of them with some flags flipped."""
    count, width = count_between(rng, 1, 6), count_between(rng, 6, 30)
    common = np.unique(rng.random((count, width)) < 0.5, axis=0)
    apart = (common[:, None] != common).sum(axis=2) + width * np.eye(len(common))
    if apart.min() < 3:
        return flags(rng)
    flipped = min(between(rng, 0.01, 0.15), 0.3 * apart.min() / width)
    sizes = group_sizes(rng, len(common), count_between(rng, 200, 20_000), 40)
    return scene_of(
        [1.0 * (row ^ (rng.random((size, width)) < flipped)) for row, size in zip(common, sizes, strict=True)]
    )


def words(rng: Random) -> Scene:
    """Each point is the letters of a word. A word has copies, or variants with a letter or two changed."""
    length, size, changed = rng.integers(6, 16), count_between(rng, 5, 60), rng.choice([0, 0.3, 0.7, 1])
    groups, alphabet = [], rng.choice([3, 26])
    count = count_between(rng, 2, 150)
    for copies in group_sizes(rng, count, size * count, 5):
        letters = np.tile(rng.integers(26, size=length), (copies, 1))
        for _ in range(rng.integers(1, 2 + length // 10)):
            rows = np.flatnonzero(rng.random(copies) < changed)
            letters[rows, rng.integers(length, size=len(rows))] = rng.integers(alphabet, size=len(rows))
        groups.append(letters)
    return scene_of(groups)


def templates(rng: Random) -> Scene:
    """Kinds of log line, of which a few are very common. Those with hardly any copies are noise."""
    count, length = count_between(rng, 3, 200), rng.integers(5, 14)
    lines = np.unique(rng.integers(rng.choice([3, 8, 100]), size=(count, length)), axis=0)
    copies = np.ceil(np.exp(rng.uniform(0, np.log(between(rng, 100, 3000)), len(lines)))).astype(int)
    truth = np.where(copies >= 6, np.cumsum(copies >= 6), 0)
    return Scene(lines.repeat(copies, axis=0), truth.repeat(copies)) if truth.max() > 1 else templates(rng)


def duplicates(rng: Random) -> Scene:
    """A few records, each with many copies, and perhaps some that have none."""
    count, width = count_between(rng, 1, 40), count_between(rng, 1, 6)
    places = rng.normal(size=(count, width))
    sizes = group_sizes(rng, count, count * count_between(rng, max(count, 4), 300), 4)
    scene = scene_of([np.tile(place, (size, 1)) for place, size in zip(places, sizes, strict=True)])
    return joined(scene, rng.normal(0, 2, (rng.choice([0, 1, rng.integers(count + 2)]), width)), 0)
