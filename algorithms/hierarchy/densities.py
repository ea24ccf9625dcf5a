"""What neighbour distances show of the data as a whole, before any cluster is chosen."""

import numpy as np

SMALLEST_ISLAND = 3
# An island is this many times farther from the rest than its records are from each other.
ISLAND_GAP = 2.5


def local_dimension(distances: np.ndarray) -> float:
    """Levina and Bickel's estimate from rows of ascending neighbour distances; 2 where they show nothing."""
    if distances.shape[1] < 3:
        return 2.0
    rows = distances[(distances[:, 1] > 0) & (distances[:, -1] < np.inf), 1:]
    if not len(rows):
        return 2.0
    logs = np.log(rows)
    spread = (logs[:, -1].sum() * rows.shape[1] - logs.sum()) / (rows.size - len(rows))
    return min(max(1 / spread, 1.0), 50.0) if spread > 1e-9 else 2.0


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
