"""All the points within a radius of each query."""

from libc.stdint cimport int32_t
from libc.stdlib cimport free, realloc

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport address
from isopleth.algorithms.core.lanes cimport every, first_lane, lanes, less, load, store

import numpy as np

PAIR = np.dtype([("query", np.int32), ("point", np.int32), ("surrogate", np.float64)])


cdef struct Pair:
    int32_t query, point
    double surrogate


cdef struct Found:
    Pair* pairs
    Py_ssize_t count, capacity
    bint out_of_memory


cdef struct Rule:
    double cutoffs[LANES]
    const int32_t* queries
    Found* found


cdef inline void accept(Rule* rule, int32_t reference, lanes distances) noexcept nogil:
    cdef unsigned near = less(distances, load(rule.cutoffs))
    cdef double surrogates[LANES]
    cdef Found* found = rule.found
    cdef Pair* larger
    if found.count + LANES > found.capacity:
        larger = <Pair*>realloc(found.pairs, (2 * found.capacity + 1024) * sizeof(Pair))
        if not larger:
            found.out_of_memory = True
            return
        found.pairs, found.capacity = larger, 2 * found.capacity + 1024
    store(surrogates, distances)
    while near:
        found.pairs[found.count] = Pair(rule.queries[first_lane(near)], reference, surrogates[first_lane(near)])
        found.count += 1
        near &= near - 1


cdef inline unsigned filter_node(Rule* rule, int32_t node, lanes bound) noexcept nogil:
    return less(bound, load(rule.cutoffs))


include "by_distance.pxi"


cdef inline void begin(QueryGroup group, const double* limits, Found* found) noexcept nogil:
    cdef int lane
    group.rule.queries, group.rule.found = group.queries, found
    for lane in range(group.count):
        group.rule.cutoffs[lane] = limits[group.queries[lane]]


def pairs_under(index, queries, query_limits, tuple span):
    """The pairs whose surrogate distance is under the query's limit, in no set order."""
    cdef Py_ssize_t position = span[0], stop = span[1], group
    cdef Traversal traversal = Traversal(index, queries.pairing, stop - position)
    cdef const int32_t* order = <const int32_t*>address(queries.order)
    cdef const int32_t* home_leaves = <const int32_t*>address(queries.home_leaves)
    cdef const double* limits = <const double*>address(query_limits)
    cdef Found found = Found(NULL, 0, 0, False)
    try:
        with nogil:
            while position < stop and not found.out_of_memory:
                position = fill_groups(traversal, order, home_leaves, position, stop)
                for group in range(traversal.count):
                    begin(<QueryGroup>traversal.groups[group], limits, &found)
                traversal.search()
        if found.out_of_memory:
            raise MemoryError
        return np.frombuffer((<char*>found.pairs)[: found.count * sizeof(Pair)], PAIR)
    finally:
        free(found.pairs)
