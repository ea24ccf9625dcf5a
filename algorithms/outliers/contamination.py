"""Finds the outliers inside a training sample, so that they are left out of the tail fits."""

import math
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.outliers._tails import last_before_gap, last_beyond_exponential, last_implausible
from isopleth.algorithms.outliers.tail import AMPLE, log_survival, spread_ties

# A group is scattered if its gaps between neighbours are this many times the usual gap.
SCATTERED = 4.0
# Scattered contamination may be this many times as large as a clump.
SCATTERED_ROOM = 2.1
# A group is contamination if it is this many times as large as a tail predicts, with this -log p.
POWER_LAW_DOUBT = 5.0, 5.0
SHAPE_DOUBT = 30.0, 3.0
# A small group must also be too large for a power law through this many next values.
LAST_DOUBT, NEXT_VALUES = (4.0, 2.5), 20
# Whatever the tail, a group is contamination beyond a gap of this ratio and this -log p.
GAP_DOUBT = math.log(1.25), 15.0
# The inner rim of a scattered group reaches this many times as far out as its nearest record.
RIM = 1.4


@dataclass(frozen=True)
class Suspicion:
    """How readily a detector calls records contamination."""

    # Beyond this share, a group that lies apart is a part of the data and not a fault in it.
    largest_clump: float = 0.06
    # Distances between records have a longer tail than their bulk suggests: by how much, at most.
    room: float = 1.0
    # Distances from a centre show the shape of their tail, which may be far lighter than a power law.
    radial: bool = False


def contaminated(
    measured: list[np.ndarray], resolutions: list[float], suspicions: list[Suspicion]
) -> np.ndarray:
    """A mask of the sample. Each detector gives a distance per record; the first, to its neighbours."""
    gaps, size = measured[0], len(measured[0])
    is_isolated = gaps > SCATTERED * max(np.median(gaps), resolutions[0] if gaps.min() == 0 else 0)
    suspect = np.zeros(size, dtype=bool)
    for distances, resolution, suspicion in reversed(
        list(zip(measured, resolutions, suspicions, strict=True))
    ):
        rows = np.flatnonzero(~suspect)
        rows = rows[np.argsort(-distances[rows])]
        falling = np.sqrt(spread_ties(distances[rows] ** 2, resolution**2)) + 1e-150
        logs, is_scattered = np.log(falling), False
        found, depth = 0, min(size // 3, 12 + int(8 * suspicion.largest_clump * size))
        while depth >= 4:
            count = found + _unexplained(falling[found:], logs[found:], depth, suspicion)
            if count > found and distances[rows[count - 1]] > resolution:
                scatters = bool(2 * np.count_nonzero(is_isolated[rows[:count]]) > count)
                limit = suspicion.largest_clump * (SCATTERED_ROOM if scatters else 1)
                if size - len(rows) + count <= max(1, limit * size):
                    found, is_scattered = count, scatters
            depth = depth * 2 // 3
        if 0 < found < max(10, size / 100):
            # A tail that bends upwards leaves its last few beyond a fit to its middle, but not to its end.
            # A short sample's tail is lengthened anyway, and its end says too little.
            if size >= AMPLE or not suspicion.radial:
                floor = min(found + NEXT_VALUES, len(logs) - 1)
                found = last_beyond_exponential(logs[: floor + 1], found, found, *LAST_DOUBT)
        elif is_scattered and suspicion.radial and falling[found - 1] < RIM * falling[found]:
            # What is scattered right up to the healthy records lies among the farthest of them too.
            found += int(np.count_nonzero(falling[:found] < RIM * falling[found - 1])) // 2
        if suspicion.radial:
            ranks = int(suspicion.largest_clump * size) - (size - len(rows))
            found = max(found, last_before_gap(logs, ranks, *GAP_DOUBT))
        suspect[rows[:found]] = True
    return suspect


def _unexplained(falling: np.ndarray, logs: np.ndarray, depth: int, suspicion: Suspicion) -> int:
    """How many of the largest values are too many for a tail fitted below the `depth` largest."""
    floor, ranks = min(max(4 * depth, 60), 3 * len(falling) // 4), depth // 2
    # To be wrong about one record in a thousand costs little, so those get less room.
    few = max(1, len(falling) // 1000)
    counts = [last_beyond_exponential(logs[: floor + 1], depth, ranks, *POWER_LAW_DOUBT, suspicion.room, few)]
    # The lightest shape first: what it explains, heavier ones do too.
    if suspicion.radial and (
        limit := last_beyond_exponential(falling[: floor + 1], depth, ranks, *SHAPE_DOUBT)
    ):
        excesses, step = falling[:floor] - falling[floor], (floor - depth) // 256 + 1
        log_p = log_survival(excesses[depth::step], excesses[: min(limit + 1, ranks)], depth / step)
        p_values = np.exp(log_p)
        counts.append(last_implausible(floor * p_values, *SHAPE_DOUBT))
    # A group that runs to the end of the ranks may be the tip of a larger one.
    return max((count for count in counts if count < ranks), default=0)
