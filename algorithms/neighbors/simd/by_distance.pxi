# The rules that the searches for nearest neighbours and by radius share: only the distance counts.


cdef inline bint skip_node(Rule* rule, int32_t node) noexcept nogil:
    return False


cdef inline unsigned filter_leaf(Rule* rule, int lane, Py_ssize_t leaf, lanes distances) noexcept nogil:
    return less(distances, every(rule.cutoffs[lane]))


cdef inline unsigned filter_pair(Rule* rule, int32_t reference, unsigned active) noexcept nogil:
    return active


include "traversal.pxi"


cdef Py_ssize_t fill_groups(
    Traversal traversal, const int32_t* order, const int32_t* home_leaves, Py_ssize_t position, Py_ssize_t stop
) noexcept nogil:
    # From `order`, or from the tree's own points if that is NULL. Returns the next position.
    cdef int32_t query
    traversal.count = 0
    while position < stop:
        query = order[position] if order else position
        if not traversal.add(query, home_leaves[query] if order else query // LANES):
            break
        position += 1
    return position
