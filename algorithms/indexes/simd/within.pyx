"""All the points within a radius of each query."""

from libc.stdint cimport int32_t
from libc.stdlib cimport free, realloc

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.indexes.memory cimport address
from isopleth.algorithms.lanes cimport every, first_lane, lanes, less, load, store

import numpy as np

PAIR = np.dtype([("query", np.int32), ("point", np.int32), ("key", np.float64)])


cdef struct Pair:
    int32_t query, point
    double key


cdef struct Rule:
    double cutoffs[LANES]
    const int32_t* queries
    Pair* pairs
    Py_ssize_t count, capacity
    bint out_of_memory


cdef inline void accept(Rule* rule, int32_t reference, lanes distances) noexcept nogil:
    cdef unsigned near = less(distances, load(rule.cutoffs))
    cdef double keys[LANES]
    cdef Pair* larger
    if rule.count + LANES > rule.capacity:
        larger = <Pair*>realloc(rule.pairs, (2 * rule.capacity + 1024) * sizeof(Pair))
        if not larger:
            rule.out_of_memory = True
            return
        rule.pairs, rule.capacity = larger, 2 * rule.capacity + 1024
    store(keys, distances)
    while near:
        rule.pairs[rule.count] = Pair(rule.queries[first_lane(near)], reference, keys[first_lane(near)])
        rule.count += 1
        near &= near - 1


include "by_distance.pxi"


def pairs_under(index, queries, query_limits, tuple span):
    """The pairs whose key is under the query's limit, in no set order."""
    cdef Traversal traversal = Traversal(index.tree, queries.pairing, index.spread)
    cdef const int32_t* order = <const int32_t*>address(queries.order)
    cdef const int32_t* homes = <const int32_t*>address(queries.homes)
    cdef const double* limits = <const double*>address(query_limits)
    cdef Py_ssize_t position = span[0], stop = span[1]
    cdef int lane
    cdef Rule rule
    rule.queries, rule.pairs, rule.count, rule.capacity, rule.out_of_memory = traversal.queries, NULL, 0, 0, False
    try:
        with nogil:
            while position < stop and not rule.out_of_memory:
                position = next_group(traversal, order, homes, position, stop)
                for lane in range(traversal.count):
                    rule.cutoffs[lane] = limits[traversal.queries[lane]]
                traversal.search(&rule)
        if rule.out_of_memory:
            raise MemoryError
        return np.frombuffer((<char*>rule.pairs)[: rule.count * sizeof(Pair)], PAIR)
    finally:
        free(rule.pairs)
