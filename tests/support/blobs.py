"""Small seeded groups of Gaussian points."""

import numpy as np

CENTRES = [(0, 0), (12, 0), (5, 11)]


def blobs(sizes=(70, 50, 30), centres=CENTRES, seed=0):
    """The points, and the group of each."""
    rng = np.random.default_rng(seed)
    matrix = np.vstack([rng.normal(at, 1, (size, len(at))) for at, size in zip(centres, sizes, strict=True)])
    return matrix, np.repeat(np.arange(len(sizes)), sizes)


def noisy_blobs(seed, size=60, centres=((0, 0), (8, 0), (3, 9)), noise=15):
    rng = np.random.default_rng(seed)
    groups = [centre + rng.normal(size=(size, len(centre))) for centre in centres]
    return np.vstack([*groups, rng.uniform(-6, 14, (noise, len(centres[0])))])


def tied(seed, size=25):
    """Whole numbers: many equal distances, and copies."""
    return np.round(noisy_blobs(seed, size, noise=8) * (0.6 + seed % 3 / 2))


def blob_records(rows=90, seed=0):
    """Three groups far apart; record i is in group i % 3."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rows, 2)) + 30 * (np.arange(rows) % 3)[:, None]
    return [{"id": f"r{i}", "x": round(x, 6), "y": round(y, 6)} for i, (x, y) in enumerate(points.tolist())]
