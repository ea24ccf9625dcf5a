"""Groups that are not convex: strokes, rings and patches, side by side or one inside another."""

import numpy as np
from scipy.spatial import KDTree

from training.cuts.generators.clouds import PROFILES, cloud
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

OUTLINE_POINTS = 150


def _along(rng: Random, size: int, style: int) -> np.ndarray:
    """Places from 0 to 1: at even steps, at random, or crowded at one end or in the middle."""
    match style:
        case 0:
            return np.linspace(0, 1, size) ** rng.choice([1, 1.3])
        case 1:
            return rng.beta(*rng.uniform(1, 3, 2), size)
    return rng.random(size)


def _thickened(rng: Random, line: np.ndarray, thickness: float, is_sharp: bool) -> np.ndarray:
    return line + thickness * cloud(rng, "ball" if is_sharp else "normal", *line.shape)


def _stroke(rng: Random, size: int, width: int) -> np.ndarray:
    at, turn = _along(rng, size, rng.integers(5)), rng.choice([0, rng.uniform(1, 5), 2 * np.pi])
    if turn:
        line = np.pad(np.c_[np.cos(at * turn), np.sin(at * turn)], [(0, 0), (0, width - 2)]) * 2
    else:
        waves = np.sin(at[:, None] * rng.uniform(2, 14, width) + rng.uniform(0, 6, width))
        line = waves * rng.choice([0, 0.3, 0.8])
        line[:, 0] = 6 * at - 3
    return _thickened(rng, line, between(rng, 0.02, 0.4), rng.random() < 0.5)


