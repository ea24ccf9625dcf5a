"""Convex groups, from overlapping to far apart, in any number of dimensions."""

import numpy as np

from training.cuts.generators.draws import (
    Random,
    Scene,
    between,
    count_between,
    directions,
    group_sizes,
    rotation,
    scene_of,
)

PROFILES = ("normal", "normal", "normal", "normal", "heavy", "skewed", "ball", "box")


def cloud(rng: Random, profile: str, size: int, width: int) -> np.ndarray:
    """With a spread of about 1 along each axis."""
    match profile:
        case "heavy":
            freedom = rng.uniform(4, 10)
            return rng.normal(size=(size, width)) / np.sqrt(rng.chisquare(freedom, (size, 1)) / freedom)
        case "skewed":
            shape = rng.uniform(1.5, 6)
            return (rng.gamma(shape, size=(size, width)) - shape) / shape**0.5
        case "ball":
            return directions(rng, size, width) * rng.random((size, 1)) ** (1 / width) * (width + 2) ** 0.5
        case "box":
            return rng.uniform(-(3**0.5), 3**0.5, (size, width))
    return rng.normal(size=(size, width))


def any_width(rng: Random) -> int:
    return int(
        rng.choice([1, 2, 2, 2, 2, 2, 2, 3, 3, 4, count_between(rng, 4, 12), count_between(rng, 5, 31)])
    )


def _some_larger(rng: Random, records: int, width: int) -> int:
    """A few tables are far larger, where that is cheap."""
    return records * 12 if width <= 3 and rng.random() < 0.04 else records


def one_cloud(rng: Random) -> Scene:
    width = int(rng.choice([1, 2, any_width(rng), any_width(rng)]))
    points = cloud(
        rng,
        rng.choice([*PROFILES, "box", "box", "box"]),
        _some_larger(rng, count_between(rng, 5 if rng.random() < 0.2 else 40, 10_000), width),
        width,
    )
    return scene_of([points * rng.lognormal(0, rng.choice([0, 0, 0.4, 1]), width)])


def mixture(rng: Random) -> Scene:
    count = int(rng.choice([count_between(rng, 2, 5), count_between(rng, 2, 12), count_between(rng, 5, 100)]))
    width, gap = any_width(rng), between(rng, 3, 6) if rng.random() < 0.65 else between(rng, 5, 30)
    records = min(count * count_between(rng, 15, 1500), count_between(rng, 3000, 12_000))
    return _placed(rng, group_sizes(rng, count, _some_larger(rng, records, width)), width, gap)


def lattice(rng: Random) -> Scene:
    """Many like groups that touch, on a grid that may be shaken."""
    side, width = count_between(rng, 2, 12), int(rng.choice([2, 2, 2, 3]))
    corners = np.indices([side, rng.integers(1, side + 1) + 1, width - 1][:width]).reshape(width, -1).T
    centres = (corners + rng.normal(0, rng.choice([0, 0.05, 0.12]), corners.shape)) * between(rng, 3.3, 7)
    records = min(len(centres) * count_between(rng, 20, 1500), rng.choice([8000, 8000, 15_000, 120_000]))
    groups = zip(group_sizes(rng, len(centres), records), centres, strict=True)
    return scene_of([rng.normal(centre, 1, (size, width)) for size, centre in groups])


def islands(rng: Random) -> Scene:
    """Groups too small to show a density, which are clusters since they lie far apart."""
    size = count_between(rng, 3, rng.choice([6, 20]))
    count = count_between(rng, 2, rng.choice([6, 300, 300]))
    sizes = rng.integers(size, size * rng.choice([1, 2, 3]) + 1, count)
    return _placed(rng, sizes, any_width(rng), between(rng, 10, 60))


def _placed(rng: Random, sizes: np.ndarray, width: int, gap: float) -> Scene:
    """Each group goes beside an earlier one, and no nearer to any than `gap` of their spreads."""
    profile, unlike, stretch = (
        rng.choice(PROFILES),
        rng.choice([0, 0.15, 0.4, 0.8]),
        rng.choice([0, 0.2, 0.5]),
    )
    spanned, looseness = rng.integers(min(2, width), width + 1), rng.choice([0.05, 0.2, 0.6])
    gap *= (1.15 if profile in ("ball", "box") else 1) * max(width / 4, 1) ** 0.15
    centres, shapes = np.zeros((len(sizes), width)), np.zeros((len(sizes), width, width))
    for i in range(len(sizes)):
        spreads = rng.lognormal(rng.normal(0, unlike), stretch, width)
        shapes[i] = spreads[:, None] * rotation(rng, width)
        reach = gap * rng.lognormal(0, looseness) ** rng.choice([0, 1])
        while i:
            host, way = rng.integers(i), np.pad(directions(rng, 1, spanned)[0], (0, width - spanned))
            centres[i] = centres[host] + way * max(reach, gap) * _spreads(
                shapes[[host]], shapes[i], way[None]
            )
            apart = centres[:i] - centres[i]
            lengths = np.linalg.norm(apart, axis=1) + 1e-12
            if (lengths >= 0.999 * gap * _spreads(shapes[:i], shapes[i], apart / lengths[:, None])).all():
                break
            reach *= 1.03
    groups = zip(sizes, shapes, centres, strict=True)
    return scene_of([cloud(rng, profile, size, width) @ shape + centre for size, shape, centre in groups])


def _spreads(others: np.ndarray, own: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """The mean of two groups' spreads along the line between them."""
    theirs = np.linalg.norm(np.einsum("gij,gj->gi", others, ways), axis=1)
    return (theirs + np.linalg.norm(ways @ own.T, axis=1)) / 2


def measurements(rng: Random) -> Scene:
    """Like a table of specimens: a few hidden traits, seen through skewed fields of unlike scales."""
    count, traits = count_between(rng, 2, 8), count_between(rng, 2, 6)
    sizes = group_sizes(rng, count, count_between(rng, 90, 2500))
    hidden, truth = _placed(rng, sizes, traits, between(rng, 2.8, 6))
    width = traits + count_between(rng, 1, 24)
    fields = hidden @ rng.normal(size=(traits, width)) / traits**0.5
    fields += rng.normal(0, between(rng, 0.05, 0.7), fields.shape)
    fields = np.exp(fields / fields.std(axis=0) * between(rng, 0.02, 0.5))
    return Scene(fields * rng.lognormal(0, rng.choice([0, 0.4, 0.8]), width), truth)
