"""Distances of chosen pairs and of all pairs, and the way from a search's keys to distances."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint16_t
from libc.string cimport memcpy

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.neighbors.geometry cimport ROOT_OF, Shape, curved, shape_of
from isopleth.algorithms.core.memory cimport address
from isopleth.algorithms.neighbors.simd.probe cimport Pairing, Probe
from isopleth.algorithms.core.lanes cimport every, store

import numpy as np


cdef class Surrogate:
    """Searches order by keys. A lone part's key skips its curve and factor, which this applies."""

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
        """The least key whose distance is above this one. Doubles above zero are ordered as their bits."""
        cdef int64_t within = -1, beyond = 0x7FF0000000000000, middle
        cdef double key = INFINITY
        while beyond - within > 1 and distance < INFINITY:
            middle = within + (beyond - within) // 2
            memcpy(&key, &middle, sizeof(double))
            if curved(&self.shape, key) * self.factor <= distance:
                within = middle
            else:
                beyond = middle
        memcpy(&key, &beyond, sizeof(double))
        return key

    def cutoffs(self, distances):
        result = np.array(distances, np.float64, order="C")
        cdef double* values = <double*>address(result)
        cdef Py_ssize_t index, count = result.size
        for index in range(count):
            values[index] = self.cutoff(values[index])
        return result


def fill_pairs(Pairing pairing, Surrogate surrogate, queries, references, double limit, distances, tuple span):
    """Pairs in a row that share their query share its lane."""
    cdef Probe probe = Probe(pairing)
    cdef const int32_t* a = <const int32_t*>address(queries)
    cdef const int32_t* b = <const int32_t*>address(references)
    cdef double* out = <double*>address(distances)
    cdef Py_ssize_t start = span[0], stop = span[1], position = start, end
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
            probe.load(loaded, count)
            lane = 0
            while position < end:
                count = min(<Py_ssize_t>LANES, end - position)
                for slot in range(count):
                    lane += a[position + slot] != loaded[lane]
                    lane_of_slot[slot], wanted[slot] = lane, 1 << lane
                probe.measure(b + position, count, wanted, cutoffs)
                for slot in range(count):
                    out[position + slot] = probe.tile[slot * LANES + lane_of_slot[slot]] if wanted[slot] else INFINITY
                position += count
        surrogate.apply(out + start, out + start, stop - start)


def fill_rows(Pairing pairing, Surrogate surrogate, distances, tuple span):
    """The rows of the queries in `span`, of the matrix of all pairs."""
    cdef Probe probe = Probe(pairing)
    cdef double* out = <double*>address(distances)
    cdef Py_ssize_t first = span[0], stop = span[1], size = pairing.references.size
    cdef int32_t queries[LANES]
    cdef int count, lane
    with nogil:
        while first < stop:
            count = min(<Py_ssize_t>LANES, stop - first)
            for lane in range(count):
                queries[lane] = first + lane
            probe.load(queries, count)
            if pairing.bounds_are_keys:
                fill_by_leaves(probe, count, size, out + first * size)
            else:
                fill_by_tiles(probe, count, size, out + first * size)
            surrogate.apply(out + first * size, out + first * size, count * size)
            first += count


cdef void fill_by_leaves(Probe probe, int loaded, Py_ssize_t size, double* rows) noexcept nogil:
    cdef Py_ssize_t leaf, lane, whole = size // LANES
    for leaf in range(whole):
        probe.bound_leaf(leaf, probe.loaded, rows + leaf * LANES, size)
    if size % LANES:
        probe.bound_leaf(whole, probe.loaded, probe.tile, LANES)
        for lane in range(loaded):
            memcpy(rows + lane * size + whole * LANES, probe.tile + lane * LANES, size % LANES * sizeof(double))


cdef void fill_by_tiles(Probe probe, int loaded, Py_ssize_t size, double* rows) noexcept nogil:
    cdef int32_t references[LANES]
    cdef uint16_t wanted[LANES]
    cdef double cutoffs[LANES]
    cdef Py_ssize_t first = 0
    cdef int count, lane, slot
    cdef double key
    store(cutoffs, every(INFINITY))
    while first < size:
        count = min(<Py_ssize_t>LANES, size - first)
        for slot in range(count):
            references[slot], wanted[slot] = first + slot, probe.loaded
        probe.measure(references, count, wanted, cutoffs)
        for lane in range(loaded):
            for slot in range(count):
                key = probe.tile[slot * LANES + lane]
                rows[lane * size + first + slot] = key if wanted[slot] >> lane & 1 else INFINITY
        first += LANES
