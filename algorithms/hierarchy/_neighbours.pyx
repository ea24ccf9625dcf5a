"""Passes over neighbour lists. List i is `points[offsets[i]:offsets[i + 1]]`, where -1 is padding."""

import numpy as np

from libc.stdint cimport int32_t, int64_t


def nearest_core(lists, const double[::1] births, double eps):
    """In each list the nearest point that is born by `eps` and within it, the lowest on a tie; or -1."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    result = np.full(offsets.shape[0] - 1, -1, np.int32)
    cdef int32_t[::1] found = result
    cdef Py_ssize_t i, at
    cdef double best
    with nogil:
        for i in range(offsets.shape[0] - 1):
            best = eps
            for at in range(offsets[i], offsets[i + 1]):
                if distances[at] <= best and births[points[at]] <= eps:
                    if found[i] < 0 or distances[at] < best or points[at] < found[i]:
                        best, found[i] = distances[at], points[at]
    return result


def least_reachable(lists, const double[::1] cores, const double[::1] births):
    """In each list the first point of least mutual reachability, or -1, and that reachability."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    found_array, height_array = np.full(cores.shape[0], -1, np.int32), np.full(cores.shape[0], np.inf)
    cdef int32_t[::1] found = found_array
    cdef double[::1] heights = height_array
    cdef Py_ssize_t i, at
    cdef double height
    with nogil:
        for i in range(cores.shape[0]):
            for at in range(offsets[i], offsets[i + 1]):
                if points[at] >= 0:
                    height = max(cores[i], distances[at], births[points[at]])
                    if found[i] < 0 or height < heights[i]:
                        found[i], heights[i] = points[at], height
    return found_array, height_array


def boundary_entries(lists, const double[::1] cores, const double[::1] births):
    """The entries of sorted lists that are the nearest core point at some radius, and each list's count."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    entry_array, length_array = np.empty(points.shape[0] + 1, np.intp), np.empty(cores.shape[0], np.int32)
    cdef Py_ssize_t[::1] entries = entry_array
    cdef int32_t[::1] lengths = length_array
    cdef Py_ssize_t i, at, before, kept = 0
    cdef double nearer, so_far, distance
    with nogil:
        for i in range(cores.shape[0]):
            so_far = nearer = cores[i]
            distance, before = 0, kept
            for at in range(offsets[i], offsets[i + 1]):
                if distances[at] >= cores[i]:
                    break
                if distances[at] > distance:
                    nearer, distance = so_far, distances[at]
                entries[kept] = at
                kept += max(births[points[at]], distance) < nearer
                so_far = min(so_far, births[points[at]])
            lengths[i] = kept - before
    return entry_array[:kept], length_array
