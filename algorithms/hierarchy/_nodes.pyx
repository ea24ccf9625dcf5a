"""Passes over the nodes of a `CondensedTree`. A choice of nodes is a mask, where an ancestor overrides the rest."""

import numpy as np

from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t

ctypedef fused narrow:
    int8_t
    int16_t
    int32_t


def excess_of_mass(tree, max_size=None, bint allow_single_cluster=False):
    """Chooses each node that is at least as stable as the best choice beneath it."""
    cdef const int32_t[::1] parents = tree.parents, sizes = tree.sizes
    cdef const double[::1] stabilities = tree.stabilities
    result = np.zeros(parents.shape[0], bool)
    cdef uint8_t[::1] chosen = result
    cdef double[::1] best = np.zeros(parents.shape[0])
    cdef Py_ssize_t node, largest = max_size or tree.tree.records
    cdef Py_ssize_t highest = tree.root_count == 1 and not allow_single_cluster
    for node in reversed(range(highest, parents.shape[0])):
        if sizes[node] <= largest and stabilities[node] >= best[node]:
            chosen[node], best[node] = True, stabilities[node]
        if parents[node] >= 0:
            best[parents[node]] += best[node]
    return result


def undo_splits_below(tree, uint8_t[::1] chosen, double epsilon, bint allow_single_cluster=False):
    """In place, a chosen node that is born below `epsilon` yields to its nearest ancestor that is born above."""
    cdef const int32_t[::1] parents = tree.parents
    cdef const double[::1] births = tree.births
    cdef Py_ssize_t node, highest = tree.root_count == 1 and not allow_single_cluster
    for node in outermost(tree, chosen)[0].tolist():
        if births[node] < epsilon:
            while births[node] <= epsilon and parents[node] >= highest and not chosen[parents[node]]:
                node = parents[node]
                chosen[node] = True


def outermost(tree, const uint8_t[::1] chosen):
    """The chosen nodes with no chosen ancestor, and for each node which of those holds it, or -1."""
    cdef const int32_t[::1] parents = tree.parents
    nodes, holders = np.empty(parents.shape[0], np.intp), np.empty(parents.shape[0], np.int32)
    cdef Py_ssize_t[::1] outer = nodes
    cdef int32_t[::1] holder = holders
    cdef Py_ssize_t node, count = 0
    for node in range(parents.shape[0]):
        holder[node] = holder[parents[node]] if parents[node] >= 0 else -1
        if holder[node] < 0 and chosen[node]:
            holder[node], outer[count] = count, node
            count += 1
    return nodes[:count], holders


def lowest_beneath(const int32_t[::1] parents, values):
    """The lowest value of each node and its descendants."""
    result = values.copy()
    cdef double[::1] lowest = result
    cdef Py_ssize_t node
    for node in reversed(range(parents.shape[0])):
        if parents[node] >= 0:
            lowest[parents[node]] = min(lowest[parents[node]], lowest[node])
    return result


def label_slots(tree, const Py_ssize_t[::1] nodes, const int32_t[::1] labels, const int32_t[::1] slots, narrow[::1] table):
    """Writes each node's label over its slots, and reads `slots` back. Slot s is `table[s + 1]`."""
    cdef const int32_t[::1] starts = tree.starts, sizes = tree.sizes
    result = np.empty(slots.shape[0], np.int32)
    cdef int32_t[::1] found = result
    cdef Py_ssize_t cluster, i
    cdef narrow label
    with nogil:
        for cluster in range(nodes.shape[0]):
            label = <narrow>labels[cluster]
            for i in range(starts[nodes[cluster]], starts[nodes[cluster]] + sizes[nodes[cluster]]):
                table[i + 1] = label
        for i in range(slots.shape[0]):
            found[i] = table[slots[i] + 1]
    return result
