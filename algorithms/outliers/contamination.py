"""Finds the outliers inside a training sample, so that they do not set the bar for later records."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.outliers.tail import spread_ties

# A group is scattered if its gaps between neighbours are this many times the usual gap.
SCATTERED = 4.0
# Scattered contamination may be this many times as large as a clump.
SCATTERED_ROOM = 2.1
# A group is contamination if it is this many times as large as the rest of the sample predicts.
IMPLAUSIBLE = 5.0


@dataclass(frozen=True)
class Suspicion:
    """How readily a view calls records contamination."""

    # Beyond this share, a group that lies apart is a part of the data and not a fault in it.
    largest_clump: float = 0.06
    # How much heavier than its bulk suggests a healthy tail may be.
    room: float = 1.0


def contaminated(
    views: list[np.ndarray], resolutions: list[float], suspicions: list[Suspicion]
) -> np.ndarray:
    """A mask of the sample. Each view holds a distance per record, the first to its neighbours."""
    gaps, size = views[0], len(views[0])
    wide = SCATTERED * max(np.median(gaps), resolutions[0] if gaps.min() == 0 else 0)
    suspect = np.zeros(size, dtype=bool)
    for view in reversed(range(len(views))):
        rows = np.flatnonzero(~suspect)
        rows = rows[np.argsort(-views[view][rows])]
        logs = np.log(spread_ties(views[view][rows] ** 2, resolutions[view] ** 2) + 1e-300)
        found, depth = 0, size // 3
        while depth >= 4:
            count = found + _unexplained(logs[found:], depth, suspicions[view].room)
            if count > found and views[view][rows[count - 1]] > resolutions[view]:
                most = suspicions[view].largest_clump * (SCATTERED_ROOM if np.median(gaps[rows[:count]]) > wide else 1)
                if size - len(rows) + count <= max(1, most * size):
                    found = count
            depth = depth * 2 // 3
        suspect[rows[:found]] = True
    return suspect


def _unexplained(falling_logs: np.ndarray, depth: int, room: float) -> int:
    """How many of the largest values are too many for a power law fitted below the `depth` largest."""
    floor = min(max(4 * depth, 60), 3 * len(falling_logs) // 4)
    excesses = falling_logs[:floor] - falling_logs[floor]
    exposure = room * (excesses[depth:].sum() + depth * excesses[depth]) + 1e-9
    ranks = np.arange(1, depth // 2 + 1)
    expected = floor * (1 + excesses[: len(ranks)] / exposure) ** (depth - floor) + 1e-300
    ratio = ranks / expected
    # The second test is a Chernoff bound on a Poisson count.
    implausible = ranks[(ratio > IMPLAUSIBLE) & (ranks * (np.log(ratio) - 1) + expected > 5)]
    # A group that runs to the end of the ranks may be the tip of a larger one.
    return int(implausible[-1]) if len(implausible) and implausible[-1] < len(ranks) else 0
