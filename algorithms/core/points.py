"""Records as the engine sees them: one `Part` for each summand of the distance."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.kernel import Kernel

# Compiled code compares this many points at once, one in each SIMD lane. `kernel.pxd` has the same number.
LANES = 16


class Norm(IntEnum):
    """How the differences (gaps) between two points' coordinates are combined into one number."""

    SQUARES = 0
    SUM = 1
    LARGEST = 2
    POWERS = 3  # the sum of gap ** parameter
    MISMATCHES = 4  # how many differ; coordinates are whole-number codes
    CYCLIC = 5  # the sum of gaps on a circle; coordinates lie in [0, parameter)


class Curve(IntEnum):
    """The rising function that turns the combined gaps s into a distance."""

    IDENTITY = 0
    ROOT = 1  # sqrt(s); s ** (1 / parameter) after POWERS
    ARC = 2  # the angle of a squared chord of the unit sphere
    GAUSSIAN = 3  # 1 - exp(-s)


@dataclass(frozen=True)
class Geometry:
    """`stretch * curve(norm(gaps))`."""

    norm: Norm = Norm.SQUARES
    curve: Curve = Curve.ROOT
    parameter: float = 0.0
    stretch: float = 1.0


def offsets_for(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths start, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


@dataclass(frozen=True)
class Ragged:
    """Row i holds `values[offsets[i]:offsets[i + 1]]`. Offsets are int64, from 0; `values` may be 2-D."""

    offsets: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.values.nbytes

    def __getitem__(self, rows: np.ndarray) -> "Ragged":
        """Each run is taken as one Arrow string of bytes, which needs no index for each value."""
        dtype, shape = self.values.dtype, self.values.shape[1:]
        size = dtype.itemsize * math.prod(shape)
        buffers = [None, pa.py_buffer(self.offsets * size), pa.py_buffer(np.ascontiguousarray(self.values))]
        _, ends, data = pa.Array.from_buffers(pa.large_binary(), len(self), buffers).take(rows).buffers()
        offsets = np.frombuffer(ends, np.int64, len(rows) + 1) // size
        return Ragged(offsets, np.ndarray((offsets[-1], *shape), dtype, data))


Payload = tuple[np.ndarray | Ragged, ...]


class Comparer(ABC):
    """Makes the kernels of a metric whose coordinates give only a lower bound of its distance."""

    # Whether the coordinates' bound is tried on each pair before the kernel, as well as on the tree's boxes.
    screened = True

    @abstractmethod
    def prepare(self, references: Payload) -> Callable[[Payload], Kernel]:
        """Do the work that depends on the references alone. The result makes a kernel for some queries."""

    @abstractmethod
    def nanoseconds(self, references: Payload) -> float:
        """The rough cost of one pair: it orders the parts and estimates a fit's time."""

    def measured_share(self, rows: int) -> float:
        """For the plan: the rough share of all pairs that the bounds leave to be measured in full."""
        return 1.0

    def filter_name(self, cutoff: float) -> str | None:
        """For the plan: the index behind the kernel's `shortlist` at this cutoff, if one applies."""
        return None


@dataclass(frozen=True)
class Part:
    """One summand, `factor * d`, for each of some records.

    Without a `comparer`, d is the geometry on `coordinates` (rows x columns, C order, float64). With one, d
    comes from its kernel on `payload`, and the coordinates, which may have no columns, give a lower bound.
    Rows that are not `present` have NaN coordinates and an empty or zero payload. Records with equal bytes
    here are collapsed into one point, so equal values must be encoded alike.
    """

    weight: float
    factor: float
    present: np.ndarray
    coordinates: np.ndarray
    geometry: Geometry = Geometry()
    payload: Payload = ()
    comparer: Comparer | None = None

    @property
    def is_complete(self) -> bool:
        return np.count_nonzero(self.present) == len(self.present)

    def take(self, rows: np.ndarray) -> "Part":
        payload = tuple(array[rows] for array in self.payload)
        present, coordinates = self.present.take(rows), self.coordinates.take(rows, axis=0)
        return Part(self.weight, self.factor, present, coordinates, self.geometry, payload, self.comparer)


@dataclass(frozen=True)
class Points:
    """The distance of two points sums the parts that both have, scaled up to the full weight."""

    parts: tuple[Part, ...]

    def __len__(self) -> int:
        return len(self.parts[0].present)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for part in self.parts for array in (part.coordinates, *part.payload))

    def take(self, rows: np.ndarray) -> "Points":
        return Points(tuple(part.take(rows) for part in self.parts))

    @property
    def is_complete(self) -> bool:
        return all(part.is_complete for part in self.parts)

    def complete(self) -> np.ndarray:
        """Which points have every part."""
        return np.logical_and.reduce([part.present for part in self.parts])

    def comparable(self) -> np.ndarray:
        """Which points have values for over half of the weight.

        A point with fewer is near anything that agrees on those few, so it could link any two clusters.
        """
        return self.parts[0].present if self.is_complete else self.known_share() > 0.5 + 1e-9

    def known_share(self) -> np.ndarray:
        """The share of the weight that each point has values for."""
        known = sum((part.weight * part.present for part in self.parts), start=np.zeros(len(self)))
        return known / sum(part.weight for part in self.parts)
