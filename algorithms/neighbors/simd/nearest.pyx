"""The k nearest points of each query."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport address, aligned
from isopleth.algorithms.neighbors.simd.kd_tree cimport Node
from isopleth.algorithms.core.lanes cimport every, lanes, less, load, store

import numpy as np


include "sorted_lists.pxi"

cdef enum:
    LONG_LIST = 20  # from this length, a list takes new points in batches


cdef inline void accept(Rule* rule, int32_t reference, lanes distances) noexcept nogil:
    if rule.batch:
        queue(rule, every(reference), distances)
    elif rule.by_index:
        insert(rule, True, every(reference), distances)
    else:
        insert(rule, False, every(reference), distances)


cdef inline unsigned filter_node(Rule* rule, int32_t node, lanes bound) noexcept nogil:
    cdef Py_ssize_t last = (rule.list_size - 1) * LANES
    if not rule.by_index:
        return less(bound, load(rule.cutoffs))
    bound = rank(True, bound, every(rule.nodes[node].first_leaf * LANES), load(rule.points + last))
    return less(bound, load(rule.surrogates + last))


include "by_distance.pxi"


@cython.final
cdef class NearestSearch:
    """Fills `indices` and `surrogates` with each query's `list_size` nearest points that are under `limit`.

    `cores` gets the core distance, at which the neighbours' `counts` (1 each, if None) add up to k, and
    `last_listed` the distance of the last neighbour. Both are surrogates too.
    """

    cdef readonly object indices, surrogates, cores, last_listed
    cdef object index, queries, kept_counts
    cdef const int32_t* counts
    cdef int32_t[:, ::1] found_indices
    cdef double[:, ::1] found_surrogates
    cdef double[::1] found_cores, found_last_listed
    cdef Py_ssize_t k, list_size, batch
    cdef double limit

    def __init__(self, index, queries, counts, k, list_size, limit):
        size = queries.pairing.queries.size
        self.index, self.queries, self.kept_counts = index, queries, counts
        self.k, self.list_size, self.limit = k, list_size, limit
        self.batch = 0 if list_size < LONG_LIST else 1 << (list_size // 3).bit_length()
        self.indices, self.surrogates, self.cores = np.empty((size, list_size), np.int32), np.empty((size, list_size)), np.empty(size)
        self.last_listed = self.cores if counts is None and k == list_size else np.empty(size)
        self.found_indices, self.found_surrogates = self.indices, self.surrogates
        self.found_cores, self.found_last_listed = self.cores, self.last_listed
        self.counts = <const int32_t*>address(counts)

    def run(self, tuple span):
        cdef Py_ssize_t position = span[0], stop = span[1], group, room = 2 * (self.list_size + self.batch) * LANES
        cdef Traversal traversal = Traversal(self.index, self.queries.pairing, stop - position)
        cdef const int32_t* order = <const int32_t*>address(self.queries.order)
        cdef const int32_t* home_leaves = <const int32_t*>address(self.queries.home_leaves)
        memory = np.empty(traversal.capacity * room + 8)
        cdef double* lists = <double*>aligned(memory)
        with nogil:
            while position < stop:
                position = fill_groups(traversal, order, home_leaves, position, stop)
                for group in range(traversal.count):
                    self.begin(<QueryGroup>traversal.groups[group], lists + group * room, order != NULL)
                traversal.search()
                for group in range(traversal.count):
                    self.end(<QueryGroup>traversal.groups[group])

    cdef inline void begin(self, QueryGroup group, double* lists, bint by_index) noexcept nogil:
        cdef Rule* rule = group.rule
        cdef Py_ssize_t slot
        rule.list_size, rule.surrogates, rule.points = self.list_size, lists, lists + (self.list_size + self.batch) * LANES
        rule.batch, rule.queued = self.batch, 0
        rule.by_index, rule.nodes = by_index, group.tree.nodes
        store(rule.cutoffs, where((1 << group.count) - 1, every(self.limit), every(-1)))
        for slot in range(self.list_size):
            store(rule.surrogates + slot * LANES, load(rule.cutoffs))
            store(rule.points + slot * LANES, every(-1))

    cdef inline void end(self, QueryGroup group) noexcept nogil:
        cdef Py_ssize_t lane, slot, query, list_size = self.list_size
        cdef const double* points = group.rule.points
        cdef double* listed = group.rule.surrogates
        cdef int32_t* indices
        cdef double* surrogates
        if group.rule.queued:
            flush(group.rule)
        for slot in range(list_size):
            store(listed + slot * LANES, pick(load(points + slot * LANES), every(0), every(INFINITY), load(listed + slot * LANES)))
        for lane in range(group.count):
            query = group.queries[lane]
            indices, surrogates = &self.found_indices[query, 0], &self.found_surrogates[query, 0]
            for slot in range(list_size):
                indices[slot], surrogates[slot] = <int32_t>points[slot * LANES + lane], listed[slot * LANES + lane]
            self.found_last_listed[query] = surrogates[list_size - 1]
            self.found_cores[query] = core(indices, surrogates, list_size, self.counts, self.k)


cdef inline double core(
    const int32_t* indices, const double* surrogates, Py_ssize_t list_size, const int32_t* counts, Py_ssize_t k
) noexcept nogil:
    cdef Py_ssize_t slot
    if not counts:
        return surrogates[k - 1] if k <= list_size else INFINITY
    for slot in range(list_size):
        k -= counts[indices[slot]] if indices[slot] >= 0 else 0
        if k <= 0:
            return surrogates[slot]
    return INFINITY
