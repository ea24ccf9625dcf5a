"""Divisive analysis (Kaufman and Rousseeuw 1990): a splinter group leaves each cluster, until points remain.

Each point keeps its summed distance to its cluster and its farthest member from one split to the next, so a
split costs the size of the splinter times the size of the cluster.
"""

import numpy as np

from libc.math cimport INFINITY, nextafter
from libc.stdint cimport int32_t

# Sums that were reached by subtraction are added up afresh once the diameter has shrunk by this factor.
cdef double STALE = 1e-3


cdef class Diana:
    cdef const double[:, ::1] distances
    cdef double[::1] counts, to_own, to_splinter, eccentricity
    # A cluster is a stretch of `order`, and is named by where that starts.
    cdef int32_t[::1] order, cluster, farthest

    def __cinit__(self, distances, counts):
        size = len(counts)
        self.distances, self.counts = distances, np.array(counts, float)
        self.to_own, self.to_splinter, self.eccentricity = np.zeros((3, size))
        self.order = np.arange(size, dtype=np.int32)
        self.cluster, self.farthest = np.zeros((2, size), np.int32)

    cdef void measure_point(self, Py_ssize_t point, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef const double* row = &self.distances[point, 0]
        cdef double total = 0, eccentricity = 0
        cdef Py_ssize_t i, other, farthest = point
        for i in range(start, stop):
            other = self.order[i]
            total += row[other] * self.counts[other]
            if row[other] > eccentricity:
                eccentricity, farthest = row[other], other
        self.to_own[point], self.eccentricity[point], self.farthest[point] = total, eccentricity, farthest

    cdef double diameter(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """A point's eccentricity (distance to the farthest member) only falls, so few need measuring again."""
        cdef Py_ssize_t i, point
        cdef double longest = 0
        for i in range(start, stop):
            point = self.order[i]
            if self.cluster[self.farthest[point]] == start:
                longest = max(longest, self.eccentricity[point])
        for i in range(start, stop):
            point = self.order[i]
            if self.eccentricity[point] > longest:
                self.measure_point(point, start, stop)
                longest = max(longest, self.eccentricity[point])
        return longest

    cdef Py_ssize_t split(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Move the splinter group to the end of the stretch, and return where it starts."""
        cdef Py_ssize_t i, point, moved, leaver = start, middle = stop
        cdef double staying = 0, leaving = 0, gain, best, step
        cdef const double* row
        for i in range(start, stop):
            point = self.order[i]
            staying += self.counts[point]
            self.to_splinter[point] = 0
            if self.to_own[point] > self.to_own[self.order[leaver]]:
                leaver = i
        while leaver >= 0 and middle > start + 1:
            middle -= 1
            moved = self.order[leaver]
            self.order[leaver], self.order[middle] = self.order[middle], moved
            staying, leaving = staying - self.counts[moved], leaving + self.counts[moved]
            row, leaver, best = &self.distances[moved, 0], -1, 0
            for i in range(start, stop):
                point = self.order[i]
                step = row[point] * self.counts[moved]
                self.to_splinter[point] += step
                self.to_own[point] -= step
                gain = self.to_own[point] * leaving - self.to_splinter[point] * (staying - 1)
                if gain > best and i < middle:
                    leaver, best = i, gain
        for i in range(middle, stop):
            point = self.order[i]
            self.cluster[point], self.to_own[point] = middle, self.to_splinter[point]
        return middle

    def run(self, report):
        """The splits as (a, b, diameter), a point of each side standing for it."""
        cdef Py_ssize_t size = len(self.order), done = 0, start, stop, middle, i
        cdef double diameter, measured_at, ceiling
        a, b, heights = np.empty(size - 1, np.int32), np.empty(size - 1, np.int32), np.empty(size - 1)
        pending = [(0, size, -1.0, INFINITY)]
        while pending:
            start, stop, measured_at, ceiling = pending.pop()
            if stop - start < 2:
                continue
            with nogil:
                diameter = self.diameter(start, stop)
                if measured_at < 0 or diameter < measured_at * STALE:
                    for i in range(start, stop):
                        self.measure_point(self.order[i], start, stop)
                    diameter = measured_at = self.diameter(start, stop)
                middle = self.split(start, stop)
            # A child with its parent's diameter must still be lower in the tree.
            diameter = min(diameter, nextafter(ceiling, 0))
            a[done], b[done], heights[done] = self.order[start], self.order[middle], diameter
            done += 1
            pending += [(start, middle, measured_at, diameter), (middle, stop, measured_at, diameter)]
            if stop - start > 256:
                report(done / <double>size)
        return a, b, heights
