"""Condenses a merge tree from the top down, and selects among the nodes. Parents precede their children."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport qsort

from isopleth.algorithms.hierarchy._sets cimport AHEAD
from isopleth.algorithms.indexes.memory cimport address, prefetch

cdef enum:
    NOT_FALLEN = -1
    NEVER_IN = -2

cdef struct Place:
    int32_t node
    int32_t fell_at  # a merge, or one of the two marks

cdef struct Node:
    double top, bottom, stability, level
    int32_t parent, size, founder, remaining, created


cdef int largest_first(const void* one, const void* other) noexcept nogil:
    cdef const Node* a = <const Node*>one
    cdef const Node* b = <const Node*>other
    return b.size - a.size if a.size != b.size else a.founder - b.founder


cdef inline int32_t begin(
    Node* nodes, int32_t* count, int32_t parent, double top, int32_t size, int32_t founder
) noexcept nogil:
    cdef double level = nodes[parent].level if parent >= 0 else 0
    nodes[count[0]] = Node(top, 0, 0, level, parent, size, founder, size, count[0])
    count[0] += 1
    return count[0] - 1


cdef inline void descend(Node* node, double height, double resolution) noexcept nogil:
    # Summed level by level, so that the order of tied merges cannot change a bit.
    cdef double level = 1 / max(height, resolution)
    node.stability += node.remaining * (level - node.level)
    node.level, node.bottom = level, height


def condense(tree, long min_size):
    """The nodes' columns, and each point's place: its last node, by creation, and the merge where it fell."""
    cdef const int32_t[::1] absorbed = tree.absorbed, into = tree.into, sizes = tree.sizes, kept = tree.kept
    cdef const int32_t[::1] roots = tree.roots, root_sizes = tree.root_sizes
    cdef const double[::1] heights = tree.heights, births = tree.births
    cdef double height, resolution = tree.resolution
    node_array = np.empty((2 * min(births.shape[0], tree.records // min_size) + 1) * sizeof(Node), np.uint8)
    place_array = np.empty((births.shape[0], 2), np.int32)
    cdef Node* nodes = <Node*>address(node_array)
    cdef Place* places = <Place*>address(place_array)
    cdef Place place
    cdef int32_t count = 0, node
    cdef Py_ssize_t i
    cdef bint has_split
    with nogil:
        for i in range(roots.shape[0]):
            places[roots[i]] = Place(-1, NEVER_IN)
            if root_sizes[i] >= min_size and births[roots[i]] < INFINITY:
                places[roots[i]] = Place(begin(nodes, &count, -1, INFINITY, root_sizes[i], roots[i]), NOT_FALLEN)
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
                        places[into[i]].node = begin(nodes, &count, node, height, kept[i], into[i])
                    place = Place(begin(nodes, &count, node, height, sizes[i], absorbed[i]), NOT_FALLEN)
            places[absorbed[i]] = place
        # A point that is a cluster by itself lasts until its birth.
        for node in range(count):
            place = places[nodes[node].founder]
            if place.node == node and place.fell_at == NOT_FALLEN:
                descend(&nodes[node], births[nodes[node].founder], resolution)
        # Nodes were created from the top down. Only those of one height are in the order of their edges.
        i = 0
        for node in range(1, count + 1):
            if node == count or nodes[node].top != nodes[i].top:
                qsort(nodes + i, node - i, sizeof(Node), largest_first)
                i = node
    return *columns(nodes, count), place_array


cdef tuple columns(const Node* nodes, int32_t count):
    """Tops, bottoms and stabilities; parents, sizes, child counts and the number of each node by creation."""
    height_array, link_array = np.empty((3, count)), np.zeros((4, count), np.int32)
    cdef double[:, ::1] heights = height_array
    cdef int32_t[:, ::1] links = link_array
    cdef int32_t i
    for i in range(count):
        heights[0, i], heights[1, i], heights[2, i] = nodes[i].top, nodes[i].bottom, nodes[i].stability
        links[0, i], links[1, i], links[3, nodes[i].created] = -1, nodes[i].size, i
        if nodes[i].parent >= 0:
            links[0, i] = links[3, nodes[i].parent]
            links[2, links[0, i]] += 1
    return height_array, link_array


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
