"""Expectation-maximisation of a mixture of Gaussians, with all the components in each array operation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from isopleth.algorithms.centres.lloyd import Lloyd
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.simd.wide import project

Covariance = Literal["full", "tied", "diag", "spherical"]

# Added to every variance, in units of the field's spread, so that no component collapses onto one point.
MIN_VARIANCE = 1e-4
ROUNDING = 1e-9
# The widest range of a field, in its own spreads, so that squares stay finite.
MAX_RANGE = 1e100
# As in scikit-learn: the gain in a record's mean log likelihood at which a fit has settled.
TOLERANCE = 1e-3
MAX_STEPS = 100
CELLS_AT_ONCE = 1 << 17
MIN_AT_ONCE = 256
# A responsibility below this counts as 0: it would make subnormal numbers, which are slow.
MIN_LOG_RESPONSIBILITY = -60.0


@dataclass(frozen=True)
class Mixture:
    """`(row - centre) @ whitener` has unit variance. A whitener with one axis is a diagonal."""

    centres: np.ndarray
    whiteners: np.ndarray
    log_peaks: np.ndarray  # the log of each component's weighted density at its centre, up to a constant

    def costs(self, coordinates: np.ndarray) -> np.ndarray:
        """Rows x components: the negative log of the weighted density, but for a constant."""
        squares = []
        for centre, whitener in zip(self.centres, self.whiteners, strict=True):
            is_full = whitener.ndim == 2
            gaps = project(coordinates, centre, whitener) if is_full else (coordinates - centre) * whitener
            squares.append(np.einsum("rf,rf->r", gaps, gaps))
        return np.stack(squares).T / 2 - self.log_peaks


class MixtureEM:
    """Fits rows in units of their own spread, so that the floor on variances suits any scale."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, covariance: Covariance) -> None:
        self._covariance, self._is_diagonal = covariance, covariance in ("diag", "spherical")
        self._origin, self._weights = np.median(rows, axis=0), weights / weights.sum()
        gaps = np.ascontiguousarray((rows - self._origin).T)
        spreads = np.array([np.median(np.abs(field[field != 0])) if field.any() else 0.0 for field in gaps])
        spreads = np.maximum(spreads, np.abs(gaps).max(axis=1) / MAX_RANGE)
        self._units = np.where((spreads > 0) & (covariance != "spherical"), spreads, spreads.max() or 1.0)
        self._fields = gaps / self._units[:, None]
        self._lloyd, self._own_lloyd = Lloyd(self._fields.T, weights), Lloyd(rows, weights)

    def start(
        self, count: int, tries: int, seed: int, progress: Progress, *, in_own_units: bool
    ) -> np.ndarray:
        """Scaled centres from k-means. Scaling shrinks a field that parts groups, so it may mislead."""
        if in_own_units:
            return self.scaled(self._own_lloyd.best(count, tries, seed, progress).centres)
        return self._lloyd.best(count, tries, seed, progress).centres

    def scaled(self, centres: np.ndarray) -> np.ndarray:
        """From the rows' units to those of their spread."""
        return (centres - self._origin) / self._units

    def unscaled(self, centres: np.ndarray) -> np.ndarray:
        return centres * self._units + self._origin

    def best(self, starts: Sequence[np.ndarray], progress: Progress) -> tuple[Mixture, float, np.ndarray]:
        """The mixture with the lowest BIC from these scaled centres, that BIC, and its start."""
        fits, tried = [], list[np.ndarray]()
        for at, centres in enumerate(starts):
            # Where groups are clear, every start finds the same centres, and EM would only repeat itself.
            ordered = centres[np.lexsort(centres.T)]
            if not any(np.allclose(ordered, earlier) for earlier in tried):
                tried.append(ordered)
                step = progress.between(at / len(starts), (at + 1) / len(starts))
                fits.append((*self.fitted(centres, step), centres))
        return min(fits, key=lambda fit: fit[1])

    def fitted(self, centres: np.ndarray, progress: Progress) -> tuple[Mixture, float]:
        """EM from scaled centres. Returns the mixture, in the rows' units, and its BIC."""
        (count, width), size = centres.shape, len(self._weights)
        chunks = spans(size, max(CELLS_AT_ONCE // centres.size, MIN_AT_ONCE))
        # Such narrow components make the first E-step assign each row to its nearest centre.
        mixture, likelihood = Mixture(centres, np.full(centres.shape, 1e6), np.zeros(count)), -math.inf
        for step in range(MAX_STEPS):
            stage = progress.between(step / MAX_STEPS, (step + 1) / MAX_STEPS)
            sums = stage.map(partial(self._e_step, mixture), chunks)
            total, *moments = (np.sum(each, axis=0) for each in zip(*sums, strict=True))
            before, likelihood = likelihood, float(total)
            mixture = self._m_step(mixture.centres, *moments)
            if step > 1 and likelihood - before < TOLERANCE:
                break
        units = self._units if self._is_diagonal else self._units[:, None]
        log_volume = np.log(self._units).sum()
        deviance = size * (width * math.log(2 * math.pi) + 2 * log_volume - 2 * likelihood)
        shapes = {"full": count * width * (width + 1) / 2, "tied": width * (width + 1) / 2}
        parameters = count * (width + 1) - 1 + (shapes | {"diag": count * width}).get(self._covariance, count)
        own = self.unscaled(mixture.centres), mixture.whiteners / units
        return Mixture(*own, mixture.log_peaks - log_volume), float(deviance + parameters * math.log(size))

    def _e_step(self, mixture: Mixture, span: tuple[int, int]) -> tuple[np.ndarray, ...]:
        """For some rows: the log likelihood, and each component's mass and moments about its centre."""
        weights, whiteners = self._weights[slice(*span)], mixture.whiteners
        gaps = self._fields[:, slice(*span)] - mixture.centres[:, :, None]
        white = whiteners[:, :, None] * gaps if whiteners.ndim == 2 else whiteners.transpose(0, 2, 1) @ gaps
        logs = mixture.log_peaks[:, None] - np.einsum("cfr,cfr->cr", white, white) / 2
        best = logs.max(axis=0)
        logs = np.maximum(logs - best, MIN_LOG_RESPONSIBILITY)
        responsibilities = np.exp(logs) - np.exp(MIN_LOG_RESPONSIBILITY)
        totals = responsibilities.sum(axis=0)
        responsibilities *= weights / totals
        weighted = np.multiply(gaps, responsibilities[:, None], out=white)
        if self._is_diagonal:
            squares = np.einsum("cfr,cfr->cf", weighted, gaps)
        else:
            squares = weighted @ gaps.transpose(0, 2, 1)
        likelihood = (weights * (np.log(totals) + best)).sum()
        return likelihood, responsibilities.sum(axis=1), weighted.sum(axis=2), squares

    def _m_step(
        self, centres: np.ndarray, masses: np.ndarray, sums: np.ndarray, squares: np.ndarray
    ) -> Mixture:
        masses = np.maximum(masses, 1e-30)
        shifts = sums / masses[:, None]
        if self._is_diagonal:
            variances = np.maximum(squares / masses[:, None] - shifts**2, 0) + MIN_VARIANCE
            if self._covariance == "spherical":
                variances[:] = variances.mean(axis=1, keepdims=True)
            whiteners = diagonals = variances**-0.5
        else:
            moments, identity = squares / masses[:, None, None], np.eye(centres.shape[1])
            # With a far outlier, rounding could exceed MIN_VARIANCE and make the matrix indefinite.
            covariances = moments * (1 + ROUNDING * identity) - shifts[:, :, None] * shifts[:, None]
            if self._covariance == "tied":
                covariances[:] = np.tensordot(masses, covariances, 1)
            roots = np.linalg.cholesky(covariances + MIN_VARIANCE * identity)
            whiteners = np.ascontiguousarray(np.linalg.inv(roots).transpose(0, 2, 1))
            diagonals = np.diagonal(whiteners, axis1=1, axis2=2)
        return Mixture(centres + shifts, whiteners, np.log(masses) + np.log(diagonals).sum(axis=1))
