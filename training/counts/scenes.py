"""Kinds of table that the cut's generators lack, as density alone does not decide them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist

from training.cuts.generators import clouds
from training.cuts.generators.draws import (
    Random,
    Scene,
    between,
    count_between,
    directions,
    group_sizes,
    joined,
    rotation,
    scene_of,
)

LATTICE_SHARE = 0.2


def touching(rng: Random) -> Scene:
    """Round groups that show along the line between them, but in many dimensions hardly by their density."""
    if rng.random() < LATTICE_SHARE:
        return clouds.lattice(rng)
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
    return scene_of(
        [clouds.cloud(rng, profile, size, width) * spread + centre for size, spread, centre in groups]
    )


def overlapping(rng: Random) -> Scene:
    """Gaussians that may have no valley between them, or even one centre. Only a mixture can part them."""
    count, width = count_between(rng, 2, 4), int(rng.choice([1, 2, 2, 3, 5]))
    gap, stretch = between(rng, 2.2, 4), rng.choice([0, 0.3, 0.7])
    if rng.random() < 0.3:
        count, gap, stretch = 2, rng.uniform(0, 2), 1.2
    centres = np.cumsum(directions(rng, count, width) * gap, axis=0)
    sizes = group_sizes(rng, count, count_between(rng, 200, 2000), 30)
    shapes = [rng.lognormal(0, stretch, (width, 1)) * rotation(rng, width) for _ in sizes]
    groups = zip(sizes, shapes, centres, strict=True)
    return scene_of([rng.normal(size=(size, width)) @ shape + centre for size, shape, centre in groups])


def handful(rng: Random) -> Scene:
    """So few records that only wide gaps show groups."""
    count = count_between(rng, 1, 4)
    sizes = rng.integers(2, 6, count) if count > 1 else [count_between(rng, 3, 20)]
    return _apart(rng, sizes, between(rng, 10, 60))


def satellites(rng: Random) -> Scene:
    """Small groups, far from one or two that hold nearly all of the records."""
    size = count_between(rng, 100, 12_000)
    small = [count_between(rng, 3, 12) * (size // 2000 + 1) for _ in range(count_between(rng, 1, 3))]
    return _apart(rng, [size, *small, *[size // 2] * (rng.random() < 0.3)], between(rng, 10, 40))


def trailing(rng: Random) -> Scene:
    """Groups of which some have a long, sparse tail of strays, as amounts and durations do."""
    count = count_between(rng, 1, 5)
    scene = _apart(rng, group_sizes(rng, count, count_between(rng, 200, 1500), 40), between(rng, 6, 14))
    for source in scene.points[rng.integers(len(scene.truth), size=rng.integers(1, 3))]:
        size, reach = max(int(len(scene.truth) * between(rng, 0.02, 0.12)), 2), between(rng, 20, 400)
        ways = directions(rng, rng.choice([1, 1, size]), len(source))
        tail = source + ways * reach * rng.random((size, 1)) ** rng.choice([1, 2])
        scene = joined(scene, tail + rng.normal(0, rng.choice([0, 1]), tail.shape), 0)
    return scene


def grid(rng: Random) -> Scene:
    """Every cell of a grid, or answers at random on a few scales. Both are one cluster."""
    width = rng.integers(1, 4)
    if rng.random() < 0.5:
        side = count_between(rng, 30, 1500) ** (1 / width)
        return scene_of(
            [np.indices(np.ceil(side * rng.uniform(0.7, 1.3, width)).astype(int)).reshape(width, -1).T * 1.0]
        )
    return scene_of(
        [rng.integers(rng.integers(4, 11), size=(count_between(rng, 100, 1500), width + 2)) * 1.0]
    )


def _apart(rng: Random, sizes: Sequence[int] | np.ndarray, gap: float) -> Scene:
    width = clouds.any_width(rng)
    centres = rng.normal(size=(len(sizes), width))
    centres *= gap * width**0.25 / pdist(centres).min(initial=np.inf)
    return scene_of(
        [rng.normal(centre, 1, (size, width)) for size, centre in zip(sizes, centres, strict=True)]
    )
