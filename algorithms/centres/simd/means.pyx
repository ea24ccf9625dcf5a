"""Lloyd's iteration, sixteen points at a time. Hamerly's bounds (2010) skip points that keep their centre."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from isopleth.algorithms.neighbors.geometry cimport squares_to_point
from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.lanes cimport add, every, lanes, less, load, maximum, minimum, mul, pick, root, store, sub

cdef enum:
    TOGETHER = 4


cdef inline void to_several_centres(const double* centres, const double* tile, Py_ssize_t width, lanes* out) noexcept nogil:
    """`squares_to_point` for a few centres, which share each read of the tile and whose sums overlap."""
    cdef lanes[TOGETHER] totals
    cdef lanes values, gap
    cdef Py_ssize_t axis, centre
    for centre in range(TOGETHER):
        totals[centre] = every(0)
    for axis in range(width):
        values = load(tile + axis * LANES)
        for centre in range(TOGETHER):
            gap = sub(values, every(centres[centre * width + axis]))
            totals[centre] = add(totals[centre], mul(gap, gap))
    for centre in range(TOGETHER):
        out[centre] = totals[centre]


@cython.final
cdef class Means:
    cdef const double[:, :, ::1] tiles
    cdef const double[::1] weights
    cdef double[:, ::1] centres, sums
    cdef double[::1] masses, shifts, nearest, second
    cdef int32_t[::1] labels, members
    cdef Py_ssize_t size, width, count

    def __cinit__(self, tiles, weights, Py_ssize_t size, centres, labels):
        """Points and labels past `size` are padding, of weight 0. `centres` and `labels` change in place."""
        self.tiles, self.weights, self.size, self.centres, self.labels = tiles, weights, size, centres, labels
        self.count, self.width = centres.shape
        self.sums, self.members = np.zeros(centres.shape), np.zeros(self.count, np.int32)
        self.masses, self.shifts = np.zeros(self.count), np.zeros(self.count)
        self.nearest, self.second = np.full(len(weights), np.inf), np.zeros(len(weights))
        self.labels[:] = -1

    cdef inline void copy_point(self, Py_ssize_t point, double* target) noexcept nogil:
        cdef Py_ssize_t axis
        for axis in range(self.width):
            target[axis] = self.tiles[point // LANES, axis, point % LANES]

    def seed(self, const double[:, :, ::1] draws):
        """Greedy k-means++ (Arthur and Vassilvitskii 2007). Each centre draws rows of four uniform numbers."""
        cdef Py_ssize_t centre, row, i, point
        cdef double[:, ::1] tried = np.empty((TOGETHER, len(self.weights))), places = np.empty((TOGETHER, self.width))
        cdef double[::1] kept = np.full(len(self.weights), np.inf), best = kept.copy(), ends = np.empty(self.size)
        cdef double[TOGETHER] losses
        cdef double total, min_loss
        with nogil:
            for centre in range(self.count):
                total, min_loss = 0, INFINITY
                for point in range(self.size):
                    total += self.weights[point] * (kept[point] if centre else 1)
                    ends[point] = total
                for row in range(draws.shape[1] if centre else 1):
                    for i in range(TOGETHER):
                        self.copy_point(first_above(&ends[0], self.size, draws[centre, row, i] * total), &places[i, 0])
                    self.try_candidates(places, kept, tried, losses)
                    for i in range(TOGETHER if centre else 1):
                        if losses[i] < min_loss or row == i == 0:
                            min_loss = losses[i]
                            memcpy(&self.centres[centre, 0], &places[i, 0], self.width * sizeof(double))
                            memcpy(&best[0], &tried[i, 0], best.shape[0] * sizeof(double))
                memcpy(&kept[0], &best[0], best.shape[0] * sizeof(double))

    cdef void try_candidates(self, double[:, ::1] places, double[::1] before, double[:, ::1] after, double* losses) noexcept nogil:
        cdef lanes[TOGETHER] squares, sums
        cdef double[LANES] spilled
        cdef Py_ssize_t tile, i, lane
        for i in range(TOGETHER):
            sums[i], losses[i] = every(0), 0
        for tile in range(self.tiles.shape[0]):
            to_several_centres(&places[0, 0], &self.tiles[tile, 0, 0], self.width, squares)
            for i in range(TOGETHER):
                squares[i] = minimum(squares[i], load(&before[tile * LANES]))
                store(&after[i, tile * LANES], squares[i])
                sums[i] = add(sums[i], mul(squares[i], load(&self.weights[tile * LANES])))
        for i in range(TOGETHER):
            store(spilled, sums[i])
            for lane in range(LANES):
                losses[i] += spilled[lane]

    cdef void assign(self, Py_ssize_t tile) noexcept nogil:
        cdef lanes squared, first = every(INFINITY), second = first, winners = every(0)
        cdef lanes[TOGETHER] squares
        cdef double[LANES] spilled
        cdef Py_ssize_t centre, lane, point
        for centre in range(self.count):
            if centre >= self.count - self.count % TOGETHER:
                squares[centre % TOGETHER] = squares_to_point(&self.tiles[tile, 0, 0], &self.centres[centre, 0], self.width, 1)
            elif centre % TOGETHER == 0:
                to_several_centres(&self.centres[centre, 0], &self.tiles[tile, 0, 0], self.width, squares)
            squared = squares[centre % TOGETHER]
            winners = pick(squared, first, every(centre), winners)
            second = minimum(second, maximum(first, squared))
            first = minimum(squared, first)
        store(&self.nearest[tile * LANES], root(first))
        store(&self.second[tile * LANES], root(second))
        store(spilled, winners)
        for lane in range(LANES):
            point, centre = tile * LANES + lane, <Py_ssize_t>spilled[lane]
            if centre != self.labels[point]:
                if self.labels[point] >= 0:
                    self.count_in(point, -1)
                self.labels[point] = centre
                self.count_in(point, 1)

    cdef inline void count_in(self, Py_ssize_t point, int sign) noexcept nogil:
        cdef Py_ssize_t axis, centre = self.labels[point]
        cdef double weight = sign * self.weights[point]
        self.members[centre] += sign * (point < self.size)
        self.masses[centre] += weight
        for axis in range(self.width):
            self.sums[centre, axis] += weight * self.tiles[point // LANES, axis, point % LANES]

    cdef double move(self) noexcept nogil:
        """Returns the sum of the squared shifts. An empty cluster starts again at the remotest point."""
        cdef Py_ssize_t centre, axis, point, remotest = 0
        cdef double squared, mean, total = 0
        for centre in range(self.count):
            squared = 0
            if self.members[centre]:
                for axis in range(self.width):
                    mean = self.sums[centre, axis] / self.masses[centre]
                    squared += (mean - self.centres[centre, axis]) * (mean - self.centres[centre, axis])
                    self.centres[centre, axis] = mean
            else:
                for point in range(self.size):
                    if self.nearest[point] > self.nearest[remotest]:
                        remotest = point
                self.copy_point(remotest, &self.centres[centre, 0])
                squared, self.nearest[remotest] = INFINITY, 0
            self.shifts[centre], total = sqrt(squared), total + squared
        return total

    def iterate(self, Py_ssize_t steps, double tolerance):
        """Up to `steps` iterations. Returns whether the centres' squared shifts have fallen to the tolerance."""
        cdef Py_ssize_t tile, point, centre
        cdef double farthest
        cdef lanes second
        cdef bint is_settled = False
        with nogil:
            while steps and not is_settled:
                farthest, steps = 0, steps - 1
                for centre in range(self.count):
                    farthest = max(farthest, self.shifts[centre])
                for tile in range(self.tiles.shape[0]):
                    for point in range(tile * LANES, (tile + 1) * LANES):
                        self.nearest[point] += self.shifts[max(self.labels[point], 0)]
                    second = sub(load(&self.second[tile * LANES]), every(farthest))
                    store(&self.second[tile * LANES], second)
                    if less(load(&self.nearest[tile * LANES]), second) != 0xFFFF:
                        self.assign(tile)
                is_settled = self.move() <= tolerance
        return is_settled

    def assign_all(self):
        """Give every point its nearest centre. Returns the distances."""
        cdef Py_ssize_t tile
        with nogil:
            for tile in range(self.tiles.shape[0]):
                self.assign(tile)
        return np.asarray(self.nearest)[: self.size]


cdef inline Py_ssize_t first_above(const double* ends, Py_ssize_t size, double value) noexcept nogil:
    cdef Py_ssize_t low = 0, high = size - 1, middle
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if ends[middle] > value else (middle + 1, high)
    return low
