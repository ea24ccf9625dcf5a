"""The k nearest points of each query."""

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.indexes.memory cimport address, aligned
from isopleth.algorithms.indexes.simd.kd_tree cimport Node
from isopleth.algorithms.lanes cimport add, every, lanes, least, less, load, most, mul, pick, store, sub

import numpy as np


cdef struct Rule:
    double cutoffs[LANES]
    Py_ssize_t slots
    double* keys  # [slot][lane], ascending
    double* points  # as doubles, to move with their keys
    # Whether equal keys go by their points' numbers, not by which came first. That depends on the other
    # queries in the lanes, which must not matter to a record from outside.
    bint by_index
    const Node* nodes


cdef inline lanes rank(bint by_index, lanes distances, lanes point, lanes held) noexcept nogil:
    # What to compare with a held key: just under the distance where a tie goes to the newcomer.
    if not by_index:
        return distances
    return pick(point, held, sub(mul(distances, every(1 - DBL_EPSILON / 2)), every(DBL_MIN)), distances)


cdef inline void insert(Rule* rule, bint by_index, lanes point, lanes distances) noexcept nogil:
    # Into 16 sorted lists at once, from the far end.
    cdef Py_ssize_t at = (rule.slots - 1) * LANES
    cdef double* keys = rule.keys
    cdef double* points = rule.points
    cdef lanes key = load(keys + at), held = load(points + at), nearer, nearer_held
    cdef lanes here = rank(by_index, distances, point, held), ahead
    if not less(here, key):
        return
    while at:
        nearer, nearer_held = load(keys + at - LANES), load(points + at - LANES)
        ahead = rank(by_index, distances, point, nearer_held)
        # A branch at each slot would cost more than it saves.
        if at % (16 * LANES) == 0 and not less(ahead, nearer):
            break
        store(keys + at, least(most(distances, nearer), key))
        store(points + at, pick(ahead, nearer, nearer_held, pick(here, key, point, held)))
        key, held, here = nearer, nearer_held, ahead
        at -= LANES
    store(keys + at, least(distances, key))
    store(points + at, pick(here, key, point, held))
    key = load(keys + (rule.slots - 1) * LANES)
    if by_index:
        key = least(add(mul(key, every(1 + DBL_EPSILON)), every(DBL_MIN)), load(rule.cutoffs))
    store(rule.cutoffs, key)


cdef inline void accept(Rule* rule, int32_t reference, lanes distances) noexcept nogil:
    if rule.by_index:
        insert(rule, True, every(reference), distances)
    else:
        insert(rule, False, every(reference), distances)


cdef inline unsigned admits(Rule* rule, int32_t node, lanes bound) noexcept nogil:
    cdef Py_ssize_t last = (rule.slots - 1) * LANES
    if not rule.by_index:
        return less(bound, load(rule.cutoffs))
    bound = rank(True, bound, every(rule.nodes[node].first_leaf * LANES), load(rule.points + last))
    return less(bound, load(rule.keys + last))


include "by_distance.pxi"


@cython.final
cdef class NearestSearch:
    """Fills `indices` and `keys` with the `slots` nearest under `limit`, and `cores` with the key at which
    their `counts` (1 each, if None) reach k."""

    cdef readonly object indices, keys, cores
    cdef object index, queries, kept_counts
    cdef const int32_t* counts
    cdef int32_t* found_indices
    cdef double* found_keys
    cdef double* found_cores
    cdef Py_ssize_t k, slots
    cdef double limit

    def __init__(self, index, queries, counts, k, slots, limit):
        size = queries.pairing.queries.size
        self.index, self.queries, self.kept_counts = index, queries, counts
        self.k, self.slots, self.limit = k, slots, limit
        self.indices, self.keys, self.cores = np.empty((size, slots), np.int32), np.empty((size, slots)), np.empty(size)
        self.counts, self.found_indices = <const int32_t*>address(counts), <int32_t*>address(self.indices)
        self.found_keys, self.found_cores = <double*>address(self.keys), <double*>address(self.cores)

    def run(self, tuple span):
        cdef Py_ssize_t position = span[0], stop = span[1], group, room = 2 * self.slots * LANES
        cdef Traversal traversal = Traversal(self.index, self.queries.pairing, stop - position)
        cdef const int32_t* order = <const int32_t*>address(self.queries.order)
        cdef const int32_t* homes = <const int32_t*>address(self.queries.homes)
        memory = np.empty(traversal.capacity * room + 8)
        cdef double* lists = <double*>aligned(memory)
        with nogil:
            while position < stop:
                position = fill_groups(traversal, order, homes, position, stop)
                for group in range(traversal.count):
                    self.begin(<Group>traversal.groups[group], lists + group * room, order != NULL)
                traversal.search()
                for group in range(traversal.count):
                    self.end(<Group>traversal.groups[group])

    cdef inline void begin(self, Group group, double* lists, bint by_index) noexcept nogil:
        cdef Rule* rule = &group.rule
        cdef Py_ssize_t slot
        rule.slots, rule.keys, rule.points = self.slots, lists, lists + self.slots * LANES
        rule.by_index, rule.nodes = by_index, group.tree.nodes
        store(rule.cutoffs, where((1 << group.count) - 1, every(self.limit), every(-1)))
        for slot in range(self.slots):
            store(rule.keys + slot * LANES, load(rule.cutoffs))
            store(rule.points + slot * LANES, every(-1))

    cdef inline void end(self, Group group) noexcept nogil:
        cdef Py_ssize_t lane, row
        for lane in range(group.count):
            row = group.queries[lane] * self.slots
            copy_lane(&group.rule, lane, self.found_indices + row, self.found_keys + row)
            self.found_cores[group.queries[lane]] = core(
                self.found_indices + row, self.found_keys + row, self.slots, self.counts, self.k
            )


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
