"""The k nearest points of each query."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.indexes.memory cimport address, aligned
from isopleth.algorithms.lanes cimport every, first_lane, lanes, least, less, load, most, pick, store

import numpy as np


cdef struct Rule:
    double cutoffs[LANES]
    Py_ssize_t slots
    double* keys  # [slot][lane], ascending
    double* points  # as doubles, to move with their keys


cdef inline void accept(Rule* rule, int32_t reference, lanes distances) noexcept nogil:
    # An insertion into 16 sorted lists at once, from the far end. Equal keys keep their order.
    cdef Py_ssize_t at = (rule.slots - 1) * LANES
    cdef double* keys = rule.keys
    cdef double* points = rule.points
    cdef lanes point = every(reference), key = load(keys + at), held = load(points + at), nearer, nearer_held
    if not less(distances, key):
        return
    while at:
        nearer, nearer_held = load(keys + at - LANES), load(points + at - LANES)
        # A branch at each slot would cost more than it saves.
        if at % (16 * LANES) == 0 and not less(distances, nearer):
            break
        store(keys + at, least(most(distances, nearer), key))
        store(points + at, pick(distances, nearer, nearer_held, pick(distances, key, point, held)))
        key, held = nearer, nearer_held
        at -= LANES
    store(keys + at, least(distances, key))
    store(points + at, pick(distances, key, point, held))
    store(rule.cutoffs, load(keys + (rule.slots - 1) * LANES))


include "by_distance.pxi"


cdef class NearestSearch:
    """Fills `indices` and `keys` with the `slots` nearest under `limit`, and `cores` with the key at which
    their `counts` (1 each, if None) reach k."""

    cdef readonly object indices, keys, cores
    cdef tuple setting
    cdef object counts, order, homes
    cdef Py_ssize_t k, slots
    cdef double limit

    def __init__(self, index, queries, counts, k, slots, limit):
        cdef Pairing pairing = queries.pairing
        self.setting = (index.tree, pairing, index.spread)
        self.order, self.homes, self.counts = queries.order, queries.homes, counts
        self.k, self.slots, self.limit = k, slots, limit
        self.indices = np.empty((pairing.queries.size, slots), np.int32)
        self.keys = np.empty((pairing.queries.size, slots))
        self.cores = np.empty(pairing.queries.size)

    def run(self, tuple span):
        cdef Traversal traversal = Traversal(*self.setting)
        cdef const int32_t* order = <const int32_t*>address(self.order)
        cdef const int32_t* homes = <const int32_t*>address(self.homes)
        cdef const int32_t* counts = <const int32_t*>address(self.counts)
        cdef int32_t* indices = <int32_t*>address(self.indices)
        cdef double* keys = <double*>address(self.keys)
        cdef double* cores = <double*>address(self.cores)
        cdef Py_ssize_t position = span[0], stop = span[1], slot, query
        cdef int lane
        cdef Rule rule
        lists = np.empty(2 * self.slots * LANES + 8)
        rule.slots, rule.keys = self.slots, <double*>aligned(lists)
        rule.points = rule.keys + self.slots * LANES
        with nogil:
            while position < stop:
                position = next_group(traversal, order, homes, position, stop)
                for lane in range(LANES):
                    rule.cutoffs[lane] = self.limit if lane < traversal.count else -1
                for slot in range(self.slots):
                    store(rule.keys + slot * LANES, load(rule.cutoffs))
                    store(rule.points + slot * LANES, every(-1))
                traversal.search(&rule)
                for lane in range(traversal.count):
                    query = traversal.queries[lane]
                    copy_lane(&rule, lane, indices + query * self.slots, keys + query * self.slots)
                    cores[query] = core(indices + query * self.slots, keys + query * self.slots, self.slots, counts, self.k)


cdef inline void copy_lane(const Rule* rule, int lane, int32_t* indices, double* keys) noexcept nogil:
    cdef Py_ssize_t slot
    for slot in range(rule.slots):
        indices[slot] = <int32_t>rule.points[slot * LANES + lane]
        keys[slot] = rule.keys[slot * LANES + lane] if indices[slot] >= 0 else INFINITY


cdef inline double core(
    const int32_t* indices, const double* keys, Py_ssize_t slots, const int32_t* counts, Py_ssize_t k
) noexcept nogil:
    cdef Py_ssize_t slot
    if not counts:
        return keys[k - 1] if k <= slots else INFINITY
    for slot in range(slots):
        k -= counts[indices[slot]] if indices[slot] >= 0 else 0
        if k <= 0:
            return keys[slot]
    return INFINITY
