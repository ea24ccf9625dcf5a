"""Samples with and without outliers, and the true tail of each at a network's knots."""

from typing import NamedTuple

import numpy as np

from isopleth.algorithms.core.networks import Weights
from isopleth.algorithms.outliers import tail
from isopleth.algorithms.outliers.priors import MAX_CALIBRATED, MAX_REFERENCES, MIN_RECORDS
from isopleth.algorithms.outliers.tail_model import EXCESSES, Kind, Summary
from training.cuts.examples import Rows
from training.cuts.generators.draws import between
from training.outliers import laws

LAWS_PER_BATCH, SAMPLES_PER_LAW = 16, 8
KIND_SHARES = 0.5, 0.3, 0.2
SPOILED_SHARE = 0.3


class Batch(NamedTuple):
    """Sorted samples of one size, and the law of the healthy values of each few in turn."""

    rising: np.ndarray
    laws: list[np.ndarray]
    kind: Kind

    @property
    def sizes(self) -> np.ndarray:
        return np.full(len(self.rising), self.rising.shape[1])


def batch(rng: np.random.Generator) -> Batch:
    # Most samples are short, as those are the hardest.
    size = round(between(rng, MIN_RECORDS, rng.choice([200, MAX_CALIBRATED])))
    kind = Kind(rng.choice(len(Kind), p=KIND_SHARES))
    samples, found = zip(*(_samples(rng, size, kind) for _ in range(LAWS_PER_BATCH)), strict=True)
    return Batch(np.sort(np.vstack(samples)), list(found), kind)


def _healthy(
    rng: np.random.Generator, size: int, kind: Kind, limit: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Samples, their law, and the spread of its main part."""
    if kind == Kind.GAP:
        law = laws.gap(rng, min(size, MAX_REFERENCES))
    else:
        law = (laws.field if kind == Kind.FIELD else laws.remoteness)(rng, size)
    unit, shares, twist = laws.spread(law), rng.random((SAMPLES_PER_LAW, size)), rng.random()
    if twist < 0.1:
        # A rare kind may thicken a field's tail. Among distances, it is what outliers look like.
        share = between(rng, 0.01 if kind == Kind.FIELD else (limit + 1) / size, 0.6)
        law = laws.mixed(rng, law, share, rng.uniform(0, 3))
    elif twist < 0.2:
        # A kind that lies apart is healthy only if the sample has more of it than may be outliers.
        share = between(rng, (limit + 1) / size, 0.6)
        law = laws.mixed(rng, law, share, between(rng, 3, 100))
        counts = rng.binomial(size, share, (SAMPLES_PER_LAW, 1)).clip(limit + 1, size - limit - 1)
        shares = np.where(np.arange(size) < counts, 1 - share * shares, (1 - share) * shares)
    elif twist < 0.28:
        law = laws.mostly_zero(rng, law)
    samples = laws.quantile(law, np.sort(shares))
    if kind == Kind.FIELD and rng.random() < 0.1:  # a standardized field
        samples, law = samples - samples.mean(), law - samples.mean()
    if kind == Kind.FIELD and rng.random() < 0.35:  # its low side
        samples, law = -samples, -law[::-1]
    return samples, law, unit


def _samples(rng: np.random.Generator, size: int, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    limit, is_field = int(tail.max_outliers(np.array(size), kind)), kind == Kind.FIELD
    samples, law, unit = _healthy(rng, size, kind, limit)
    if rng.random() < 0.03:
        # A tie at the top is no proof that nothing lies beyond.
        samples = samples.clip(max=laws.quantile(law, 1 - between(rng, 0.005, 0.4)))
    for sample in samples:
        if rng.random() < SPOILED_SHARE:
            _spoil(rng, sample, law, unit, limit)
        if is_field and rng.random() < SPOILED_SHARE / 4:
            mirrored = -sample
            _spoil(rng, mirrored, -law[::-1], unit, limit)
            sample[:] = -mirrored
    if rng.random() < (0.25 if is_field else 0.1):
        step = unit * between(rng, 0.1, 3)
        # A value is at least a multiple of the step if it was within half a step of it.
        return np.rint(samples / step) * step, law + step / 2
    return samples, law


def _spoil(rng: np.random.Generator, sample: np.ndarray, law: np.ndarray, unit: float, limit: int) -> None:
    """Replaces some values by a clump of outliers, or by outliers that are scattered far and wide."""
    count = int(between(rng, 1, limit + 1) if rng.random() < 0.6 else rng.integers(limit) + 1)
    middle = laws.quantile(law, 0.5)
    reach = max(laws.quantile(law, 1 - min(0.1 / len(sample), 0.002)) - middle, unit)
    reach *= np.exp(rng.exponential(1 if rng.random() < 0.7 else 4))
    shape = rng.integers(4)
    if shape == 0:
        far = 1 + between(rng, 0.003, 1) * np.abs(rng.normal(size=count))
    elif shape == 1:
        far = 3 * rng.random(count) ** rng.uniform(0.3, 1.5)
    elif shape == 2:
        far = 1.5 * np.exp(rng.normal(0, rng.uniform(0.05, 0.3), count))
    else:
        far = np.exp(rng.exponential(between(rng, 0.2, 3), count))
    sample[rng.choice(len(sample), count, replace=False)] = middle + reach * far


def robust_rows(batch: Batch, weights: Weights) -> Rows:
    return _rows(batch, tail.robust_summary(batch.rising, batch.sizes, batch.kind))


def clean_rows(batch: Batch, weights: Weights) -> Rows:
    """Without what the robust network leaves out, so that this one learns to allow for its mistakes."""
    left_out = tail.count_outliers(weights, batch.rising, batch.sizes, batch.kind)
    return _rows(batch, tail.clean_summary(batch.rising, batch.sizes - left_out, batch.kind))


def _rows(batch: Batch, summary: Summary) -> Rows:
    """The targets are the true chances beyond the knots, as multiples of the anchor's p-value."""
    knots = np.split(summary.knots[:, -len(EXCESSES) :], len(batch.laws))
    chances = np.vstack([laws.survival(law, at) for law, at in zip(batch.laws, knots, strict=True)])
    targets = chances * np.exp(summary.neg_log_p[:, -1:])
    return Rows(summary.features.astype(np.float32), targets.astype(np.float32), np.ones(len(targets)))
