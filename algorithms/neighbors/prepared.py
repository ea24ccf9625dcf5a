"""The points that are searched (references), laid out once for comparison with any queries."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isopleth.algorithms.core.points import Curve, Geometry, Norm, Part, Points
from isopleth.algorithms.neighbors.simd.blocks import Blocks
from isopleth.algorithms.neighbors.simd.evaluator import Pairing
from isopleth.algorithms.neighbors.simd.pairwise import Surrogate

IDENTITY = Geometry(curve=Curve.IDENTITY)


def surrogate_parts(points: Points) -> tuple[list[Part], Surrogate]:
    """Parts whose sum is a surrogate of the distance, and the `Surrogate` that converts it back."""
    if len(points.parts) > 1:
        return list(points.parts), Surrogate(IDENTITY, 1.0)
    (part,) = points.parts
    geometry, rest = part.geometry, IDENTITY
    if part.comparer is None and geometry.norm != Norm.POWERS:
        geometry, rest = Geometry(geometry.norm, Curve.IDENTITY, geometry.parameter), geometry
    surrogate = Part(part.weight, 1.0, part.present, part.coordinates, geometry, part.payload, part.comparer)
    return [surrogate], Surrogate(rest, part.factor)


def _is_exact_in_simd(part: Part) -> bool:
    geometry = part.geometry
    return part.comparer is None and geometry.norm != Norm.POWERS and geometry.curve <= Curve.ROOT


def exact_first(parts: Sequence[Part]) -> list[Part]:
    """The order in which parts are summed: first those that SIMD code computes exactly from coordinates."""
    return sorted(parts, key=lambda part: not _is_exact_in_simd(part))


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


class PreparedParts:
    """`parts` are in `exact_first` order. With `rows`, their payloads must already hold only those rows."""

    def __init__(self, parts: list[Part], rows: np.ndarray | None = None) -> None:
        self.blocks = _blocks(parts, rows)
        self._parts = parts
        self._exact_count = sum(map(_is_exact_in_simd, parts))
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
