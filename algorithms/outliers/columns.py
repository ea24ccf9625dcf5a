"""What the detectors can read from the coordinates of points, besides their distances."""

import math
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.medians import medians
from isopleth.algorithms.core.points import Curve, Norm, Part, Points
from isopleth.algorithms.distances.composite import Distance
from isopleth.algorithms.outliers.priors import (
    INSPECTED_RECORDS,
    MIN_FOR_EXCEPTION,
    MIN_RAISED_FLAGS,
    MIN_RECORDS,
    NEGLIGIBLE_SHARE,
    ODDS_OF_VARYING,
    SPREAD_PARTS,
)
from isopleth.algorithms.tables.headings import suggests


class Numbers:
    """The plain numbers that count in the distance, side by side.

    A number `is_graded` if no one value fills half of it. The others are flags, and count as `is_varied` only
    where most records have several of them raised.
    """

    def __init__(self, sample: Points) -> None:
        self.parts = [index for index, part in enumerate(sample.parts) if _is_flat(part)]
        spreads, ranges, graded = [np.zeros(0)], [np.zeros(0)], [np.zeros(0, bool)]
        for part in (sample.parts[index] for index in self.parts):
            ordered, unit = _inspected(part), _unit(part)
            outer = len(ordered) // SPREAD_PARTS
            spreads.append(unit * (ordered[-1 - outer] - ordered[outer]))
            ranges.append(unit * (ordered[-1] - ordered[0]))
            graded.append(_is_graded(ordered))
        spread, whole = np.concatenate(spreads), np.concatenate(ranges)
        usual = np.median(spread[spread > 0]) if spread.any() else 0
        self._kept = (spread == 0) | (whole >= NEGLIGIBLE_SHARE * usual)
        self.count = int(np.count_nonzero(self._kept))
        self.is_graded = self.is_varied = np.concatenate(graded)[self._kept]
        if not self.is_graded.all():
            flags = self.of(sample)[:INSPECTED_RECORDS, ~self.is_graded]
            raised = np.count_nonzero(np.abs(flags - medians(flags, axis=0)) > 0, axis=1)
            if np.median(raised) >= MIN_RAISED_FLAGS:
                self.is_varied = np.ones(self.count, bool)

    def of(self, points: Points) -> np.ndarray:
        """Records x numbers, with NaN where one is missing."""
        blocks = [points.parts[index].coordinates for index in self.parts]
        matrix = blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)
        return matrix if self.count == len(self._kept) else matrix[:, self._kept]


