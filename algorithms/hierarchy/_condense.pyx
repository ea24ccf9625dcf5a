"""Condenses a merge tree from the top down."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memchr

from isopleth.algorithms.core.union_find cimport AHEAD
from isopleth.algorithms.core.memory cimport address, prefetch

# A component, followed down the tree from the merge that absorbs it.
cdef struct Chain:
    double area, level
    int32_t start, size, founder

cdef struct Node:
    double birth, death, birth_area, death_area
    int32_t parent, size, founder, created


cdef inline void descend(Chain* chain, double level) noexcept nogil:
    # Summed level by level, so that the order of tied merges cannot change a bit.
    chain.area += chain.size * (level - chain.level)
    chain.level = level


cdef int largest_first(const void* one, const void* other) noexcept nogil:
    cdef const Node* a = <const Node*>one
    cdef const Node* b = <const Node*>other
    return b.size - a.size if a.size != b.size else a.founder - b.founder


cdef inline int32_t begin(
    Node* nodes, int32_t* count, int32_t parent, double birth, double area, int32_t size, int32_t founder
) noexcept nogil:
    nodes[count[0]] = Node(birth, -1, area, 0, parent, size, founder, count[0])
    count[0] += 1
    return count[0] - 1


@cython.final
cdef class SlotLayout:
    """What is worked out once for a merge tree, so that condensing it at any `min_cluster_size` is quick.

    The records are lined up as the leaves of a dendrogram, and a record's slot is its place in that line. So
    every component is one run of slots, which starts at its founder's. A component's area is the integral of
    its size over lambda, 1 / height. The stability of a node is its area at its death less that at its birth.
    """

    cdef readonly object tree
    cdef readonly object slots  # for each point, the first of its records'
    cdef tuple arrays
    cdef Py_ssize_t points, merges, root_count, records
    cdef double resolution
    cdef (int32_t*) absorbed, into, sizes, kept, roots, root_sizes, starts
    cdef int32_t* held  # for each merge, the size that it gives
    cdef (double*) heights, core_distances, areas, core_areas

    def __cinit__(self, tree):
        self.tree, self.records, self.resolution = tree, tree.records, tree.resolution
        self.points, self.merges, self.root_count = len(tree.core_distances), len(tree.heights), len(tree.roots)
        self.absorbed, self.into = <int32_t*>address(tree.absorbed), <int32_t*>address(tree.into)
        self.sizes, self.kept = <int32_t*>address(tree.sizes), <int32_t*>address(tree.kept)
        self.roots, self.root_sizes = <int32_t*>address(tree.roots), <int32_t*>address(tree.root_sizes)
        self.heights, self.core_distances = <double*>address(tree.heights), <double*>address(tree.core_distances)
        self.slots = np.empty(self.points, np.int32)
        self.arrays = np.empty(self.merges, np.int32), np.empty(self.merges), np.empty(self.points)
        self.starts, self.held = <int32_t*>address(self.slots), <int32_t*>address(self.arrays[0])
        self.areas, self.core_areas = <double*>address(self.arrays[1]), <double*>address(self.arrays[2])
        chain_array = np.empty(self.points * sizeof(Chain), np.uint8)
        cdef Chain* chains = <Chain*>address(chain_array)
        with nogil:
            self.lay_out(chains)

    cdef inline double level(self, double height) noexcept nogil:
        return 1 / max(height, self.resolution)

    cdef void lay_out(self, Chain* chains) noexcept nogil:
        """Most merges absorb one record, which needs no chain. Any other's slot names its chain until the end."""
        cdef int32_t* starts = self.starts
        cdef int32_t start = 0, count = self.root_count
        cdef Chain* chain
        cdef Py_ssize_t i
        for i in range(self.root_count):
            chains[i], starts[self.roots[i]] = Chain(0, 0, start, self.root_sizes[i], self.roots[i]), i
            start += self.root_sizes[i]
        for i in reversed(range(self.merges)):
            if i >= 2 * AHEAD:
                prefetch(&starts[self.into[i - 2 * AHEAD]])
                prefetch(&starts[self.absorbed[i - 2 * AHEAD]])
            chain = &chains[starts[self.into[i]]]
            descend(chain, self.level(self.heights[i]))
            self.held[i], self.areas[i] = chain.size, chain.area
            chain.size -= self.sizes[i]
            start = chain.start + chain.size
            chains[count] = Chain(0, chain.level, start, self.sizes[i], self.absorbed[i])
            starts[self.absorbed[i]] = count if self.sizes[i] > 1 else start
            count += self.sizes[i] > 1
        for i in range(count):
            chain = &chains[i]
            descend(chain, self.level(self.core_distances[chain.founder]))
            starts[chain.founder], self.core_areas[chain.founder] = chain.start, chain.area

    def condense(self, long min_size):
        """The nodes' births, deaths and stabilities; and their parents, sizes, child counts and first slots."""
        cdef int32_t i, count, least = min(min_size, self.records + 1)
        node_array = np.empty((2 * min(self.points, self.records // least) + 1) * sizeof(Node), np.uint8)
        cdef Node* nodes = <Node*>address(node_array)
        cdef int32_t[::1] current = np.zeros(self.points, np.int32)
        cdef const int32_t[::1] turns = self.turns(least)
        with nogil:
            count = self.find_nodes(least, turns, nodes, &current[0])
        height_array, link_array = np.empty((3, count)), np.empty((4, count), np.int32)
        cdef double[:, ::1] heights = height_array
        cdef int32_t[:, ::1] links = link_array
        cdef int32_t[::1] numbers = np.empty(count, np.int32)
        for i in range(count):
            node = nodes[min(i + AHEAD, count - 1)]
            prefetch(self.starts + node.founder); prefetch(&numbers[max(node.parent, 0)])
            prefetch(&links[2, max(node.parent, 0)])
            node = nodes[i]
            heights[0, i], heights[1, i], heights[2, i] = node.birth, node.death, node.death_area - node.birth_area
            links[0, i], links[1, i], links[2, i], links[3, i] = -1, node.size, 0, self.starts[node.founder]
            numbers[node.created] = i
            if node.parent >= 0:
                links[0, i] = numbers[node.parent]
                links[2, numbers[node.parent]] += 1
        return height_array, link_array

    cdef turns(self, int32_t least):
        """The merges that split or end a node. Most are too small to be in one, or only shed a few points."""
        cdef Py_ssize_t i, count = 0, merges = self.merges
        cdef uint8_t[::1] is_turn = np.empty(merges, np.uint8)
        cdef int32_t[::1] turns = np.empty(merges, np.int32)
        cdef (const int32_t*) held = self.held, kept = self.kept, sizes = self.sizes
        cdef uint8_t* at = &is_turn[0]
        with nogil:
            for i in range(merges):
                at[i] = (held[i] >= least) & ((kept[i] < least) | (sizes[i] >= least))
            while (at := <uint8_t*>memchr(at, 1, &is_turn[merges] - at)):
                turns[count] = at - &is_turn[0]
                at, count = at + 1, count + 1
        return turns[:count]

    cdef int32_t find_nodes(self, int32_t least, const int32_t[::1] turns, Node* nodes, int32_t* current) noexcept nogil:
        """`current` is the node of each large enough founder."""
        cdef int32_t count = 0, node, founder, absorbed
        cdef double height
        cdef Py_ssize_t i, turn
        for i in range(self.root_count):
            founder = self.roots[i]
            if self.root_sizes[i] >= least and self.core_distances[founder] < INFINITY:
                current[founder] = begin(nodes, &count, -1, INFINITY, 0, self.root_sizes[i], founder)
        for turn in reversed(range(turns.shape[0])):
            i = turns[max(turn - AHEAD, 0)]
            prefetch(self.into + i); prefetch(self.absorbed + i); prefetch(self.heights + i); prefetch(self.areas + i)
            i = turns[max(turn - AHEAD // 2, 0)]
            prefetch(self.core_distances + self.absorbed[i]); prefetch(current + self.absorbed[i])
            prefetch(current + self.into[i])
            prefetch(nodes + current[self.into[turns[max(turn - AHEAD // 4, 0)]]])
            i = turns[turn]
            founder, absorbed, height = self.into[i], self.absorbed[i], self.heights[i]
            if self.kept[i] >= least and self.core_distances[absorbed] >= height:
                continue
            node = current[founder]
            if nodes[node].birth == height:
                node = nodes[node].parent
            else:
                nodes[node].death, nodes[node].death_area = height, self.areas[i]
                if self.kept[i] >= least:
                    current[founder] = begin(nodes, &count, node, height, self.areas[i], self.kept[i], founder)
            if self.kept[i] >= least:
                current[absorbed] = node = begin(nodes, &count, node, height, 0, self.sizes[i], absorbed)
                if self.sizes[i] == 1:
                    nodes[node].death = self.core_distances[absorbed]
                    nodes[node].death_area = self.level(self.core_distances[absorbed]) - self.level(height)
        # A point that is a cluster by itself lasts down to its core distance.
        for node in range(count):
            founder = nodes[min(node + AHEAD, count - 1)].founder
            if nodes[min(node + AHEAD, count - 1)].death < 0:
                prefetch(self.core_distances + founder); prefetch(self.core_areas + founder)
            if nodes[node].death < 0:
                founder = nodes[node].founder
                nodes[node].death, nodes[node].death_area = self.core_distances[founder], self.core_areas[founder]
        # Nodes were created from the top down. Only those of one height are in the order of their edges.
        i = 0
        for node in range(1, count + 1):
            if node == count or nodes[node].birth != nodes[i].birth:
                if node - i > 2:
                    qsort(nodes + i, node - i, sizeof(Node), largest_first)
                elif node - i == 2 and largest_first(nodes + i, nodes + i + 1) > 0:
                    nodes[i], nodes[i + 1] = nodes[i + 1], nodes[i]
                i = node
        return count

    def exit_distances(self, long min_size):
        """The least height at which each point is in a large enough component."""
        result = self.tree.core_distances.copy()
        cdef double* exit_distance = <double*>address(result)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.root_count):
                if self.root_sizes[i] < min_size:
                    exit_distance[self.roots[i]] = INFINITY
            for i in reversed(range(self.merges)):
                if self.kept[i] < min_size:
                    exit_distance[self.into[i]] = max(exit_distance[self.into[i]], self.heights[i])
                if self.sizes[i] < min_size:
                    exit_distance[self.absorbed[i]] = max(exit_distance[self.into[i]], self.heights[i])
        return result
