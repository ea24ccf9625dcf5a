"""Four ways for a record to be far from the rest. Each sees what the others miss."""

from typing import ClassVar, Protocol

import numpy as np

from isopleth.algorithms.core.points import Curve, Norm, Part, Points
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.neighbors.canonical import content_hashes
from isopleth.algorithms.neighbors.pairs import References
from isopleth.algorithms.neighbors.space import Space
from isopleth.algorithms.outliers.contamination import Suspicion
from isopleth.algorithms.outliers.simd.detectors import (
    largest_offsets,
    mean_gaps,
    mean_of_nearest,
    whitened_norms,
)

NEIGHBOURS = 5
LANDMARKS = 16 * 16
# Distances to the landmarks stay in the processor's cache at this many rows a time.
ROWS_PER_CHUNK = 512
MAX_WHITENED = 128
ROWS_PER_WHITENED = 8
CORE_SHARE = 0.8
# Directions with less than this share of the mean variance are not magnified further.
RIDGE = 0.01


class OutlierDetector(Protocol):
    suspicion: ClassVar[Suspicion]

    def measure(self, queries: Points, progress: Progress, out: np.ndarray) -> None: ...


class Neighbourhood:
    """The mean distance to the nearest records: it finds a record in a hole, however small the hole."""

    suspicion: ClassVar = Suspicion(room=4)

    def __init__(self, references: Points, progress: Progress, count: int = NEIGHBOURS) -> None:
        self.space, self._count = Space(references, progress), count

    def measure(self, queries: Points, progress: Progress, out: np.ndarray) -> None:
        found = self.space.nearest(self._count + 1, progress, queries=queries)
        mean_gaps(found.distances, found.indices, self.space.counts, out)
        _discount_missing(queries, out)


class Subsamples:
    """The distance to the nearest of a few records (Sugiyama and Borgwardt 2013): clumps cannot hide."""

    suspicion: ClassVar = Suspicion(room=1.5)

    def __init__(self, sample: Points, parts: list[int]) -> None:
        self._parts = parts
        sample = self._narrowed(sample)
        chosen = np.arange(LANDMARKS)
        if len(sample) < LANDMARKS:
            chosen = scattered(LANDMARKS) % len(sample)
        self._landmarks = References(landmarks := sample.take(chosen))
        # A landmark with no copy in the sample is not its own neighbour.
        hashes = content_hashes(sample)
        ordered, wanted = np.sort(hashes), hashes[chosen]
        copies = ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)
        self._at_zero = np.where(copies == 1, np.inf, 0.0)
        self._present, self._is_complete = _presence(landmarks), landmarks.is_complete

    def _narrowed(self, points: Points) -> Points:
        return Points(tuple(points.parts[index] for index in self._parts))

    def measure(self, queries: Points, progress: Progress, out: np.ndarray) -> None:
        queries = self._narrowed(queries)
        is_complete = self._is_complete and queries.is_complete

        def measure_span(span: tuple[int, int]) -> None:
            some = queries if span == (0, len(queries)) else queries.take(np.arange(*span))
            distances = self._landmarks.matrix(some)
            if not is_complete:
                # A record that has other fields than a landmark is not that landmark, even at no distance.
                rows, columns = (distances == 0).nonzero()
                differs = (_presence(some)[rows] != self._present[columns]).any(axis=1)
                distances[rows[differs], columns[differs]] = 1e-300
            mean_of_nearest(distances, self._at_zero, out[span[0] : span[1]])

        progress.map(measure_span, spans(len(queries), ROWS_PER_CHUNK))
        _discount_missing(queries, out)


class Ellipsoid:
    """The Mahalanobis distance from the core of the data: it finds numbers that do not go together."""

    suspicion: ClassVar = Suspicion(radial=True)

    def __init__(self, sample: Points, columns: dict[int, np.ndarray], remoteness: np.ndarray) -> None:
        self._columns = columns
        units = np.concatenate([np.full(len(kept), _unit(sample.parts[i])) for i, kept in columns.items()])
        coordinates = self._coordinates(sample)
        complete = np.flatnonzero(np.logical_and.reduce([sample.parts[index].present for index in columns]))
        coordinates, remoteness = coordinates.take(complete, axis=0), remoteness[complete]
        size = int(CORE_SHARE * len(coordinates))
        # Concentration steps (Rousseeuw and Van Driessen 1999).
        for _ in range(3):
            core = np.flatnonzero(remoteness <= np.partition(remoteness, size)[size])
            centred = coordinates.take(core, axis=0)
            self._centre = _column_means(centred)
            centred -= self._centre
            centred *= units
            variances, axes = np.linalg.eigh(centred.T @ centred / len(core))
            spreads = np.sqrt(variances + RIDGE * variances.mean() + 1e-200)
            self._axes = np.ascontiguousarray(units[:, None] * axes / spreads)
            remoteness = np.empty(len(coordinates))
            whitened_norms(coordinates, self._centre, self._axes, remoteness)
        # The core drew the ellipsoid towards itself. This is what leaving each of its records out would add.
        self.left_out_factors = np.ones(len(sample))
        leverage = (1 + remoteness[core] ** 2) / len(core)
        self.left_out_factors[complete[core]] = 1 / np.sqrt(np.maximum(1 - leverage, 0.25))

    def _coordinates(self, points: Points) -> np.ndarray:
        blocks = [(points.parts[index].coordinates, kept) for index, kept in self._columns.items()]
        return np.concatenate([x if len(kept) == x.shape[1] else x[:, kept] for x, kept in blocks], axis=1)

    def measure(self, queries: Points, progress: Progress, out: np.ndarray) -> None:
        whitened_norms(self._coordinates(queries), self._centre, self._axes, out)


