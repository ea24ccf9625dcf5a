"""Finds the outliers inside a training sample, so that they do not set the bar for later records."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.outliers.tail import log_survival, spread_ties

# A group is scattered if its gaps between neighbours are this many times the usual gap.
SCATTERED = 4.0
# Scattered contamination may be this many times as large as a clump.
SCATTERED_ROOM = 2.1
# A group is contamination if it is this many times as large as a tail predicts, and this surprising.
POWER_LAW_DOUBT = 5.0, 5.0
SHAPE_DOUBT = 30.0, 3.0


@dataclass(frozen=True)
class Suspicion:
    """How readily a view calls records contamination."""

    # Beyond this share, a group that lies apart is a part of the data and not a fault in it.
    largest_clump: float = 0.06
    # Distances between records have a longer tail than their bulk suggests: by how much, at most.
    room: float = 1.0
    # Distances from a centre show the shape of their tail, which may be far lighter than a power law.
    radial: bool = False


def contaminated(
    views: list[np.ndarray], resolutions: list[float], suspicions: list[Suspicion]
) -> np.ndarray:
    """A mask of the sample. Each view holds a distance per record, the first to its neighbours."""
    gaps, size = views[0], len(views[0])
    wide = SCATTERED * max(np.median(gaps), resolutions[0] if gaps.min() == 0 else 0)
    suspect = np.zeros(size, dtype=bool)
    for distances, resolution, suspicion in reversed(list(zip(views, resolutions, suspicions, strict=True))):
        rows = np.flatnonzero(~suspect)
        rows = rows[np.argsort(-distances[rows])]
        falling = np.sqrt(spread_ties(distances[rows] ** 2, resolution**2)) + 1e-150
        found, depth = 0, min(size // 3, 12 + int(8 * suspicion.largest_clump * size))
        while depth >= 4:
            count = found + _unexplained(falling[found:], depth, suspicion)
            if count > found and distances[rows[count - 1]] > resolution:
                most = suspicion.largest_clump * (
                    SCATTERED_ROOM if np.median(gaps[rows[:count]]) > wide else 1
                )
                if size - len(rows) + count <= max(1, most * size):
                    found = count
            depth = depth * 2 // 3
        suspect[rows[:found]] = True
    return suspect


def _unexplained(falling: np.ndarray, depth: int, suspicion: Suspicion) -> int:
    """How many of the largest values are too many for a tail fitted below the `depth` largest."""
    floor = min(max(4 * depth, 60), 3 * len(falling) // 4)
    # To be wrong about one record in a thousand costs little, so those get less room.
    is_few = np.arange(depth // 2) < max(1, len(falling) // 1000)
    room = np.where(is_few, max(1, suspicion.room / 2), suspicion.room)
    power_law = _exponential_counts(np.log(falling[:floor] / falling[floor]), depth, room)
    counts = [_last_implausible(power_law, POWER_LAW_DOUBT)]
    excesses = falling[:floor] - falling[floor]
    # The lightest shape first: what it explains, heavier ones do too.
    if suspicion.radial and (most := _last_implausible(_exponential_counts(excesses, depth, 1), SHAPE_DOUBT)):
        step = (floor - depth) // 256 + 1
        logs = log_survival(excesses[depth::step], excesses[: min(most + 1, depth // 2)], depth / step)
        counts.append(_last_implausible(floor * np.exp(logs), SHAPE_DOUBT))
    # A group that runs to the end of the ranks may be the tip of a larger one.
    return max((count for count in counts if count < depth // 2), default=0)


def _exponential_counts(excesses: np.ndarray, depth: int, room: np.ndarray | float) -> np.ndarray:
    """How many values should reach each of the first `depth // 2`, knowing only that `depth` are on top."""
    exposure = room * (excesses[depth:].sum() + depth * excesses[depth]) + 1e-150
    return len(excesses) * (1 + excesses[: depth // 2] / exposure) ** (depth - len(excesses))


def _last_implausible(expected: np.ndarray, doubt: tuple[float, float]) -> int:
    ranks = np.arange(1, len(expected) + 1)
    ratio = ranks / (expected + 1e-300)
    # Chernoff's bound on a Poisson count.
    surprise = ranks * (np.log(ratio) - 1) + expected
    implausible = ranks[(ratio > doubt[0]) & (surprise > doubt[1])]
    return int(implausible[-1]) if len(implausible) else 0
