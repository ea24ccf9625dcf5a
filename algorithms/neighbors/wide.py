"""Wide vectors, such as embeddings: a kernel gives the distance, and principal axes bound it from below."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from isopleth.algorithms.core.kernel import Kernel
from isopleth.algorithms.core.points import Comparer, Geometry, Norm, Part, Payload
from isopleth.algorithms.core.progress import Progress
from isopleth.algorithms.neighbors.simd.wide import ROWS_PER_TASK, WideKernel, orthonormal, project, rounded

MIN_WIDE_COLUMNS = 24
AXES = 16
# The axes are estimated from this many vectors, in this many steps of power iteration.
SAMPLE = 1024
POWER_STEPS = 3


def is_wide(part: Part) -> bool:
    return (
        part.coordinates.shape[1] >= MIN_WIDE_COLUMNS
        and part.comparer is None
        and part.geometry.norm == Norm.SQUARES
    )


@dataclass(frozen=True)
class WideComparer(Comparer):
    geometry: Geometry
    screened = False

    def prepare(self, references: Payload) -> Callable[[Payload], Kernel]:
        return partial(WideKernel, self.geometry, references)

    def nanoseconds(self, references: Payload) -> float:
        vectors = references[0]
        assert isinstance(vectors, np.ndarray)
        return 0.3 + vectors.shape[1] / 150


def with_kernel(part: Part) -> Part:
    """The same distances from a kernel, with no coordinates to prune by."""
    vectors = np.ascontiguousarray(part.coordinates)
    return replace(part, coordinates=vectors[:, :0], payload=(vectors,), comparer=WideComparer(part.geometry))


class PrincipalAxes:
    """Rough principal axes. Any orthonormal axes give lower bounds, so their quality only affects speed."""

    def __init__(self, part: Part, rows: np.ndarray) -> None:
        sample = part.coordinates[rows[part.present[rows]][:SAMPLE]]
        width = sample.shape[1]
        self.centre = sample.sum(axis=0) / max(len(sample), 1)
        self.axes = orthonormal(np.random.default_rng(0).random((width, AXES)) - 0.5)
        columns = np.ascontiguousarray((sample - self.centre).T)
        columns /= np.abs(columns).max(initial=1e-300)
        for _ in range(POWER_STEPS):
            along = project(np.ascontiguousarray(columns.T), np.zeros(width), self.axes)
            turned = project(columns, np.zeros(len(sample)), along)
            # The old axes keep the new ones independent where the sample spans fewer.
            self.axes = orthonormal(turned + self.axes * np.abs(turned).max(initial=1e-30) * 1e-4)

    def bounded(self, part: Part, progress: Progress) -> Part:
        """`with_kernel`, with the axes as coordinates."""
        pieces = np.array_split(part.coordinates, len(part.coordinates) // ROWS_PER_TASK + 1)
        along = progress.map(
            lambda piece: project(np.ascontiguousarray(piece), self.centre, self.axes), pieces
        )
        return replace(with_kernel(part), coordinates=np.concatenate(along))

    def filtered(self, part: Part, rows: np.ndarray, progress: Progress) -> Part:
        """A `bounded` part whose kernel takes these rows, and skips far pairs."""
        # Read-only vectors are the caller's own memory, which may change after the fit.
        vectors = np.require(part.payload[0], requirements="W")
        return replace(part, payload=(vectors, rows, *rounded(vectors, rows, self.centre, progress)))
