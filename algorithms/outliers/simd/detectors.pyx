"""Row by row, so that a record's score has the same bits alone and in a batch."""

from libc.math cimport INFINITY, fabs, isnan, sqrt
from libc.stdint cimport int32_t

from isopleth.algorithms.core.lanes cimport every, lanes, load, minimum, store


def mean_gaps(
    const double[:, ::1] distances, const int32_t[:, ::1] neighbours, const int32_t[::1] counts,
    double[::1] out,
):
    """The mean distance to one record fewer than is listed. One copy of the query is the query itself."""
    cdef Py_ssize_t row, place, wanted = distances.shape[1] - 1, taken, copies
    cdef double total
    with nogil:
        for row in range(distances.shape[0]):
            taken, total = 0, 0
            for place in range(distances.shape[1]):
                if neighbours[row, place] < 0:
                    break
                copies = counts[neighbours[row, place]] - (place == 0 and distances[row, 0] == 0)
                copies = min(copies, wanted - taken)
                taken += copies
                total += copies * distances[row, place]
            out[row] = total / taken if taken else 0


def mean_of_nearest(const double[:, ::1] distances, const double[::1] at_zero, double[::1] out):
    """Column j belongs to subsample j % 16. A distance of 0 to column j counts as `at_zero[j]`."""
    cdef double[16] by_group
    cdef const double* gaps
    cdef Py_ssize_t row, member, group, column, found
    cdef double total, nearest
    cdef lanes nearests
    with nogil:
        for row in range(distances.shape[0]):
            gaps, nearests = &distances[row, 0], every(INFINITY)
            for member in range(distances.shape[1] // 16):
                nearests = minimum(load(gaps + 16 * member), nearests)
            store(by_group, nearests)
            found, total = 0, 0
            for group in range(16):
                nearest = by_group[group]
                if nearest == 0:
                    nearest = INFINITY
                    for column in range(group, distances.shape[1], 16):
                        nearest = min(nearest, gaps[column] or at_zero[column])
                if nearest < INFINITY:
                    found += 1
                    total += nearest
            out[row] = total / found if found else 0


def whitened_norms(
    const double[:, :] coordinates, const double[::1] centre, const double[:, ::1] axes, double[::1] out
):
    """The length of `(row - centre) @ axes`, of at most 128 columns; 0 for a row with a missing value."""
    cdef double[128] white
    cdef Py_ssize_t row, column, axis, width = axes.shape[1]
    cdef double total, offset
    assert width <= 128
    with nogil:
        for row in range(coordinates.shape[0]):
            for axis in range(width):
                white[axis] = 0
            for column in range(axes.shape[0]):
                offset = coordinates[row, column] - centre[column]
                for axis in range(width):
                    white[axis] += offset * axes[column, axis]
            total = 0
            for axis in range(width):
                total += white[axis] * white[axis]
            out[row] = 0 if isnan(total) else sqrt(total)


def largest_offsets(
    const double[:, :] coordinates, const double[::1] centre, const double[::1] weights, double[::1] out
):
    """The largest of `abs(row - centre) * weights`, over the values that a row has."""
    cdef Py_ssize_t row, column
    cdef double largest, offset
    with nogil:
        for row in range(coordinates.shape[0]):
            largest = 0
            for column in range(coordinates.shape[1]):
                offset = fabs(coordinates[row, column] - centre[column]) * weights[column]
                largest = offset if offset > largest else largest
            out[row] = largest
