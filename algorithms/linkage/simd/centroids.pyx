"""Ward's linkage in linear memory: a nearest-neighbour chain over centroids in a tree of boxes."""

import numpy as np

from libc.math cimport INFINITY, NAN, nextafter, sqrt
from libc.stdint cimport int32_t

from isopleth.algorithms.neighbors.geometry cimport squares_to_boxes, squares_to_point
from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.lanes cimport add, div, every, first_lane, lanes, less, load, lowest, store, where

cdef enum:
    PROBES = 12  # centroids that are sampled for a sweep's highest cost


cdef class Centroids:
    """Each centroid in the boxes carries 1 / members. Ward's cost is the squared distance over the sum of those."""

    cdef double[:, :, ::1] leaves, low, high
    cdef const Py_ssize_t[::1] starts
    cdef double[::1] members, query
    cdef Py_ssize_t width, query_point, found
    cdef double cost

    def __cinit__(self, boxes, members):
        """Both are changed in place. A centroid that was absorbed has no members."""
        self.leaves, self.low, self.high, self.starts = boxes.leaves, boxes.low, boxes.high, boxes.starts
        self.members, self.width = members, self.leaves.shape[1] - 1
        self.query = np.empty(self.width + 1)

    cdef inline void search_leaf(self, Py_ssize_t leaf) noexcept nogil:
        cdef lanes cost
        cdef double[LANES] costs
        cdef Py_ssize_t lane
        cost = squares_to_point(&self.leaves[leaf, 0, 0], &self.query[0], self.width, 1)
        cost = div(cost, add(every(self.query[self.width]), load(&self.leaves[leaf, self.width, 0])))
        cdef unsigned cheaper = less(cost, every(self.cost))
        store(costs, cost)
        while cheaper:
            lane = first_lane(cheaper)
            cheaper &= cheaper - 1
            if costs[lane] < self.cost and leaf * LANES + lane != self.query_point:
                self.cost, self.found = costs[lane], leaf * LANES + lane

    cdef void search(self, Py_ssize_t level, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t node = self.starts[level] + index, lane
        cdef lanes near, far
        cdef double least
        squares_to_boxes(&self.query[0], &self.low[node, 0, 0], &self.high[node, 0, 0], self.width, &near, &far)
        near = div(near, add(every(self.query[self.width]), load(&self.high[node, self.width, 0])))
        # The nearest box goes first, since what it holds rules out most others.
        cdef unsigned candidates = less(near, every(self.cost))
        while candidates:
            least = lowest(where(candidates, near, every(INFINITY)))
            lane = first_lane(candidates & ~less(every(least), near))
            if level:
                self.search(level - 1, index * LANES + lane)
            else:
                self.search_leaf(index * LANES + lane)
            candidates &= less(near, every(self.cost)) & ~(1u << lane)

    cdef void refit(self, Py_ssize_t leaf) noexcept nogil:
        cdef Py_ssize_t level, axis, lane, child = leaf, node
        cdef const double* lows = &self.leaves[leaf, 0, 0]
        cdef const double* highs = lows
        cdef double low, high
        cdef unsigned present, rest
        cdef bint changed
        for level in range(self.starts.shape[0]):
            node, changed = self.starts[level] + child // LANES, False
            present = less(load(lows + self.width * LANES), every(INFINITY))
            for axis in range(self.width + 1):
                low, high, rest = INFINITY, -INFINITY, present
                while rest:
                    lane = axis * LANES + first_lane(rest)
                    rest &= rest - 1
                    low, high = min(low, lows[lane]), max(high, highs[lane])
                lane = child % LANES
                changed |= (low != self.low[node, axis, lane]) | (high != self.high[node, axis, lane])
                self.low[node, axis, lane], self.high[node, axis, lane] = low, high
            if not changed:
                return
            lows, highs, child = &self.low[node, 0, 0], &self.high[node, 0, 0], child // LANES

    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double* kept = &self.leaves[a // LANES, 0, a % LANES]
        cdef double* absorbed = &self.leaves[b // LANES, 0, b % LANES]
        cdef double total = self.members[a] + self.members[b], pull = self.members[b] / total
        cdef Py_ssize_t axis
        for axis in range(self.width):
            kept[axis * LANES] += (absorbed[axis * LANES] - kept[axis * LANES]) * pull
        kept[self.width * LANES], absorbed[self.width * LANES] = 1 / total, NAN
        self.members[a], self.members[b] = total, 0
        self.refit(a // LANES)
        if b // LANES != a // LANES:
            self.refit(b // LANES)

    cdef void find_nearest(self, Py_ssize_t point, double under) noexcept nogil:
        cdef Py_ssize_t axis
        for axis in range(self.width + 1):
            self.query[axis] = self.leaves[point // LANES, axis, point % LANES]
        self.query_point, self.found, self.cost = point, -1, under
        self.search(self.starts.shape[0] - 1, 0)

    cdef double ceiling(self) except -1:
        # A cost under which most centroids have a neighbour.
        cdef double highest = 0
        cdef Py_ssize_t probe
        for probe in range(PROBES):
            self.find_nearest((2 * probe + 1) * self.members.shape[0] // (2 * PROBES), INFINITY)
            if self.found < 0:
                raise OverflowError("Distances are not finite.")
            highest = max(highest, self.cost)
        return nextafter(highest, INFINITY)

    def sweep(self, report):
        """Merges, as (a, b, height), until every centroid but the most remote has been in one.

        A chain from a remote centroid, or from a merged one, would grow large clusters beside small ones,
        and boxes bound those badly.
        """
        cdef double ceiling = self.ceiling()
        cdef Py_ssize_t size = self.members.shape[0], length = 0, done = 0, start = 0, top, below
        cdef int32_t[::1] a = np.empty(size, np.int32), b = np.empty(size, np.int32)
        cdef int32_t[::1] chain = np.empty(size, np.int32)
        cdef unsigned char[::1] chained = np.zeros(size, np.uint8), swept = np.zeros(size, np.uint8)
        cdef double[::1] heights = np.empty(size), links = np.empty(size)
        with nogil:
            while True:
                if length == 0:
                    while start < size and swept[start]:
                        start += 1
                    if start == size:
                        break
                    chain[0], links[0], chained[start], length = start, ceiling, True, 1
                top = chain[length - 1]
                self.find_nearest(top, links[length - 1])
                if self.found >= 0 and not chained[self.found]:
                    chain[length], links[length], chained[self.found] = self.found, self.cost, True
                    length += 1
                    continue
                if length == 1:
                    chained[top], swept[top], length = False, True, 0
                    continue
                below = chain[length - 2]
                a[done], b[done], heights[done] = min(top, below), max(top, below), sqrt(2 * links[length - 1])
                self.merge(a[done], b[done])
                chained[top] = chained[below] = False
                swept[top] = swept[below] = True
                length, done = length - 2, done + 1
                if done % 256 == 0:
                    with gil:
                        report(start / <double>size)
        return np.asarray(a[:done]), np.asarray(b[:done]), np.asarray(heights[:done])
