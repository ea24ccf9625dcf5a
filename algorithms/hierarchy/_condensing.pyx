"""Condenses a merge tree from the top down, and selects among the nodes. Parents precede their children."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport qsort

from isopleth.algorithms.hierarchy._sets cimport AHEAD
from isopleth.algorithms.indexes.memory cimport address, prefetch

cdef enum:
    BLOCK = 32

# A component from its founder's absorption downwards.
cdef struct Chain:
    double area, level
    int32_t start, size

cdef struct Node:
    double top, bottom, top_area, bottom_area
    int32_t parent, size, founder, created


cdef inline void descend(Chain* chain, double height, double resolution) noexcept nogil:
    # Summed level by level, so that the order of tied merges cannot change a bit.
    cdef double level = 1 / max(height, resolution)
    chain.area += chain.size * (level - chain.level)
    chain.level = level


def lay_out(tree):
    """The columns of a `Layout`."""
    cdef const int32_t[::1] absorbed = tree.absorbed, into = tree.into, sizes = tree.sizes
    cdef const int32_t[::1] roots = tree.roots, root_sizes = tree.root_sizes
    cdef const double[::1] heights = tree.heights, births = tree.births
    cdef double resolution = tree.resolution
    cdef Py_ssize_t i, points = births.shape[0], merges = heights.shape[0]
    chain_array = np.empty(points * sizeof(Chain), np.uint8)
    result = np.empty(points, np.int32), np.empty(points), np.empty(merges, np.int32), np.empty(merges)
    cdef Chain* chains = <Chain*>address(chain_array)
    cdef int32_t* slots = <int32_t*>address(result[0])
    cdef double* birth_areas = <double*>address(result[1])
    cdef int32_t* held = <int32_t*>address(result[2])
    cdef double* areas = <double*>address(result[3])
    cdef Chain* chain
    cdef int32_t start = 0
    with nogil:
        for i in range(roots.shape[0]):
            chains[roots[i]] = Chain(0, 0, start, root_sizes[i])
            start += root_sizes[i]
        for i in reversed(range(merges)):
            if i >= 2 * AHEAD:
                prefetch(&chains[into[i - 2 * AHEAD]])
                prefetch(&chains[absorbed[i - 2 * AHEAD]])
            chain = &chains[into[i]]
            descend(chain, heights[i], resolution)
            held[i], areas[i] = chain.size, chain.area
            chain.size -= sizes[i]
            chains[absorbed[i]] = Chain(0, chain.level, chain.start + chain.size, sizes[i])
        for i in range(points):
            descend(&chains[i], births[i], resolution)
            slots[i], birth_areas[i] = chains[i].start, chains[i].area
    return result


cdef int largest_first(const void* one, const void* other) noexcept nogil:
    cdef const Node* a = <const Node*>one
    cdef const Node* b = <const Node*>other
    return b.size - a.size if a.size != b.size else a.founder - b.founder


cdef inline int32_t begin(
    Node* nodes, int32_t* count, int32_t parent, double top, double area, int32_t size, int32_t founder
) noexcept nogil:
    nodes[count[0]] = Node(top, -1, area, 0, parent, size, founder, count[0])
    count[0] += 1
    return count[0] - 1


cdef inline int32_t quiet(int32_t held, int32_t kept, int32_t size, int32_t least) noexcept nogil:
    """Negative for a merge too small to be in a node, or one that only sheds a few points."""
    return (held - least) | ((least - 1 - kept) & (size - least))


cdef inline Py_ssize_t last_turn(
    const int32_t* held, const int32_t* kept, const int32_t* sizes, Py_ssize_t stop, int32_t least
) noexcept nogil:
    """The last merge before `stop` that is not quiet, or -1. Most blocks are passed over in a few vectors."""
    cdef Py_ssize_t i
    cdef int32_t block = -1
    while stop >= BLOCK:
        for i in range(BLOCK):
            block &= quiet(held[stop - BLOCK + i], kept[stop - BLOCK + i], sizes[stop - BLOCK + i], least)
        if block >= 0:
            break
        stop -= BLOCK
    for i in reversed(range(stop)):
        if quiet(held[i], kept[i], sizes[i], least) >= 0:
            return i
    return -1


def condense(tree, layout, long min_size):
    """The nodes' columns. Only the merges where a node splits or ends are more than glanced at."""
    cdef const int32_t[::1] absorbed = tree.absorbed, into = tree.into, sizes = tree.sizes, kept = tree.kept
    cdef const int32_t[::1] roots = tree.roots, root_sizes = tree.root_sizes, held = layout.held
    cdef const double[::1] heights = tree.heights, births = tree.births
    cdef const double[::1] areas = layout.areas, birth_areas = layout.birth_areas
    cdef int32_t count = 0, node, founder, least = min(min_size, tree.records + 1)
    node_array = np.empty((2 * min(births.shape[0], tree.records // least) + 1) * sizeof(Node), np.uint8)
    current_array = np.empty(births.shape[0], np.int32)
    cdef Node* nodes = <Node*>address(node_array)
    cdef int32_t* current = <int32_t*>address(current_array)  # the node of each large enough founder
    cdef Py_ssize_t i
    with nogil:
        for i in range(roots.shape[0]):
            if root_sizes[i] >= least and births[roots[i]] < INFINITY:
                current[roots[i]] = begin(nodes, &count, -1, INFINITY, 0, root_sizes[i], roots[i])
        i = heights.shape[0]
        while (i := last_turn(&held[0], &kept[0], &sizes[0], i, least)) >= 0:
            if kept[i] >= least and births[absorbed[i]] >= heights[i]:
                continue
            node = current[into[i]]
            if nodes[node].top == heights[i]:
                node = nodes[node].parent
            else:
                nodes[node].bottom, nodes[node].bottom_area = heights[i], areas[i]
                if kept[i] >= least:
                    current[into[i]] = begin(nodes, &count, node, heights[i], areas[i], kept[i], into[i])
            if kept[i] >= least:
                current[absorbed[i]] = begin(nodes, &count, node, heights[i], 0, sizes[i], absorbed[i])
        # A point that is a cluster by itself lasts until its birth.
        for node in range(count):
            if nodes[node].bottom < 0:
                founder = nodes[node].founder
                nodes[node].bottom, nodes[node].bottom_area = births[founder], birth_areas[founder]
        # Nodes were created from the top down. Only those of one height are in the order of their edges.
        i = 0
        for node in range(1, count + 1):
            if node == count or nodes[node].top != nodes[i].top:
                qsort(nodes + i, node - i, sizeof(Node), largest_first)
                i = node
    return columns(nodes, count)


cdef tuple columns(const Node* nodes, int32_t count):
    """Tops, bottoms and stabilities; parents, sizes, child counts and founders."""
    height_array, link_array = np.empty((3, count)), np.zeros((5, count), np.int32)
    cdef double[:, ::1] heights = height_array
    cdef int32_t[:, ::1] links = link_array
    cdef int32_t i
    for i in range(count):
        heights[0, i], heights[1, i] = nodes[i].top, nodes[i].bottom
        heights[2, i] = nodes[i].bottom_area - nodes[i].top_area
        links[0, i], links[1, i], links[3, i] = -1, nodes[i].size, nodes[i].founder
        links[4, nodes[i].created] = i
        if nodes[i].parent >= 0:
            links[0, i] = links[4, nodes[i].parent]
            links[2, links[0, i]] += 1
    return height_array, link_array


def falls(tree, long min_size):
    """The least height at which each point is in a large enough component."""
    cdef const int32_t[::1] absorbed = tree.absorbed, into = tree.into, sizes = tree.sizes, kept = tree.kept
    cdef const double[::1] heights = tree.heights
    result = tree.births.copy()
    result[tree.roots[tree.root_sizes < min_size]] = np.inf
    cdef double[::1] fall = result
    cdef Py_ssize_t i
    with nogil:
        for i in reversed(range(heights.shape[0])):
            if kept[i] < min_size:
                fall[into[i]] = max(fall[into[i]], heights[i])
            if sizes[i] < min_size:
                fall[absorbed[i]] = max(fall[into[i]], heights[i])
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