def _patch(rng: Random, size: int, width: int, is_even: bool) -> np.ndarray:
    """Evenly filled. Drawn figures and grids of sensors are more even than chance."""
    if is_even:
        side = int(np.ceil((1.5 * size) ** (1 / width)))
        points = np.indices([side] * width).reshape(width, -1).T + 0.5
        points = (points + rng.uniform(-1, 1, points.shape) * rng.uniform(0.1, 0.6)) / side * 2 - 1
    else:
        points = rng.uniform(-1, 1, (size * 3 // 2, width))
    stretch = np.ones(width) if is_even else rng.lognormal(0, 0.65, width)
    norms = np.linalg.norm(points, rng.choice([1, 2, 2, np.inf]), axis=1)
    return points[norms.argsort()[:size]] * stretch * 1.5


def _figure(rng: Random, size: int, width: int, kind: int, is_even: bool) -> np.ndarray:
    if kind == 0 and size >= 50:
        points = _stroke(rng, size, width)
    elif kind == 1:
        points = cloud(rng, rng.choice(PROFILES), size, width) * rng.lognormal(-0.7, 0.35, width)
    else:
        points = _patch(rng, size, width, is_even)
    return points @ rotation(rng, width)


def one_figure(rng: Random) -> Scene:
    return scene_of([_figure(rng, count_between(rng, 100, 4000), 2, rng.choice([0, 2]), rng.random() < 0.3)])


def collage(rng: Random) -> Scene:
    """Each figure moves out from an earlier one until they are a gap apart, which a thin bridge may cross."""
    count, width = count_between(rng, 2, 10), rng.choice([2, 2, 2, 3])
    sizes = group_sizes(rng, count, count_between(rng, 60 * count, 10_000), 15)
    kinds, is_even = rng.choice(3, count, p=rng.dirichlet([0.7] * 3)), rng.random() < 0.25
    unlike, gap, bridged = rng.choice([0, 0.2, 0.6]), between(rng, 1.2, 6), rng.random() < 0.2
    groups: list[np.ndarray] = []
    bridges = [np.empty((0, width))]
    for size, kind in zip(sizes, kinds, strict=True):
        figure = _figure(rng, size, width, kind, is_even)
        figure *= (size / sizes.mean()) ** (1 / width) * rng.lognormal(0, unlike)
        if groups:
            figure, ends = _moved_clear(rng, figure, groups, gap * rng.lognormal(0, 0.2))
            if bridged:
                steps = rng.random((count_between(rng, 2, size // 25 + 2), 1))
                bridges.append(ends[0] + steps * (ends[1] - ends[0]))
        groups.append(figure)
    return joined(scene_of(groups), np.vstack(bridges), 0)


def tangle(rng: Random) -> Scene:
    """Long clouds and strokes that are dropped at random, and so may cross."""
    count, width = count_between(rng, 2, 12), rng.choice([2, 2, 3])
    room, strokes, groups = between(rng, 0.7, 2) * count ** (1 / width), rng.choice([0, 0, 0.5, 1]), []
    for size in group_sizes(rng, count, count_between(rng, 80 * count, 6000), 50):
        spreads = np.append(rng.lognormal(0, 0.3), rng.lognormal(-1.4, 0.5, width - 1))
        points = (
            _stroke(rng, size, width) if rng.random() < strokes else rng.normal(0, spreads, (size, width))
        )
        groups.append(points @ rotation(rng, width) + rng.uniform(-room, room, width))
    return scene_of(groups)


def cores(rng: Random) -> Scene:
    """Dense groups inside a sparse shell, or beside a sparse cloud."""
    width, size = rng.choice([2, 3]), count_between(rng, 100, 1500)
    radius, count = between(rng, 6, 25), rng.choice([1, 1, 2, 3])
    inner = [
        cloud(rng, rng.choice(PROFILES), int(size * between(rng, 0.4, 2)), width) + 6 * (i - count / 2 + 0.5)
        for i in range(count)
    ]
    reach = np.linalg.norm(np.vstack(inner), axis=1).max()
    if rng.random() < 0.6:
        outer = _thickened(rng, directions(rng, size, width), between(rng, 0.01, 0.1), True) * (
            reach + radius
        )
    else:
        outer = rng.normal(directions(rng, 1, width) * (reach + radius * 1.2), radius / 2.5, (size, width))
    return scene_of([*inner, outer])


def _body(figure: np.ndarray) -> tuple[np.ndarray, float]:
    """A figure without its sparsest records, and the distance to the fourth neighbour."""
    reaches = KDTree(figure).query(figure, [5])[0][:, 0]
    spacing = float(np.median(reaches))
    return figure[reaches <= 2 * spacing], spacing


def _moved_clear(
    rng: Random, figure: np.ndarray, groups: list[np.ndarray], gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """The figure in its place, and the two ends of the shortest way from it to the others."""
    host = groups[rng.integers(len(groups))]
    body, spacing = _body(figure)
    spacings = spacing, _body(host[:400])[1] * min(400 / len(host), 1) ** (1 / host.shape[1])
    gap *= (spacings[0] * spacings[1]) ** 0.5
    others = KDTree(np.vstack([_trimmed(group) for group in groups]))
    outline = body[rng.integers(len(body), size=OUTLINE_POINTS)]
    shift, way = host.mean(axis=0) - body.mean(axis=0), directions(rng, 1, host.shape[1])[0]
    for points in (outline, body):
        while (found := others.query(points + shift, distance_upper_bound=3 * gap))[0].min() < gap:
            shift = shift + way * max(gap - found[0].min(), 0.15 * gap, 0.1 * (points is outline))
    distances, nearest = others.query(outline + shift)
    closest = distances.argmin()
    return figure + shift, np.array([outline[closest] + shift, others.data[nearest[closest]]])


def _trimmed(group: np.ndarray) -> np.ndarray:
    return _body(group)[0] if len(group) < 400 else group


def layers(rng: Random) -> Scene:
    """Rings or shells around each other, the arms of a spiral, stripes, or hooked arcs."""
    count, kind, style = count_between(rng, 2, 5), rng.integers(5), rng.integers(5)
    sizes = group_sizes(rng, count, count_between(rng, 100 * count, 7000), 80)
    length, wave, is_sharp = between(rng, 3, 25), rng.choice([0, 0.3, 1]), rng.random() < 0.5
    turns, first_radius = rng.uniform(0.7, 2.5), rng.choice([0, 0.5, 1, 2])
    thickness, lines = between(rng, 0.015, 0.2), []
    for i, size in enumerate(sizes):
        at = _along(rng, size, style)
        if kind == 0:
            line = np.c_[np.cos(2 * np.pi * at), np.sin(2 * np.pi * at)] * (i + first_radius)
        elif kind == 1:
            line = directions(rng, size, 3) * (i + first_radius)
        elif kind == 2:
            angle, radius = 2 * np.pi * (at * turns + i / count), count * (at * turns + 0.3)
            line = np.c_[np.cos(angle), np.sin(angle)] * radius[:, None]
        elif kind == 3:
            line = np.c_[at * length, i + wave * np.sin(at * length * 0.7)]
        else:
            line = 2 * np.c_[np.cos(np.pi * at) + 1.25 * i, (np.sin(np.pi * at) - 0.25) * (-1) ** i]
        lines.append(line)
    # A layer is one cluster only if its own gaps are narrower than the way to the next.
    if max(np.quantile(KDTree(line).query(line, [5])[0], 0.97) for line in lines) > 0.9 - 2 * thickness:
        return layers(rng)
    return scene_of([_thickened(rng, line, thickness, is_sharp) for line in lines])