class Box:
    """The largest deviation of any one number, which a sum over many fields would dilute."""

    suspicion: ClassVar = Suspicion(largest_clump=0.001, radial=True)  # a flag's rarer value is healthy

    def __init__(self, sample: Points, parts: list[int]) -> None:
        self._parts = parts
        known = [sample.parts[i].coordinates.compress(sample.parts[i].present, axis=0) for i in parts]
        means = list(map(_column_means, known))
        self._centre = np.concatenate(means)
        variances = np.concatenate([_column_means((x - m) ** 2) for x, m in zip(known, means, strict=True)])
        self._weights = deviation_weights(variances, column_units(sample, parts))

    def measure(self, queries: Points, progress: Progress, out: np.ndarray) -> None:
        largest_offsets(side_by_side(queries, self._parts), self._centre, self._weights, out)


def _column_means(matrix: np.ndarray) -> np.ndarray:
    """Several times as fast as `mean`, which takes a short row at a time."""
    return np.einsum("ij->j", matrix) / len(matrix)


def side_by_side(points: Points, parts: list[int]) -> np.ndarray:
    blocks = [points.parts[index].coordinates for index in parts]
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)


def column_units(points: Points, parts: list[int]) -> np.ndarray:
    chosen = [points.parts[index] for index in parts]
    return np.repeat(list(map(_unit, chosen)), [part.coordinates.shape[1] for part in chosen])


def deviation_weights(variances: np.ndarray, units: np.ndarray) -> np.ndarray:
    """One over each column's spread, but less for a column that hardly counts in the distance."""
    variances = variances * units**2
    usual = np.median(variances[variances > 0]) if variances.any() else 1.0
    return units / np.sqrt(variances + RIDGE * usual)


def _presence(points: Points) -> np.ndarray:
    return np.array([part.present for part in points.parts]).T


def _discount_missing(queries: Points, distances: np.ndarray) -> None:
    """Takes back the scaling up to full weight, under which a missing value could make an outlier."""
    if not queries.is_complete and any(part.weight for part in queries.parts):
        distances *= queries.known_share()


def scattered(count: int) -> np.ndarray:
    """A fixed order of `range(count)` whose every prefix is spread evenly over the range."""
    return np.argsort(np.arange(count) * 0.6180339887498949 % 1, kind="stable")


def graded_parts(sample: Points) -> list[int]:
    """The parts that are not categories or flags, whose rarer values would pass for clumps of outliers."""
    return [
        index
        for index, part in enumerate(sample.parts)
        if part.factor
        and part.present.any()
        and (part.comparer or (part.geometry.norm != Norm.MISMATCHES and _graded_columns(part).any()))
    ]


def flat_parts(sample: Points) -> list[int]:
    """The parts whose coordinates are plain numbers."""
    return [
        index
        for index, part in enumerate(sample.parts)
        if part.factor
        and not part.comparer
        and part.geometry.norm not in (Norm.CYCLIC, Norm.MISMATCHES)
        and part.geometry.curve in (Curve.IDENTITY, Curve.ROOT)
        and part.present.any()
    ]


def whitened_columns(sample: Points, parts: list[int]) -> dict[int, np.ndarray]:
    """By part, the graded columns. There are none if the sample is too small to estimate them."""
    columns, complete = {}, np.ones(len(sample), dtype=bool)
    for index in parts:
        part = sample.parts[index]
        if np.count_nonzero(complete & part.present) > 0.7 * len(sample):
            columns[index] = np.flatnonzero(_graded_columns(part))
            complete &= part.present
    width = sum(map(len, columns.values()))
    return columns if width <= min(MAX_WHITENED, complete.sum() / ROWS_PER_WHITENED) else {}


def _graded_columns(part: Part) -> np.ndarray:
    """True where no one value fills half of a column."""
    known = np.sort(part.coordinates[:LANDMARKS][part.present[:LANDMARKS]], axis=0)
    middle = known[len(known) // 2 : len(known) // 2 + 1]
    return 2 * (known == middle).sum(axis=0) < len(known)


def _unit(part: Part) -> float:
    """What a step along one of the part's coordinates adds to the distance."""
    slope = part.factor * part.geometry.stretch
    is_squared = (part.geometry.norm, part.geometry.curve) == (Norm.SQUARES, Curve.IDENTITY)
    return slope**0.5 if is_squared else slope
