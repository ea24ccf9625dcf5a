"""Ward's linkage in linear memory: a nearest-neighbour chain over centroids in a tree of boxes."""

import numpy as np

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int32_t

from isopleth.algorithms.neighbors.geometry cimport squares_to_boxes, squares_to_point
from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.lanes cimport add, div, every, first_lane, lanes, less, load, store


cdef class Centroids:
    """Each centroid in the boxes carries 1 / members. Ward's cost is the squared distance over the two's sum."""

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
        cdef double[LANES] bounds
        squares_to_boxes(&self.query[0], &self.low[node, 0, 0], &self.high[node, 0, 0], self.width, &near, &far)
        near = div(near, add(every(self.query[self.width]), load(&self.high[node, self.width, 0])))
        store(bounds, near)
        # The query's own branch goes first: its neighbours there rule out most others.
        cdef unsigned candidates = less(near, every(self.cost)), own = 0
        if self.query_point >> 4 * (level + 2) == index:
            own = candidates & 1 << (self.query_point >> 4 * (level + 1)) % LANES
        while candidates:
            lane = first_lane(own if own else candidates)
            own, candidates = 0, candidates & ~(1 << lane)
            if bounds[lane] >= self.cost:
                continue
            if level:
                self.search(level - 1, index * LANES + lane)
            else:
                self.search_leaf(index * LANES + lane)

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

    def run(self, Py_ssize_t merges, report):
        """The next `merges` merges, as (a, b, height)."""
        cdef Py_ssize_t size = self.members.shape[0], length = 0, done = 0, start = 0, top, below, axis
        cdef int32_t[::1] a = np.empty(merges, np.int32), b = np.empty(merges, np.int32)
        cdef int32_t[::1] chain = np.empty(size, np.int32)
        cdef unsigned char[::1] chained = np.zeros(size, np.uint8)
        cdef double[::1] heights = np.empty(merges), links = np.empty(size)
        with nogil:
            while done < merges:
                if length == 0:
                    # Starting all over the space keeps the leaves evenly filled.
                    start = (start + 1) % size
                    while self.members[start] == 0:
                        start = (start + 1) % size
                    chain[0], links[0], chained[start], length = start, INFINITY, True, 1
                top = chain[length - 1]
                for axis in range(self.width + 1):
                    self.query[axis] = self.leaves[top // LANES, axis, top % LANES]
                self.query_point, self.found, self.cost = top, -1, links[length - 1]
                self.search(self.starts.shape[0] - 1, 0)
                if self.found >= 0 and not chained[self.found]:
                    chain[length], links[length], chained[self.found] = self.found, self.cost, True
                    length += 1
                    continue
                if length == 1:
                    with gil:
                        raise OverflowError("Distances are not finite.")
                below = chain[length - 2]
                a[done], b[done], heights[done] = min(top, below), max(top, below), sqrt(2 * links[length - 1])
                self.merge(a[done], b[done])
                chained[top] = chained[below] = False
                length, done = length - 2, done + 1
                if done % 256 == 0:
                    with gil:
                        report(done / <double>merges)
        return np.asarray(a), np.asarray(b), np.asarray(heights)