class Constants:
    """The numbers and categories that had one value throughout a table."""

    def __init__(self, sample: Points, points: Points) -> None:
        # The part, its columns, their values, and how many records had them.
        self._found: list[tuple[int, np.ndarray, np.ndarray, int]] = []
        exceptions: set[int] = set()
        for index, (some, part) in enumerate(zip(sample.parts, points.parts, strict=True)):
            if not (_is_flat(some) or (_is_known(some) and some.geometry.norm == Norm.MISMATCHES)):
                continue
            ordered = _inspected(some)
            if len(columns := np.flatnonzero(ordered[1] == ordered[-2])):
                known = int(np.count_nonzero(part.present))
                others = (_differs(part, c, ordered[1, c]).nonzero()[0][:2].tolist() for c in columns)
                differing = np.zeros(len(columns), int)
                for place, rows in enumerate(others):
                    differing[place] = len(rows)
                    exceptions.update(rows if len(rows) == 1 else ())
                if len(columns := columns[differing <= (known >= MIN_FOR_EXCEPTION)]):
                    self._found.append((index, columns, ordered[1, columns], known))
        # A few records that are a field's only exception are faults. More show a sparse table, in which a
        # fresh record is as likely to be the first to differ in some field (Good 1953).
        self.sparsity = max(0, len(exceptions) - 1 - len(points) // MIN_FOR_EXCEPTION) / len(points)

    def neg_log_p(self, queries: Points) -> np.ndarray:
        """Of each query's change in a constant, or 0."""
        against = np.zeros(len(queries))  # how many records had a value from which it differs
        for index, columns, values, known in self._found:
            differs = _differs(queries.parts[index], columns, values).any(axis=1)
            np.maximum(against, known * differs, out=against)
        # If a field can vary, at any rate, it holds for n records and then changes with p = 1 / n ** 2.
        neg_log_p = np.log1p(against**2 / ODDS_OF_VARYING)
        return np.minimum(neg_log_p, -math.log(self.sparsity)) if self.sparsity else neg_log_p


class Categories:
    """The values that each category took in a table, where it took several."""

    def __init__(self, points: Points, open_parts: Collection[int]) -> None:
        """`open_parts` are expected to take new values."""
        # The part, its values, and the -log p of any other.
        self._found: list[tuple[int, pa.Array, float]] = []
        for index, part in enumerate(points.parts):
            is_category = _is_known(part) and part.geometry.norm == Norm.MISMATCHES
            if is_category and part.coordinates.shape[1] == 1 and index not in open_parts:
                values, counts = pc.value_counts(part.coordinates[part.present, 0]).flatten()
                if len(values) > 1:
                    self._found.append((index, values, -math.log(_chance_of_new(counts.to_numpy()))))

    def neg_log_p(self, queries: Points) -> np.ndarray:
        """The -log p of each query's least likely new value, or 0. The categories share one test."""
        neg_log_p = np.zeros(len(queries))
        for index, values, of_new in self._found:
            part = queries.parts[index]
            is_seen = pc.is_in(part.coordinates[:, 0], values).to_numpy(zero_copy_only=False)
            is_new = part.present & ~is_seen
            np.maximum(neg_log_p, is_new * (of_new - math.log(len(self._found))), out=neg_log_p)
        return neg_log_p


def names_batch(name: str) -> bool:
    """Whether later records will have other values of this field, as of `run_id` or `month`."""
    return suggests(name, "key") or suggests(name, "calendar")


def batch_parts(distance: Distance) -> set[int]:
    """The parts of the terms that compare such a field."""
    parts = distance.by_term(np.arange(sum(distance.part_counts)))
    terms = zip(distance.parsed, parts, strict=True)
    return {int(part) for term, own in terms if any(map(names_batch, term.fields)) for part in own}


def _chance_of_new(counts: np.ndarray) -> float:
    """The share of records whose value was seen once (Good 1953).

    If no value was seen just once, the chance falls as the rarest value gets more common.
    """
    return np.count_nonzero(counts == counts.min()) / counts.min() / counts.sum()


def graded_parts(sample: Points) -> list[int]:
    """The parts that are not categories or flags, whose rarer values would pass for clumps of outliers."""
    return [
        index
        for index, part in enumerate(sample.parts)
        if (part.factor and part.comparer)
        or (_is_known(part) and part.geometry.norm != Norm.MISMATCHES and _is_graded(_inspected(part)).any())
    ]


def _differs(part: Part, columns: np.ndarray | np.integer, values: np.ndarray) -> np.ndarray:
    """False for a missing value."""
    return np.abs(part.coordinates[:, columns] - values) > 0


def _is_known(part: Part) -> bool:
    """Whether it counts, its coordinates are its values, and enough records have them."""
    return bool(part.factor and not part.comparer and np.count_nonzero(part.present) >= MIN_RECORDS)


def _is_flat(part: Part) -> bool:
    geometry = part.geometry
    is_straight = geometry.curve in (Curve.IDENTITY, Curve.ROOT)
    return _is_known(part) and is_straight and geometry.norm not in (Norm.CYCLIC, Norm.MISMATCHES)


def _inspected(part: Part) -> np.ndarray:
    """Some of the part's known values, with each column in rising order."""
    return np.sort(part.coordinates[part.present.nonzero()[0][:INSPECTED_RECORDS]], axis=0)


def _is_graded(ordered: np.ndarray) -> np.ndarray:
    """True where no one value fills half of a column."""
    return 2 * (ordered == ordered[len(ordered) // 2]).sum(axis=0) < len(ordered)


def _unit(part: Part) -> float:
    """What a step along one of the part's coordinates adds to the distance."""
    slope = part.factor * part.geometry.stretch
    is_squared = (part.geometry.norm, part.geometry.curve) == (Norm.SQUARES, Curve.IDENTITY)
    return slope**0.5 if is_squared else slope
