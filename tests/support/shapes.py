"""Generated data with known clusters, counted from 1; 0 is noise."""

from collections.abc import Callable

import numpy as np

Sample = tuple[np.ndarray, np.ndarray]
Maker = Callable[[np.random.Generator], Sample]


def labelled(rng: np.random.Generator, groups: list[np.ndarray], noise: float = 0) -> Sample:
    data = np.vstack(groups)
    low, high = data.min(axis=0), data.max(axis=0)
    background = rng.uniform(
        low - (high - low) / 8, high + (high - low) / 8, (int(noise * len(data)), len(low))
    )
    truth = np.repeat([*range(1, len(groups) + 1), 0], [*map(len, groups), len(background)])
    return np.vstack([data, background]), truth


def lattice(
    rng: np.random.Generator, side: int, size: int, gap: float, width: int = 2, noise: float = 0
) -> Sample:
    """Gaussian groups of unequal sizes on a jittered grid."""
    corners = np.indices((side, side)).reshape(2, -1).T + rng.uniform(-0.1, 0.1, (side**2, 2))
    centres = np.pad(corners * gap, [(0, 0), (0, width - 2)])
    sizes = rng.integers(size // 2, size * 3 // 2, len(centres))
    return labelled(
        rng, [rng.normal(centre, 1, (n, width)) for centre, n in zip(centres, sizes, strict=True)], noise
    )


def waves(rng: np.random.Generator, noise: float = 0) -> Sample:
    along = rng.uniform(0, 12, (3, 700))
    return labelled(
        rng, [np.c_[x, np.sin(x) + 2.5 * i + rng.normal(0, 0.12, 700)] for i, x in enumerate(along)], noise
    )


def shells(rng: np.random.Generator) -> Sample:
    directions = rng.normal(size=(3, 600, 3))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    return labelled(
        rng, [rng.normal(unit * radius, 0.05) for unit, radius in zip(directions, (1, 3, 6), strict=True)]
    )


def bars(rng: np.random.Generator, noise: float = 0) -> Sample:
    boxes = [((0, 0), (9, 1)), ((0, 2), (1, 9)), ((2, 2), (5, 5)), ((6, 2), (9, 3)), ((3, 7), (8, 8.5))]
    return labelled(rng, [rng.uniform(low, high, (rng.integers(400, 900), 2)) for low, high in boxes], noise)


def unequal(rng: np.random.Generator) -> Sample:
    sizes = (3000, 1500, 300, 60, 40)
    return labelled(rng, [rng.laplace((40 * i, i % 2 * 25), 1, (size, 2)) for i, size in enumerate(sizes)])


CLUSTERED: dict[str, Maker] = {
    "4 groups of about 30": lambda rng: lattice(rng, 2, 30, 9),
    "25 touching groups": lambda rng: lattice(rng, 5, 200, 4.5),
    "144 small groups": lambda rng: lattice(rng, 12, 24, 12),
    "9 groups in 20 dimensions": lambda rng: lattice(rng, 3, 150, 9, 20),
    "9 groups in noise": lambda rng: lattice(rng, 3, 300, 10, noise=0.1),
    "waves": waves,
    "waves in noise": lambda rng: waves(rng, 0.1),
    "shells": shells,
    "bars in noise": lambda rng: bars(rng, 0.08),
    "sizes from 40 to 3,000": unequal,
}


def rounded(sample: Sample, fields: slice) -> Sample:
    sample[0][:, fields] = sample[0][:, fields].round()
    return sample


def repeated(sample: Sample, copies: int) -> Sample:
    return sample[0].repeat(copies, axis=0), sample[1].repeat(copies)


def flags(rng: np.random.Generator) -> Sample:
    return labelled(
        rng,
        [
            (common ^ (rng.random((1500, 24)) < 0.08)) * 1.0
            for common in np.eye(3, dtype=bool).repeat(8, axis=1)
        ],
    )


COARSE: dict[str, Maker] = {
    "one field rounded": lambda rng: rounded(lattice(rng, 2, 1000, 12), slice(1)),
    "all fields rounded": lambda rng: rounded(lattice(rng, 2, 1000, 12, 3), slice(None)),
    "every record 12 times": lambda rng: repeated(lattice(rng, 2, 150, 10), 12),
    "flags": flags,
}


def embeddings(
    rng: np.random.Generator, count: int, size: int, spread: float = 0.8, width: int = 128
) -> Sample:
    """Unit vectors of topics that all share one direction, as the texts of one trade do."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    centres = unit(unit(rng.normal(size=width)) + unit(rng.normal(size=(count, width))))
    return labelled(rng, [unit(centre + spread * unit(rng.normal(size=(size, width)))) for centre in centres])


def shape_ari(truth: np.ndarray, labels: np.ndarray) -> float:
    """The adjusted Rand index over the truly clustered records, where each one called noise stands alone."""
    from sklearn.metrics import adjusted_rand_score

    alone = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    return float(adjusted_rand_score(truth[truth > 0], alone[truth > 0]))


def noise_found(truth: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(labels[truth == 0] < 0))
