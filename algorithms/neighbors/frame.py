"""References laid out for the kernels, ready to be paired with any queries."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part, Points
from isopleth.algorithms.neighbors.simd.blocks import Blocks
from isopleth.algorithms.neighbors.simd.pairwise import Surrogate
from isopleth.algorithms.neighbors.simd.probe import Pairing

KEYS_ARE_DISTANCES = Geometry(curve=Curve.IDENTITY)


def keyed(points: Points) -> tuple[list[Part], Surrogate]:
    """Parts whose sum, the key, is in the order of the distance, and what turns a key into the distance."""
    if len(points.parts) > 1:
        return list(points.parts), Surrogate(KEYS_ARE_DISTANCES, 1.0)
    (part,) = points.parts
    geometry, rest = part.geometry, KEYS_ARE_DISTANCES
    if part.comparer is None and geometry.norm != Norm.POWERS:
        geometry, rest = Geometry(geometry.norm, Curve.IDENTITY, geometry.parameter), geometry
    key = Part(part.weight, 1.0, part.present, part.coordinates, geometry, part.payload, part.comparer)
    return [key], Surrogate(rest, part.factor)


def _lanes_compute(part: Part) -> bool:
    geometry = part.geometry
    return part.comparer is None and geometry.norm != Norm.POWERS and geometry.curve <= Curve.ROOT


def exact_first(parts: Sequence[Part]) -> list[Part]:
    """The order of summation."""
    return sorted(parts, key=lambda part: not _lanes_compute(part))


def payloads_at(parts: Sequence[Part], rows: np.ndarray) -> list[Part]:
    return [
        replace(part, payload=tuple(array[rows] for array in part.payload)) if part.payload else part
        for part in parts
    ]


def _blocks(parts: Sequence[Part], rows: np.ndarray | None = None) -> Blocks:
    present = None
    if not all(part.is_complete for part in parts):
        present = np.stack([part.present if rows is None else part.present[rows] for part in parts])
    return Blocks([part.coordinates for part in parts], rows, present)


class Frame:
    """`parts` come from `exact_first`. With `rows`, their payloads are already `payloads_at` those."""

    def __init__(self, parts: list[Part], rows: np.ndarray | None = None) -> None:
        self.blocks = _blocks(parts, rows)
        self._parts = parts
        self._exact_count = sum(map(_lanes_compute, parts))
        self._makers = [part.comparer.prepare(part.payload) if part.comparer else None for part in parts]
        costs = {i: part.comparer.nanoseconds(part.payload) for i, part in enumerate(parts) if part.comparer}
        self._by_cost = np.array(sorted(costs, key=costs.__getitem__), np.int32)
        self.kernel_nanoseconds = sum(costs.values())

    def pair(self, queries: list[Part] | None = None) -> Pairing:
        """With no queries, the references with themselves."""
        parts, blocks = (self._parts, self.blocks) if queries is None else (queries, _blocks(queries))
        kernels = [
            make(part.payload) if make else None for make, part in zip(self._makers, parts, strict=True)
        ]
        return Pairing(self._parts, self._exact_count, kernels, self._by_cost, blocks, self.blocks)
