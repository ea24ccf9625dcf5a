"""Passes over neighbour lists. List i is `points[offsets[i]:offsets[i + 1]]`, where -1 is padding."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from isopleth.algorithms.core.memory cimport address


def nearest_core(lists, const double[::1] core_distances, double eps):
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
                if distances[at] <= best and core_distances[points[at]] <= eps:
                    if found[i] < 0 or distances[at] < best or points[at] < found[i]:
                        best, found[i] = distances[at], points[at]
    return result


def approximate_predict(lists, query_cores, core_distances, exit_distances, labels, reaches, deaths, double resolution):
    """The label and probability of each list's record, which joins at its first least reachable point.

    `reaches` and `deaths` have a height for each cluster. All arrays are contiguous.
    """
    cdef Py_ssize_t i, at, count = len(query_cores)
    result = np.empty(count, np.int32), np.empty(count)
    cdef const int64_t* offsets = <const int64_t*>address(lists.offsets)
    cdef const int32_t* points = <const int32_t*>address(lists.points)
    cdef const double* distances = <const double*>address(lists.distances)
    cdef const double* query_core = <const double*>address(query_cores)
    cdef const double* core_distance = <const double*>address(core_distances)
    cdef const double* exit_distance = <const double*>address(exit_distances)
    cdef const int32_t* label = <const int32_t*>address(labels)
    cdef const double* reach = <const double*>address(reaches)
    cdef const double* death = <const double*>address(deaths)
    cdef int32_t* joined = <int32_t*>address(result[0])
    cdef double* probabilities = <double*>address(result[1])
    cdef int32_t anchor
    cdef double height, least
    with nogil:
        for i in range(count):
            anchor, least = -1, INFINITY
            for at in range(offsets[i], offsets[i + 1]):
                if points[at] >= 0:
                    height = max(query_core[i], distances[at], core_distance[points[at]])
                    if height < least:
                        anchor, least = points[at], height
            joined[i], probabilities[i] = -1, 0
            if anchor >= 0 and label[anchor] >= 0 and least < reach[label[anchor]]:
                joined[i] = label[anchor]
                probabilities[i] = min(death[joined[i]] / max(least, exit_distance[anchor], resolution), 1.0)
    return result


def boundary_entries(lists, const double[::1] query_cores, const double[::1] core_distances):
    """The entries of sorted lists that are the nearest core point at some radius, and each list's count."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    entry_array, length_array = np.empty(points.shape[0] + 1, np.intp), np.empty(query_cores.shape[0], np.int32)
    cdef Py_ssize_t[::1] entries = entry_array
    cdef int32_t[::1] lengths = length_array
    cdef Py_ssize_t i, at, before, kept = 0
    cdef double nearer, so_far, distance
    with nogil:
        for i in range(query_cores.shape[0]):
            so_far = nearer = query_cores[i]
            distance, before = 0, kept
            for at in range(offsets[i], offsets[i + 1]):
                if distances[at] >= query_cores[i]:
                    break
                if distances[at] > distance:
                    nearer, distance = so_far, distances[at]
                entries[kept] = at
                kept += max(core_distances[points[at]], distance) < nearer
                so_far = min(so_far, core_distances[points[at]])
            lengths[i] = kept - before
    return entry_array[:kept], length_array
