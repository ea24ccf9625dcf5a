"""Passes over a level-set graph, where a point is joined to the first `lengths[i]` of its row of `points`."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint32_t

cdef enum:
    REMEMBERED_PAIRS = 4096


def reaches(
    const int32_t[:, ::1] points, const double[:, ::1] keys, const int32_t[::1] counts, int k,
    int32_t[::1] lengths, double[:, ::1] edge_keys, span,
):
    """How many neighbours add up to k records, and the surrogate distances (keys) of the last and of the next."""
    cdef Py_ssize_t start = span[0], stop = span[1], i, length, width = points.shape[1]
    cdef int held
    with nogil:
        for i in range(start, stop):
            length = held = 0
            while held < k and length < width and points[i, length] >= 0:
                held += counts[points[i, length]]
                length += 1
            lengths[i] = length
            edge_keys[0, i] = keys[i, length - 1]
            edge_keys[1, i] = keys[i, length] if length < width else INFINITY


def climb(
    const int32_t[:, ::1] points, const int32_t[::1] lengths, const double[::1] radii,
    int32_t[::1] steps, span,
):
    """Each point's densest neighbour, which may be itself; of equals, the lowest."""
    cdef Py_ssize_t start = span[0], stop = span[1], i, at
    cdef int32_t best, other
    cdef double least
    with nogil:
        for i in range(start, stop):
            least, best = radii[i], INT32_MAX
            for at in range(lengths[i]):
                least = min(least, radii[points[i, at]])
            for at in range(lengths[i]):
                other = points[i, at]
                best = min(best, other | (-<int32_t>(radii[other] != least) & INT32_MAX))
            steps[i] = min(best, i) if radii[i] == least else best


def basins_of(const int32_t[::1] steps):
    """The modes, where steps end, and the number of each point's mode among them."""
    result, mode_array = np.full(steps.shape[0], -1, np.int32), np.empty(steps.shape[0], np.int32)
    cdef int32_t[::1] basins = result, modes = mode_array
    cdef int32_t i, point, basin, count = 0
    with nogil:
        for i in range(steps.shape[0]):
            point = steps[i]
            while basins[point] < 0 and steps[point] != point:
                point = steps[point]
            if basins[point] < 0:
                basins[point], modes[count] = count, point
                count += 1
            basin = basins[i] = basins[point]
            point = steps[i]
            while basins[point] < 0:
                basins[point] = basin
                point = steps[point]
    return mode_array[:count], result


def crossings(
    const int32_t[::1] owners, const int32_t[:, ::1] points, const int32_t[::1] lengths,
    const double[::1] radii, const int32_t[::1] basins, span,
):
    """Edges between basins, at the radius of an owner that lists a point as dense in another.

    Of two basins' edges only the lowest matters, and a small table of recent pairs drops most others.
    """
    cdef Py_ssize_t start = span[0], stop = span[1], i, at, count = 1
    cdef Py_ssize_t room = (stop - start) * points.shape[1] + 1
    pair_array, weight_array = np.empty((2, room), np.int32), np.empty(room)
    cdef int32_t[:, ::1] pairs = pair_array
    cdef double[::1] weights = weight_array
    cdef int32_t[::1] latest = np.zeros(REMEMBERED_PAIRS, np.int32)
    cdef int32_t basin, other, low, high, edge
    cdef uint32_t slot
    cdef double radius
    with nogil:
        pairs[0, 0] = pairs[1, 0] = -1
        for i in range(start, stop):
            basin, radius = basins[owners[i]], radii[owners[i]]
            for at in range(lengths[i]):
                other = points[i, at]
                if (basins[other] != basin) + (radii[other] <= radius) < 2:
                    continue
                low, high = min(basin, basins[other]), max(basin, basins[other])
                slot = ((<uint32_t>low * 2654435761u + <uint32_t>high * 2246822519u) >> 16) % REMEMBERED_PAIRS
                edge = latest[slot]
                if pairs[0, edge] == low and pairs[1, edge] == high:
                    weights[edge] = min(weights[edge], radius)
                else:
                    pairs[0, count], pairs[1, count], weights[count], latest[slot] = low, high, radius, count
                    count += 1
    return pair_array[0, 1:count].copy(), pair_array[1, 1:count].copy(), weight_array[1:count].copy()
