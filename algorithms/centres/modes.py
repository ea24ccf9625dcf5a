"""Mean shift: every point climbs the kernel density, and those that reach one mode are a cluster."""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.centres.simd.climb import GAUSSIAN_REACH, Climber, ModeMerger
from isopleth.algorithms.core.merge_tree import follow_links
from isopleth.algorithms.core.progress import Progress, spans
from isopleth.algorithms.core.sampling import evenly
from isopleth.algorithms.distances.euclidean import as_points
from isopleth.algorithms.neighbors.boxes import Boxes, in_lanes, levels
from isopleth.algorithms.neighbors.space import Space

# In bandwidths: the step at which a climb has converged, and the grid cell in which climbers merge.
TOLERANCE = 1e-3
CELL = 1 / 16
STEPS_BETWEEN_MERGES = 2
CLIMBERS_AT_ONCE = 256
# This many points climb first, as seeds. Another climbs only if its nearest seeds are far or disagree.
MAX_SEEDS = 2048
NEAREST_SEEDS = 3
MANY_POINTS = 20_000


@dataclass(frozen=True)
class Modes:
    places: np.ndarray
    of_point: np.ndarray
    climbers: int


class KernelDensity:
    """The density of points in a spatial order. Coordinates and `widths` are in bandwidths."""

    def __init__(
        self, coordinates: np.ndarray, counts: np.ndarray, widths: np.ndarray, gaussian: bool, max_steps: int
    ) -> None:
        self._coordinates, self._widths = coordinates, widths
        self._gaussian, self._max_steps = gaussian, max_steps
        heights = np.maximum((widths.min() / widths) ** (coordinates.shape[1] + 2), 1e-200)
        weights = (counts * heights)[:, None]
        boxes = Boxes.of(coordinates, np.square(widths * GAUSSIAN_REACH if gaussian else widths))
        sums = levels(in_lanes(np.hstack([coordinates * weights, weights]), 0), np.sum, 0)
        self._climber = Climber(boxes, in_lanes(weights, 0), np.concatenate(sums), gaussian)
        self._cell_keys = np.random.default_rng(0).integers(2**63, size=coordinates.shape[1]) | 1

    def modes(self, progress: Progress) -> Modes:
        """The modes, and which of them each point belongs to."""
        size = len(self._coordinates)
        climbers = evenly(size, MAX_SEEDS)
        # A flat kernel's density has many small peaks near a mode. To find the highest, the seeds do not
        # merge on the way. Among very many points, those peaks are too close together to matter.
        cell = CELL if self._gaussian or size > MANY_POINTS else 0
        ends, densities = self._climb(climbers, cell, progress.between(0, 0.3))
        owners, leaders = self._absorb(climbers, ends, densities), np.arange(size)
        if len(climbers) < size:
            seeds = Space(as_points(self._coordinates[climbers]), progress.between(0.3, 0.3))
            points = as_points(self._coordinates)
            found = seeds.nearest(NEAREST_SEEDS, progress.between(0.3, 0.4), queries=points)
            nearest_seeds = seeds.row_of_point[found.indices]
            agree = (owners[nearest_seeds] == owners[nearest_seeds[:, :1]]).all(axis=1)
            sure = agree & (found.distances[:, -1] <= self._widths)
            sure[climbers] = True
            unsure, leaders = np.flatnonzero(~sure), nearest_seeds[:, 0]
            leaders[unsure] = len(climbers) + np.arange(len(unsure))
            more_ends, more_densities = self._climb(unsure, CELL, progress.between(0.4, 1))
            climbers, ends = np.append(climbers, unsure), np.vstack([ends, more_ends])
            owners = self._absorb(climbers, ends, np.append(densities, more_densities))
        progress.report(1)
        kept, of_point = np.unique(owners, return_inverse=True)
        return Modes(ends[kept], of_point[leaders], len(climbers))

    def _climb(self, climbers: np.ndarray, cell: float, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Where each point converges, and the density there. Points that meet in a grid cell go on as one."""
        places, densities = self._coordinates[climbers], np.zeros(len(climbers))
        leaders, moving, share = np.arange(len(climbers)), np.arange(len(climbers)), 0.0
        for done in range(0, self._max_steps, STEPS_BETWEEN_MERGES):
            if not len(moving):
                break
            progress.report(share)
            if cell:
                leaders[moving] = moving[self._first_in_cell(places[moving] / cell)]
                moving = moving[leaders[moving] == moving]
            moved, steps = places[moving], min(STEPS_BETWEEN_MERGES, self._max_steps - done)
            stage = progress.between(share, share := (1 + 2 * share) / 3)
            densities[moving], resting = self._step(moved, steps, stage)
            places[moving], moving = moved, moving[~resting]
        leaders = follow_links(leaders)
        return places[leaders], densities[leaders]

    def _first_in_cell(self, places: np.ndarray) -> np.ndarray:
        """For each place, the first in its unit cell; or itself, if two cells' hashes collide."""
        cells = np.floor(places)
        keys = cells.clip(-(2.0**62), 2.0**62).astype(np.int64) @ self._cell_keys
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        return np.where((cells == cells[first[same]]).all(axis=1), first[same], np.arange(len(cells)))

    def _step(self, places: np.ndarray, steps: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        densities = np.empty(len(places))

        def work(span: tuple[int, int]) -> np.ndarray:
            return self._climber.climb(places[slice(*span)], densities[slice(*span)], steps, TOLERANCE)

        return densities, np.concatenate(progress.map(work, spans(len(places), CLIMBERS_AT_ONCE)))

    def _absorb(self, climbers: np.ndarray, ends: np.ndarray, densities: np.ndarray) -> np.ndarray:
        """For each converged point, the one that is its mode. Ties go by coordinates, as in scikit-learn."""
        spatial = np.argsort(climbers)
        ends, densities, widths = ends[spatial], densities[spatial], self._widths[climbers[spatial]]
        if widths.min() < widths.max():
            # A mode reaches as far as the narrowest kernel among the points that climb to it.
            places = np.unique(np.round(ends / CELL), axis=0, return_inverse=True)[1]
            narrowest = np.full(len(ends), np.inf)
            np.minimum.at(narrowest, places, widths)
            widths = narrowest[places]
        order = np.lexsort((*-ends.T[1::-1], -densities))
        owners = np.empty(len(ends), np.intp)
        owners[spatial] = spatial[ModeMerger(Boxes.of(ends, widths**2)).absorb(order)]
        return owners
