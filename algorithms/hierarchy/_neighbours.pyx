"""Passes over neighbour lists. List i is `points[offsets[i]:offsets[i + 1]]`, where -1 is padding."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t


def nearest_core(lists, const double[::1] births, double eps, const uint8_t[::1] wanted):
    """In each wanted list the nearest point that is born by `eps` and within it, the lowest on a tie; or -1."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    result = np.full(wanted.shape[0], -1, np.int32)
    cdef int32_t[::1] found = result
    cdef Py_ssize_t i, at
    cdef double best
    with nogil:
        for i in range(wanted.shape[0]):
            if not wanted[i]:
                continue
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


def boundary_entries(lists, const double[::1] births):
    """Of each point's sorted list, the entries that are its nearest core point at some radius; and offsets."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    keep_array, kept_offsets = np.zeros(points.shape[0], bool), np.zeros(offsets.shape[0], np.int64)
    cdef uint8_t[::1] keep = keep_array
    cdef int64_t[::1] ends = kept_offsets
    cdef Py_ssize_t i, at, kept = 0
    cdef double nearer, so_far, distance
    with nogil:
        for i in range(births.shape[0]):
            so_far = nearer = births[i]
            distance = 0
            for at in range(offsets[i], offsets[i + 1]):
                if distances[at] >= births[i]:
                    break
                if distances[at] > distance:
                    nearer, distance = so_far, distances[at]
                keep[at] = max(births[points[at]], distance) < nearer
                kept += keep[at]
                so_far = min(so_far, births[points[at]])
            ends[i + 1] = kept
    return keep_array, kept_offsets


def basins(lists, const double[::1] births):
    """Each point's densest neighbour within its radius, and the mode where such steps end."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    step_array, mode_array = np.empty(births.shape[0], np.int32), np.full(births.shape[0], -1, np.int32)
    cdef int32_t[::1] steps = step_array, modes = mode_array
    cdef int32_t i, best, other, mode
    cdef Py_ssize_t at
    cdef double least
    with nogil:
        for i in range(births.shape[0]):
            best, least = i, births[i]
            for at in range(offsets[i], offsets[i + 1]):
                if distances[at] <= births[i] and points[at] >= 0:
                    other = points[at]
                    best = other if (births[other] < least) | ((births[other] == least) & (other < best)) else best
                    least = min(least, births[other])
            steps[i] = best
        for i in range(births.shape[0]):
            other = i
            while modes[other] < 0 and steps[other] != other:
                other = steps[other]
            mode = modes[other] = other if modes[other] < 0 else modes[other]
            other = i
            while modes[other] < 0:
                modes[other], other = mode, steps[other]
    return step_array, mode_array


def crossings(lists, const int32_t[::1] owners, const double[::1] births, const int32_t[::1] modes):
    """From each list's owner, one edge into every other basin that has a point as dense within its radius."""
    cdef const int64_t[::1] offsets = lists.offsets
    cdef const int32_t[::1] points = lists.points
    cdef const double[::1] distances = lists.distances
    edge_array = np.empty((2, points.shape[0] + 1), np.int32)
    cdef int32_t[:, ::1] edges = edge_array
    cdef int32_t[::1] reached_from = np.full(births.shape[0], -1, np.int32)
    cdef Py_ssize_t i, at, count = 0
    cdef int32_t owner, other
    with nogil:
        for i in range(owners.shape[0]):
            owner = owners[i]
            reached_from[modes[owner]] = owner
            for at in range(offsets[i], offsets[i + 1]):
                other = points[at]
                if other >= 0 and (
                    (reached_from[modes[other]] != owner)
                    & (distances[at] <= births[owner])
                    & (births[other] <= births[owner])
                ):
                    reached_from[modes[other]] = owner
                    edges[0, count], edges[1, count] = owner, other
                    count += 1
    return edge_array[:, :count]


def radii(const int32_t[:, ::1] points, const double[:, ::1] distances, const int32_t[::1] counts, int k):
    """The distance at which each row's neighbours add up to k records, or else to its last."""
    result = np.empty(points.shape[0])
    cdef double[::1] radius = result
    cdef Py_ssize_t i, at
    cdef int held
    with nogil:
        for i in range(points.shape[0]):
            at, held = 0, counts[points[i, 0]]
            while held < k and at + 1 < points.shape[1] and points[i, at + 1] >= 0:
                at += 1
                held += counts[points[i, at]]
            radius[i] = distances[i, at]
    return result
