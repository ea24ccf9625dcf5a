"""What neighbour distances show of the data as a whole, before any cluster is chosen."""

import numpy as np

from isopleth.algorithms.hierarchy.merge_tree import MergeTree

SMALLEST_ISLAND = 3
# An island is this many times farther from the rest than its records are from each other.
ISLAND_GAP = 2.5
FEWEST_GRID_STEPS = 6
# A rounded density is smooth. A pile this many times its neighbour is a common record beside a variant.
LIKE_PILES = 5
ROUNDING = 1e-6
# Log densities are counted in windows of width 1, this many to a unit.
WINDOWS = 8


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


def grid_step(tree: MergeTree) -> float:
    """Just over the step of rounded numbers, or 0. Like piles of copies, one step apart, betray it."""
    piles = np.where(tree.births == 0, tree.counts, 0)
    one, other = piles.take(tree.edges.a), piles.take(tree.edges.b)
    alike = (np.maximum(one, other) / LIKE_PILES < np.minimum(one, other)) & (tree.heights > 0)
    if 3 * piles[np.union1d(tree.edges.a[alike], tree.edges.b[alike])].sum() < piles.sum():
        return 0.0
    gaps = tree.heights[alike]
    # Scaled fields have steps of their own, but a far wider gap is one between clusters.
    gaps = gaps[gaps <= 4 * gaps[:1].max(initial=0)]
    last = gaps[FEWEST_GRID_STEPS - 1 :]
    repeated = last[last <= gaps[: len(last)] * (1 + ROUNDING)]
    return float(repeated.max(initial=0)) * (1 + ROUNDING)


def background_edge(core_distances: np.ndarray, dimension: float, is_certain: bool) -> float | None:
    """The core distance at which the sparsest crowd of records has thinned to a half.

    Unless it is certain to be a background, a valley must part it from a denser crowd.
    """
    logs = np.sort(-dimension * np.log(core_distances[(core_distances > 0) & (core_distances < np.inf)]))
    # Distances that take few values have a valley between any two.
    if 2 * np.count_nonzero(np.diff(logs) > ROUNDING) <= len(logs):
        return None
    centres = np.arange(logs[0], min(logs[-1], logs[0] + 100), 1 / WINDOWS)
    counts = logs.searchsorted(centres + 0.5) - logs.searchsorted(centres - 0.5)
    sparser, denser = np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1]
    # The root of a count varies by about a half.
    depths = np.sqrt(sparser if is_certain else np.minimum(sparser, denser)) - np.sqrt(counts)
    thin = 2 * counts < sparser
    if not (valleys := np.flatnonzero(thin & (depths > 2))).size:
        return None
    return float(np.exp(-centres[valleys[0]] / dimension))


def quantile(values: np.ndarray, share: float) -> float:
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
