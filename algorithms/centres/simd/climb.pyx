"""Mean shift's iteration (Comaniciu and Meer 2002), and the merging of the places where it ends."""

import numpy as np

from libc.stdint cimport int32_t

from isopleth.algorithms.neighbors.geometry cimport squares_to_boxes, squares_to_point
from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.lanes cimport add, div, every, first_lane, lanes, less, load, mul, pick, store

# In bandwidths. The Gaussian kernel is below a millionth of its peak from here on.
GAUSSIAN_REACH = 5.3
cdef double EXPONENT_AT_REACH = -GAUSSIAN_REACH**2 / 2


cdef inline void exponential(lanes* x) noexcept nogil:
    """exp(x) for x from -15 to 0, to six digits and with the same bits on every processor."""
    cdef lanes small = mul(x[0], every(1 / 32.0)), series = every(1 / 5040.0)
    series = add(mul(series, small), every(1 / 720.0))
    series = add(mul(series, small), every(1 / 120.0))
    series = add(mul(series, small), every(1 / 24.0))
    series = add(mul(series, small), every(1 / 6.0))
    series = add(mul(series, small), every(1 / 2.0))
    series = add(mul(series, small), every(1))
    series = add(mul(series, small), every(1))
    for _ in range(5):
        series = mul(series, series)
    x[0] = series


cdef class Climber:
    """Shifts points to their kernel-weighted mean. Each point in the boxes carries its kernel's squared radius."""

    cdef const double[:, :, ::1] leaves, low, high, weights, sums
    cdef const Py_ssize_t[::1] starts
    cdef Py_ssize_t width
    cdef bint gaussian

    def __cinit__(self, boxes, weights, sums, bint gaussian):
        """`weights` is laid out as the leaves; `sums`, of weighted coordinates and of weights, as the nodes."""
        self.leaves, self.low, self.high, self.starts = boxes.leaves, boxes.low, boxes.high, boxes.starts
        self.weights, self.sums, self.gaussian = weights, sums, gaussian
        self.width = self.leaves.shape[1] - 1

    cdef inline void add_leaf(self, const double* x, Py_ssize_t leaf, double* totals) noexcept nogil:
        cdef const double* points = &self.leaves[leaf, 0, 0]
        cdef Py_ssize_t axis, width = self.width
        cdef lanes squared, height, reach = load(points + width * LANES), weight = load(&self.weights[leaf, 0, 0])
        squared = squares_to_point(points, x, width, 1)
        if less(reach, squared) == 0xFFFF:
            return
        if self.gaussian:
            height = mul(div(squared, reach), every(EXPONENT_AT_REACH))
            exponential(&height)
            weight = pick(squared, reach, mul(weight, height), every(0))
        else:
            weight = pick(reach, squared, every(0), weight)
        for axis in range(width):
            store(totals + axis * LANES, add(load(totals + axis * LANES), mul(weight, load(points + axis * LANES))))
        store(totals + width * LANES, add(load(totals + width * LANES), weight))

    cdef void add_node(self, const double* x, Py_ssize_t level, Py_ssize_t index, double* totals) noexcept nogil:
        cdef Py_ssize_t node = self.starts[level] + index, axis, child
        cdef lanes near, far, min_reach = load(&self.low[node, self.width, 0]), inside
        cdef unsigned whole = 0, partly
        squares_to_boxes(x, &self.low[node, 0, 0], &self.high[node, 0, 0], self.width, &near, &far)
        if not self.gaussian:
            whole = less(far, min_reach)
        if whole:
            for axis in range(self.width + 1):
                inside = pick(far, min_reach, load(&self.sums[node, axis, 0]), every(0))
                store(totals + axis * LANES, add(load(totals + axis * LANES), inside))
        partly = 0xFFFF & ~(whole | less(load(&self.high[node, self.width, 0]), near))
        while partly:
            child = index * LANES + first_lane(partly)
            partly &= partly - 1
            if level:
                self.add_node(x, level - 1, child, totals)
            else:
                self.add_leaf(x, child, totals)

    def climb(self, double[:, ::1] places, double[::1] densities, Py_ssize_t steps, double tolerance):
        """Move each place uphill by at most so many steps. Returns which of them have come to rest."""
        cdef double[:, ::1] totals = np.empty((self.width + 1, LANES))
        cdef Py_ssize_t place, axis, lane
        cdef double moved, mean
        resting = np.zeros(places.shape[0], np.uint8)
        cdef unsigned char[::1] rests = resting
        with nogil:
            for place in range(places.shape[0]):
                for _ in range(steps):
                    totals[:, :] = 0
                    self.add_node(&places[place, 0], self.starts.shape[0] - 1, 0, &totals[0, 0])
                    for lane in range(1, LANES):
                        for axis in range(self.width + 1):
                            totals[axis, 0] += totals[axis, lane]
                    densities[place], moved = totals[self.width, 0], 0
                    if densities[place] > 0:
                        for axis in range(self.width):
                            mean = totals[axis, 0] / densities[place]
                            moved += (mean - places[place, axis]) * (mean - places[place, axis])
                            places[place, axis] = mean
                    if moved <= tolerance * tolerance:
                        rests[place] = True
                        break
        return resting.view(bool)


cdef class ModeMerger:
    """Merges converged points into modes. Each point in the boxes carries its squared bandwidth."""

    cdef const double[:, :, ::1] leaves, low, high
    cdef const Py_ssize_t[::1] starts
    cdef int32_t[::1] owners
    cdef Py_ssize_t width

    def __cinit__(self, boxes):
        self.leaves, self.low, self.high, self.starts = boxes.leaves, boxes.low, boxes.high, boxes.starts
        self.width = self.leaves.shape[1] - 1

    cdef void claim(self, const double* x, int32_t owner, Py_ssize_t level, Py_ssize_t index) noexcept nogil:
        cdef lanes near, far
        cdef Py_ssize_t child
        if level < 0:
            near = squares_to_point(&self.leaves[index, 0, 0], x, self.width, 1)
        else:
            child = self.starts[level] + index
            squares_to_boxes(x, &self.low[child, 0, 0], &self.high[child, 0, 0], self.width, &near, &far)
        cdef unsigned close = 0xFFFF & ~less(every(x[self.width]), near)
        while close:
            child = index * LANES + first_lane(close)
            close &= close - 1
            if level >= 0:
                self.claim(x, owner, level - 1, child)
            elif self.owners[child] < 0:
                self.owners[child] = owner

    def absorb(self, const Py_ssize_t[::1] order):
        """For each converged point, its mode. In `order`, a point that has none becomes the mode of all within its bandwidth."""
        cdef double[::1] x = np.empty(self.width + 1)
        cdef Py_ssize_t turn, end, axis
        self.owners = np.full(self.leaves.shape[0] * LANES, -1, np.int32)
        with nogil:
            for turn in range(order.shape[0]):
                end = order[turn]
                if self.owners[end] < 0:
                    for axis in range(self.width + 1):
                        x[axis] = self.leaves[end // LANES, axis, end % LANES]
                    self.claim(&x[0], end, self.starts.shape[0] - 1, 0)
        return np.asarray(self.owners)[: order.shape[0]]
