"""Distances of chosen pairs and of all pairs, and the conversion of surrogate distances."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint16_t
from libc.string cimport memcpy

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.neighbors.geometry cimport ROOT_OF, Shape, curved, shape_of
from isopleth.algorithms.core.memory cimport address
from isopleth.algorithms.neighbors.simd.evaluator cimport Pairing, Evaluator
from isopleth.algorithms.core.lanes cimport every, store

import numpy as np


cdef class Surrogate:
    """Converts between distances and the surrogates that searches compare, which are in the same order.

    With one part, the surrogate leaves out its curve and factor: Euclidean distance stays squared.
    """

    cdef Shape shape
    cdef double factor

    def __init__(self, geometry, double factor):
        self.shape, self.factor = shape_of(geometry), factor

    cdef void apply(self, const double* surrogates, double* out, Py_ssize_t count) noexcept nogil:
        cdef Shape shape = self.shape
        cdef double factor = self.factor
        cdef Py_ssize_t index
        if shape.curve == ROOT_OF:
            for index in range(count):
                out[index] = sqrt(surrogates[index]) * shape.stretch * factor
        else:
            for index in range(count):
                out[index] = curved(&shape, surrogates[index]) * factor

    def to_distances(self, surrogates):
        surrogates = np.ascontiguousarray(surrogates)
        result = np.empty(surrogates.shape)
        cdef const double* source = <const double*>address(surrogates)
        cdef double* target = <double*>address(result)
        cdef Py_ssize_t count = result.size
        with nogil:
            self.apply(source, target, count)
        return result

    cpdef double cutoff(self, double distance) noexcept:
        """The smallest surrogate whose distance is above this one, by bisection on the bits of a double."""
        cdef int64_t within = -1, beyond = 0x7FF0000000000000, middle
        cdef double value = INFINITY
        while beyond - within > 1 and distance < INFINITY:
            middle = within + (beyond - within) // 2
            memcpy(&value, &middle, sizeof(double))
            if curved(&self.shape, value) * self.factor <= distance:
                within = middle
            else:
                beyond = middle
        memcpy(&value, &beyond, sizeof(double))
        return value


def fill_pairs(
    Pairing pairing, Surrogate surrogate, const int32_t[::1] a, const int32_t[::1] b, double limit, double[::1] out
):
    """The distances of queries `a` and references `b`. Consecutive pairs with the same query share a lane."""
    cdef Evaluator evaluator = Evaluator(pairing)
    cdef Py_ssize_t stop = a.shape[0], position = 0, end
    cdef int32_t loaded[LANES]
    cdef int lane_of_slot[LANES]
    cdef uint16_t wanted[LANES]
    cdef double cutoffs[LANES]
    cdef int count, lane, slot
    store(cutoffs, every(limit))
    with nogil:
        while position < stop:
            end, count = position, 0
            while end < stop and (count < LANES or a[end] == loaded[count - 1]):
                if not count or a[end] != loaded[count - 1]:
                    loaded[count] = a[end]
                    count += 1
                end += 1
            evaluator.load(loaded, count)
            lane = 0
            while position < end:
                count = min(<Py_ssize_t>LANES, end - position)
                for slot in range(count):
                    lane += a[position + slot] != loaded[lane]
                    lane_of_slot[slot], wanted[slot] = lane, 1 << lane
                evaluator.measure(&b[position], count, wanted, cutoffs)
                for slot in range(count):
                    out[position + slot] = evaluator.tile[slot * LANES + lane_of_slot[slot]] if wanted[slot] else INFINITY
                position += count
        surrogate.apply(&out[0], &out[0], stop)


def fill_rows(Pairing pairing, Surrogate surrogate, distances, tuple span):
    """The rows of the queries in `span`, of the matrix of all pairs."""
    cdef Evaluator evaluator = Evaluator(pairing)
    cdef double* out = <double*>address(distances)
    cdef Py_ssize_t first = span[0], stop = span[1], size = pairing.references.size
    cdef int32_t queries[LANES]
    cdef int count, lane
    with nogil:
        while first < stop:
            count = min(<Py_ssize_t>LANES, stop - first)
            for lane in range(count):
                queries[lane] = first + lane
            evaluator.load(queries, count)
            if pairing.bounds_are_exact:
                fill_by_leaves(evaluator, count, size, out + first * size)
            else:
                fill_by_tiles(evaluator, count, size, out + first * size)
            surrogate.apply(out + first * size, out + first * size, count * size)
            first += count


cdef void fill_by_leaves(Evaluator evaluator, int loaded, Py_ssize_t size, double* rows) noexcept nogil:
    cdef Py_ssize_t leaf, lane, whole = size // LANES
    for leaf in range(whole):
        evaluator.bound_leaf(leaf, evaluator.loaded, rows + leaf * LANES, size)
    if size % LANES:
        evaluator.bound_leaf(whole, evaluator.loaded, evaluator.tile, LANES)
        for lane in range(loaded):
            memcpy(rows + lane * size + whole * LANES, evaluator.tile + lane * LANES, size % LANES * sizeof(double))


cdef void fill_by_tiles(Evaluator evaluator, int loaded, Py_ssize_t size, double* rows) noexcept nogil:
    cdef int32_t references[LANES]
    cdef uint16_t wanted[LANES]
    cdef double cutoffs[LANES]
    cdef Py_ssize_t first = 0
    cdef int count, lane, slot
    cdef double value
    store(cutoffs, every(INFINITY))
    while first < size:
        count = min(<Py_ssize_t>LANES, size - first)
        for slot in range(count):
            references[slot], wanted[slot] = first + slot, evaluator.loaded
        evaluator.measure(references, count, wanted, cutoffs)
        for lane in range(loaded):
            for slot in range(count):
                value = evaluator.tile[slot * LANES + lane]
                rows[lane * size + first + slot] = value if wanted[slot] >> lane & 1 else INFINITY
        first += LANES
