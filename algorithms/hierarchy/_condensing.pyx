"""Condenses a merge tree from the top down, and selects among the nodes. Parents precede their children."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from isopleth.algorithms.hierarchy._sets cimport AHEAD, prefetch

cdef enum:
    NOT_FALLEN = -1
    NEVER_IN = -2

cdef struct Place:
    int32_t node
    int32_t fell_at  # a merge, or one of the two marks

cdef struct Node:
    double top, bottom, stability, level
    int32_t parent, size, founder, remaining

NODE = np.dtype(
    [(name, np.float64) for name in ("top", "bottom", "stability", "level")]
    + [(name, np.int32) for name in ("parent", "size", "founder", "remaining")]
)


cdef inline void descend(Node* node, double height, double resolution) noexcept nogil:
    # Summed level by level, so that the order of tied merges cannot change a bit.
    cdef double level = 1 / max(height, resolution)
    node.stability += node.remaining * (level - node.level)
    node.level, node.bottom = level, height


def condense(tree, long min_size):
    """The nodes in order of creation, and each point's place: its last node and the merge where it fell."""
    cdef const int32_t[::1] absorbed = tree.absorbed, into = tree.into, sizes = tree.sizes, kept = tree.kept
    cdef const int32_t[::1] roots = tree.roots, root_sizes = tree.root_sizes
    cdef const double[::1] heights = tree.heights, births = tree.births
    cdef double height, resolution = tree.resolution
    node_array = np.empty(2 * min(births.shape[0], tree.records // min_size) + 1, NODE)
    place_array = np.empty((births.shape[0], 2), np.int32)
    cdef uint8_t[::1] node_bytes = node_array.view(np.uint8)
    cdef int32_t[:, ::1] place_view = place_array
    cdef Node* nodes = <Node*>&node_bytes[0]
    cdef Place* places = <Place*>&place_view[0, 0]
    cdef Place place
    cdef int32_t count = 0, node
    cdef Py_ssize_t i
    cdef bint has_split
    with nogil:
        for i in range(roots.shape[0]):
            places[roots[i]] = Place(-1, NEVER_IN)
            if root_sizes[i] >= min_size and births[roots[i]] < INFINITY:
                nodes[count] = Node(INFINITY, 0, 0, 0, -1, root_sizes[i], roots[i], root_sizes[i])
                places[roots[i]] = Place(count, NOT_FALLEN)
                count += 1
        for i in reversed(range(heights.shape[0])):
            if i >= 2 * AHEAD:
                prefetch(&places[into[i - 2 * AHEAD]])
                prefetch(&places[absorbed[i - 2 * AHEAD]])
            place = places[into[i]]
            if place.fell_at == NOT_FALLEN:
                height, node = heights[i], place.node
                has_split = nodes[node].top == height
                if has_split:
                    node = nodes[node].parent
                descend(&nodes[node], height, resolution)
                place = Place(node, i)
                if kept[i] < min_size:
                    places[into[i]] = place
                elif sizes[i] < min_size or births[absorbed[i]] >= height:
                    nodes[node].remaining -= sizes[i]
                else:
                    if not has_split:
                        nodes[count] = Node(height, 0, 0, nodes[node].level, node, kept[i], into[i], kept[i])
                        places[into[i]].node = count
                        count += 1
                    nodes[count] = Node(height, 0, 0, nodes[node].level, node, sizes[i], absorbed[i], sizes[i])
                    place = Place(count, NOT_FALLEN)
                    count += 1
            places[absorbed[i]] = place
        # A point that is a cluster by itself lasts until its birth.
        for node in range(count):
            place = places[nodes[node].founder]
            if place.node == node and place.fell_at == NOT_FALLEN:
                descend(&nodes[node], births[nodes[node].founder], resolution)
    return node_array[:count], place_array


def falls(const int32_t[:] fell_at, const double[::1] heights, const double[::1] births):
    result = np.empty(births.shape[0])
    cdef double[::1] fall = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(births.shape[0]):
            if fell_at[i] >= 0:
                fall[i] = heights[fell_at[i]]
            else:
                fall[i] = births[i] if fell_at[i] == NOT_FALLEN else INFINITY
    return result


def excess_of_mass(const int32_t[::1] parents, const double[::1] stabilities, const uint8_t[::1] eligible):
    """Marks each eligible node that is at least as stable as the best choice beneath it."""
    result = np.zeros(parents.shape[0], bool)
    cdef uint8_t[::1] chosen = result
    cdef double[::1] best = np.zeros(parents.shape[0])
    cdef Py_ssize_t node
    for node in reversed(range(parents.shape[0])):
        if eligible[node] and stabilities[node] >= best[node]:
            chosen[node], best[node] = True, stabilities[node]
        if parents[node] >= 0:
            best[parents[node]] += best[node]
    return result


def outermost(const int32_t[::1] parents, const uint8_t[::1] chosen):
    """The chosen nodes with no chosen ancestor, and for each node which of those holds it, or -1."""
    holders, outer = np.empty(parents.shape[0], np.int32), np.empty(parents.shape[0], np.intp)
    cdef int32_t[::1] holder = holders
    cdef Py_ssize_t[::1] outer_view = outer
    cdef Py_ssize_t node, count = 0
    for node in range(parents.shape[0]):
        holder[node] = holder[parents[node]] if parents[node] >= 0 else -1
        if holder[node] < 0 and chosen[node]:
            holder[node], outer_view[count] = count, node
            count += 1
    return outer[:count], holders


def least_beneath(const int32_t[::1] parents, values):
    """The least value of each node and its descendants."""
    result = np.array(values, np.float64)
    cdef double[::1] least = result
    cdef Py_ssize_t node
    for node in reversed(range(parents.shape[0])):
        if parents[node] >= 0:
            least[parents[node]] = min(least[parents[node]], least[node])
    return result


def total_beneath(const int32_t[::1] parents, values):
    """The sum of the values of each node and its descendants."""
    result = np.array(values, np.float64)
    cdef double[::1] total = result
    cdef Py_ssize_t node
    for node in reversed(range(parents.shape[0])):
        if parents[node] >= 0:
            total[parents[node]] += total[node]
    return result
