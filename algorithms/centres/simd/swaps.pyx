"""FasterPAM's swap search (Schubert and Rousseeuw 2021), sixteen candidates at a time, one to a lane."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport prefetch
from isopleth.algorithms.core.lanes cimport add, every, lanes, load, minimum, mul, store, sub

cdef enum:
    AHEAD = 16

# A swap must gain more than rounding can, or two sets of equal loss could replace each other for ever.
cdef double MIN_GAIN = 1e-12


cdef class Medoids:
    cdef Py_ssize_t count, size
    cdef int32_t[::1] medoids, nearest, runner_up
    cdef double[::1] weights, first, second
    cdef double[:, ::1] rows, change
    cdef readonly double loss

    def __cinit__(self, medoids, rows, weights):
        """`rows[i]` holds the distances from `medoids[i]` to every point. Both are changed in place."""
        self.medoids, self.rows, self.weights = medoids, rows, weights
        self.count, self.size = rows.shape
        self.nearest, self.runner_up = np.empty((2, self.size), np.int32)
        self.first, self.second = np.empty((2, self.size))
        self.change = np.empty((self.count, LANES))
        for point in range(self.size):
            self.assign(point)
        self.total()

    cdef inline void offer(self, Py_ssize_t point, Py_ssize_t slot) noexcept nogil:
        cdef double distance = self.rows[slot, point]
        if distance < self.first[point]:
            self.second[point], self.runner_up[point] = self.first[point], self.nearest[point]
            self.first[point], self.nearest[point] = distance, slot
        elif distance < self.second[point]:
            self.second[point], self.runner_up[point] = distance, slot

    cdef void assign(self, Py_ssize_t point) noexcept nogil:
        cdef Py_ssize_t slot
        self.first[point] = self.second[point] = INFINITY
        self.nearest[point] = self.runner_up[point] = 0
        for slot in range(self.count):
            self.offer(point, slot)

    cdef void total(self) noexcept nogil:
        cdef Py_ssize_t point
        cdef double loss = 0
        for point in range(self.size):
            loss += self.weights[point] * self.first[point]
        self.loss = loss

    cdef bint swap_best(self, const double* tile, Py_ssize_t stride, const int32_t* candidates) noexcept nogil:
        cdef Py_ssize_t point, slot, lane, best_slot = -1, best_lane = 0
        cdef lanes shared = every(0), distance, first, weight, gain
        cdef double[LANES] gains
        cdef double best = -MIN_GAIN * self.loss
        cdef double* change
        cdef const double* firsts = &self.first[0]
        cdef const double* seconds = &self.second[0]
        cdef const double* weights = &self.weights[0]
        cdef const int32_t* nearest = &self.nearest[0]
        cdef double* changes = &self.change[0, 0]
        self.change[:, :] = 0
        for point in range(self.size):
            prefetch(tile + (point + AHEAD) * stride)
            prefetch(tile + (point + AHEAD) * stride + LANES - 1)
            first, weight = every(firsts[point]), every(weights[point])
            distance = sub(minimum(load(tile + point * stride), every(seconds[point])), first)
            # A nearer candidate gains whichever medoid it replaces. A farther one costs only if it replaces the
            # point's own.
            distance = mul(weight, distance)
            gain = minimum(distance, every(0))
            shared = add(shared, gain)
            change = changes + nearest[point] * LANES
            store(change, add(load(change), sub(distance, gain)))
        store(gains, shared)
        for slot in range(self.count):
            for lane in range(LANES):
                if gains[lane] + self.change[slot, lane] < best:
                    best, best_slot, best_lane = gains[lane] + self.change[slot, lane], slot, lane
        if best_slot < 0:
            return False
        self.medoids[best_slot] = candidates[best_lane]
        for point in range(self.size):
            self.rows[best_slot, point] = tile[point * stride + best_lane]
            if self.nearest[point] == best_slot or self.runner_up[point] == best_slot:
                self.assign(point)
            else:
                self.offer(point, best_slot)
        self.total()
        return True

    def improve(self, const double[:, ::1] distances, const int32_t[::1] candidates):
        """Swap in those of the candidates, a multiple of 16, that lower the loss. They are the columns."""
        cdef Py_ssize_t tile
        cdef bint swapped = False
        with nogil:
            for tile in range(candidates.shape[0] // LANES):
                while self.swap_best(&distances[0, tile * LANES], distances.shape[1], &candidates[tile * LANES]):
                    swapped = True
        return swapped
