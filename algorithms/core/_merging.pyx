"""Kruskal's sweep over a forest's edges, and the passes that read its merges."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from isopleth.algorithms.core.union_find cimport AHEAD, Member, find
from isopleth.algorithms.core.memory cimport address, prefetch


def sort_keys(const double[::1] weights, int index_bits):
    """Each weight's leading bits above its index. Weights that are not negative sort as their bits do."""
    result = np.empty(weights.shape[0], np.uint64)
    cdef uint64_t[::1] keys = result
    cdef uint64_t bits
    cdef Py_ssize_t i
    with nogil:
        for i in range(weights.shape[0]):
            memcpy(&bits, &weights[i], 8)
            keys[i] = (bits << 1) >> index_bits << index_bits | <uint64_t>i
    return result


def gather(const uint64_t[::1] keys, int index_bits, const int32_t[::1] a, const int32_t[::1] b, const double[::1] weights):
    """The edges in the keys' order. The keys lack the weights' last bits, so an insertion sort finishes the job.

    Returns None if that would take too many moves.
    """
    result = np.empty(len(a), np.int32), np.empty(len(a), np.int32), np.empty(len(a))
    cdef int32_t[::1] sorted_a = result[0], sorted_b = result[1]
    cdef double[::1] sorted_weights = result[2]
    cdef uint64_t mask = (<uint64_t>1 << index_bits) - 1
    cdef Py_ssize_t i, to, edge, total = keys.shape[0], moves_left = total
    with nogil:
        for i in range(total):
            if i + AHEAD < total:
                edge = keys[i + AHEAD] & mask
                prefetch(&a[edge]); prefetch(&b[edge]); prefetch(&weights[edge])
            edge, to = keys[i] & mask, i
            while to and sorted_weights[to - 1] > weights[edge] and moves_left:
                sorted_a[to], sorted_b[to] = sorted_a[to - 1], sorted_b[to - 1]
                sorted_weights[to] = sorted_weights[to - 1]
                to -= 1
                moves_left -= 1
            sorted_a[to], sorted_b[to], sorted_weights[to] = a[edge], b[edge], weights[edge]
    return result if moves_left else None


cdef inline int32_t standing(
    const Member* sets, const double* core_distances, int32_t root, double height
) noexcept nogil:
    """A component's size just below `height`: 0 for a point that only appears at that height."""
    return sets[root].size if core_distances[root] < height else 0


def merge(edges, const int32_t[::1] counts, const double[::1] core_distances):
    """For sorted edges: each merge's four columns, the edges that closed a cycle, and each root's size."""
    cdef const int32_t[::1] a = edges.a, b = edges.b
    cdef const double[::1] heights = edges.weights
    cdef Py_ssize_t total = heights.shape[0], points = counts.shape[0], start = 0, stop, i
    columns, members = np.empty((4, total), np.int32), np.empty((points, 2), np.int32)
    cdef int32_t* absorbed = <int32_t*>address(columns)
    cdef int32_t* into = absorbed + total
    cdef int32_t* sizes = into + total
    cdef int32_t* kept = sizes + total
    cdef Member* sets = <Member*>address(members)
    cdef int32_t small, large, heaviest = 0, small_standing, large_standing
    cdef Py_ssize_t cycles = 0
    cdef double height
    with nogil:
        for i in range(points):
            sets[i].link, sets[i].size = i, counts[i]
            heaviest = max(heaviest, counts[i])
        while start < total:
            height, stop = heights[start], start
            # Sizes stay as they were until all of one height is joined, so the order of ties cannot matter.
            while stop < total and heights[stop] == height:
                if stop + 2 * AHEAD < total:
                    prefetch(&sets[a[stop + 2 * AHEAD]]); prefetch(&sets[b[stop + 2 * AHEAD]])
                    prefetch(&sets[sets[a[stop + AHEAD]].link]); prefetch(&sets[sets[b[stop + AHEAD]].link])
                small, large = find(sets, a[stop]), find(sets, b[stop])
                small_standing, large_standing = sets[small].size, sets[large].size
                if max(small_standing, large_standing) <= heaviest:
                    small_standing = standing(sets, &core_distances[0], small, height)
                    large_standing = standing(sets, &core_distances[0], large, height)
                if (<int64_t>small_standing << 32) - small > (<int64_t>large_standing << 32) - large:
                    small, large = large, small
                sets[small].link = large
                absorbed[stop] = small if small != large else -1
                stop += 1
            for i in range(start, stop):
                if absorbed[i] < 0:
                    cycles += 1
                    continue
                into[i] = large = find(sets, absorbed[i])
                sizes[i] = sets[absorbed[i]].size
                kept[i] = sets[large].size
                if kept[i] <= heaviest:
                    kept[i] = standing(sets, &core_distances[0], large, height)
            for i in range(start, stop):
                if absorbed[i] >= 0:
                    sets[into[i]].size += sizes[i]
            start = stop
    roots = np.empty((2, points - total + cycles), np.int32)
    cdef int32_t[:, ::1] root_columns = roots
    start = 0
    for i in range(points):
        if sets[i].link == i:
            root_columns[0, start], root_columns[1, start] = i, sets[i].size
            start += 1
    return columns, cycles, roots[0], roots[1]


def founders(const int32_t[::1] absorbed, const int32_t[::1] into, Py_ssize_t points):
    """The founder of each point's component after these merges."""
    result = np.arange(points, dtype=np.int32)
    cdef int32_t[::1] founder = result
    cdef Py_ssize_t i
    with nogil:
        for i in reversed(range(absorbed.shape[0])):
            founder[absorbed[i]] = founder[into[i]]
    return result


def flood(const int32_t[::1] a, const int32_t[::1] b, const int32_t[::1] labels):
    """Spread labels over the unlabelled along sorted edges, never joining two labelled components."""
    cdef Py_ssize_t i, points = labels.shape[0]
    result, members = np.empty(points, np.int32), np.empty((points, 2), np.int32)
    cdef int32_t[::1] spread = result
    cdef Member* sets = <Member*>address(members)
    cdef int32_t one, other
    with nogil:
        for i in range(points):
            sets[i].link = i
        for i in range(a.shape[0]):
            if labels[a[i]] >= 0 and labels[b[i]] >= 0:
                continue
            one, other = find(sets, a[i]), find(sets, b[i])
            if labels[one] < 0:
                sets[one].link = other
            elif labels[other] < 0:
                sets[other].link = one
        for i in range(points):
            spread[i] = labels[find(sets, i)]
    return result
