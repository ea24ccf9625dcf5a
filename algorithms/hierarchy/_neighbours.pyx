"""Passes over neighbour lists. List i is `points[offsets[i]:offsets[i + 1]]`, where -1 is padding."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t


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


def approximate_predict(queries, condensed, const int32_t[::1] labels, const double[::1] births, const double[::1] deaths):
    """Each query joins at its neighbour of least mutual reachability. The heights are those of each cluster."""
    cdef const int32_t[:, ::1] points = queries.points
    cdef const double[:, ::1] distances = queries.distances
    cdef const double[::1] query_cores = queries.core_distances, core_distances = condensed.tree.core_distances
    cdef const double[::1] exit_distances = condensed.exit_distances
    result = np.full(len(points), -1, np.int32), np.zeros(len(points))
    cdef int32_t[::1] joined = result[0]
    cdef double[::1] probabilities = result[1]
    cdef Py_ssize_t i, at, nearest
    cdef double height, least, resolution = condensed.tree.resolution
    with nogil:
        for i in range(points.shape[0]):
            nearest, least = -1, INFINITY
            for at in range(points.shape[1]):
                if points[i, at] >= 0:
                    height = max(query_cores[i], distances[i, at], core_distances[points[i, at]])
                    if height < least:
                        nearest, least = points[i, at], height
            if nearest >= 0 and labels[nearest] >= 0 and least < births[labels[nearest]]:
                joined[i] = labels[nearest]
                # A cluster of copies dies at `resolution`, half of the smallest positive height. A record that
                # is no copy joins at that height or above, so it is never as sure as a copy.
                if least > 0:
                    least = max(least, 2 * resolution)
                probabilities[i] = min(deaths[joined[i]] / max(least, exit_distances[nearest], resolution), 1.0)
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
