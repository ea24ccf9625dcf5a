"""What neighbour distances show of the data as a whole, before any cluster is chosen."""

import numpy as np

SMALLEST_ISLAND = 3
# An island is this many times farther from the rest than its records are from each other.
ISLAND_GAP = 2.5


def island_size(distances: np.ndarray) -> int | None:
    """If most rows of ascending neighbour distances leap to another group, the size of the smaller groups."""
    leaps = distances[:, SMALLEST_ISLAND:] > ISLAND_GAP * distances[:, SMALLEST_ISLAND - 1 : -1]
    leaping = leaps[leaps.any(axis=1)]
    if 2 * len(leaping) <= len(distances):
        return None
    return SMALLEST_ISLAND + int(quantile(leaping.argmax(axis=1), 0.1))


def quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
