"""Random laws of healthy values. Each is its quantiles at `SCORES`, so its far tail is known exactly."""

from functools import cache

import numpy as np
from scipy import special, stats

from training.cuts.generators.draws import between

# Standard normal scores. A law maps them to its values.
SCORES = np.linspace(-7, 7, 281)
BELOW, MASSES = special.ndtr(SCORES), np.exp(-(SCORES**2) / 2)
# A few of the scores, for the lesser of two random terms.
COARSE = slice(80, 201, 15)
# Each family, its share of the laws, and the range of its shape, which is drawn on a log scale.
LIGHT = {
    "normal": (0.26, lambda _: stats.norm(), 1, 1),
    "log-normal": (0.20, stats.lognorm, 0.25, 1.4),
    "gamma": (0.20, stats.gamma, 0.6, 12),
    "Weibull": (0.07, stats.weibull_min, 0.7, 4),
    "beta": (0.08, lambda shape: stats.beta(1 + shape / 4, shape), 1, 8),
}
HEAVY = {
    "Student": (0.15, stats.t, 2, 10),
    "skewed Student": (0.03, lambda freedom: stats.jf_skew_t(freedom, freedom / 2), 3, 20),
    "wide log-normal": (0.025, stats.lognorm, 1.4, 3.5),
    "log-logistic": (0.04, stats.fisk, 1.2, 8),
}
FAMILIES = LIGHT | HEAVY
# A shorter sample cannot rule out a heavy tail, which would explain any outlier. So that plain outliers are
# still found there, its fields get fewer heavy tails, and far fewer that start from a steady level. Its
# distances stay cautious instead.
SHORT_SAMPLE = 60
SHAPES = 40


@cache
def _quantiles(family: str, place: int) -> np.ndarray:
    _, make, low, high = FAMILIES[family]
    law, half = make(np.geomspace(low, high, SHAPES)[place]), len(SCORES) // 2
    return np.r_[law.ppf(BELOW[:half]), law.isf(BELOW[half::-1])]


def _plain(rng: np.random.Generator, heavy_odds: float) -> np.ndarray:
    shares = np.cumsum(
        [share * (heavy_odds if name in HEAVY else 1) for name, (share, *_) in FAMILIES.items()]
    )
    return _quantiles(
        list(FAMILIES)[shares.searchsorted(rng.random() * shares[-1])], int(rng.integers(SHAPES))
    )


def quantile(law: np.ndarray, share: float) -> float:
    return np.interp(special.ndtri(share), SCORES, law)


def spread(law: np.ndarray) -> float:
    """The standard deviation, if it is normal."""
    return (quantile(law, 0.84) - quantile(law, 0.16)) / 2


def survival(law: np.ndarray, values: np.ndarray) -> np.ndarray:
    return special.ndtr(-np.interp(values, law, SCORES))


def _of_masses(values: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """The law that gives each value its mass."""
    order = np.argsort(-values, axis=None)
    masses = masses.ravel()[order] / masses.sum()
    return np.interp(BELOW[::-1], masses.cumsum() - masses / 2, values.ravel()[order])


def mixed(rng: np.random.Generator, law: np.ndarray, share: float, distance: float) -> np.ndarray:
    """With a share of a second kind of record, which lies this many spreads higher."""
    other = _plain(rng, 0) if rng.random() < 0.5 else law
    other = (other - quantile(other, 0.5)) / spread(other) * between(rng, 0.4, 2.5)
    other = quantile(law, 0.5) + spread(law) * (other + distance)
    values = np.sort(np.r_[law, other.clip(0) if law[0] >= 0 else other])
    above = (1 - share) * survival(law, values) + share * survival(other, values)
    return np.interp(SCORES, -special.ndtri(above.clip(max=BELOW[-1])), values)


def mostly_zero(rng: np.random.Generator, law: np.ndarray) -> np.ndarray:
    share = between(rng, 0.01, 0.8)
    kept = np.interp(-special.ndtri((BELOW[::-1] / share).clip(max=1)), SCORES, law)
    return np.where(BELOW[::-1] < share, kept.clip(0), 0)


def _length(size: int) -> float:
    return min(1, size / SHORT_SAMPLE)


def field(rng: np.random.Generator, size: int) -> np.ndarray:
    """A number that a table might hold."""
    length = _length(size)
    law = _plain(rng, length**0.25)
    is_normal, is_signed = np.allclose(law[[0, -1]], SCORES[[0, -1]]), law[0] < 0
    if rng.random() < (0.8 if is_normal else (0.6 if is_signed else 0.1) * length**2):
        return law + spread(law) * between(rng, 0.3, 300)
    return law


def _radius(rng: np.random.Generator, fields: float) -> np.ndarray:
    """The distance from the centre: in the farthest field, and a normal one in the others."""
    law = field(rng, SHORT_SAMPLE)
    folded = _of_masses(np.abs(law - quantile(law, 0.5)) / spread(law), MASSES)
    farthest = np.interp(-special.ndtri(-np.expm1(np.log1p(-BELOW[::-1]) / fields)), SCORES, folded)
    others = rng.uniform(0.3, 1) * (np.sqrt(fields - 1) + min(0.7, fields - 1) * SCORES[COARSE])
    return _of_masses(np.hypot(farthest[:, None], others), np.outer(MASSES, MASSES[COARSE]))


def _bounded_sum(rng: np.random.Generator) -> np.ndarray:
    """A distance of many small terms, as between texts, ratings or embeddings. It has no long tail."""
    law = -_plain(rng, 0)[::-1] if rng.random() < 0.4 else SCORES + rng.uniform(0, 0.06) * SCORES**2
    return (1 + between(rng, 0.02, 0.6) * (law - quantile(law, 0.5)) / spread(law)).clip(0)


def remoteness(rng: np.random.Generator, size: int) -> np.ndarray:
    """A distance from the centre, or from the records around it, or a sum over fields."""
    if rng.random() < 0.2 * _length(size):
        return _bounded_sum(rng)
    radius = _radius(rng, between(rng, 1, 30))
    beyond = np.logaddexp(0, 4 * (radius - quantile(radius, rng.uniform(0.2, 0.8)))) / 4
    return (radius, radius, beyond + rng.uniform(0.1, 1))[rng.integers(3)]


def gap(rng: np.random.Generator, size: int) -> np.ndarray:
    """The root of the distance to the nearest records: the side of a cube as large as their shell."""
    if rng.random() < 0.35 * _length(size):
        return np.sqrt(_bounded_sum(rng))
    fields = max(1, between(rng, 0.6, 20))
    radius = _radius(rng, fields)
    inner = -special.ndtri((BELOW[::-1] + min(between(rng, 1, 5) / size, 0.4)).clip(max=1))
    widths = radius - np.interp(inner, SCORES, radius)
    widths = np.maximum.accumulate(np.where(SCORES < 0, widths[len(SCORES) // 2], widths))
    sides = widths ** (1 / fields) * radius ** (1 - 1 / fields)
    # Spacings vary by chance, but less so beside a distance from the whole sample.
    noise = 0.5 / fields * np.minimum(1, (size * BELOW[::-1]) ** 0.3)
    gaps = sides[:, None] * np.exp(noise[:, None] * SCORES[COARSE])
    return np.sqrt(_of_masses(gaps, np.outer(MASSES, MASSES[COARSE])))
