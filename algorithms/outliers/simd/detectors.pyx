"""Row by row, so that a record's score has the same bits alone and in a batch."""

from libc.math cimport isnan, sqrt
from libc.stdint cimport int32_t

from isopleth.algorithms.core.lanes cimport every, lane_count, less, load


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


def look_up(
    const double[:, :] values, const double[::1] pivots, const double[:, ::1] knots,
    const double[:, ::1] neg_log_p, double cap, double[:, ::1] out,
):
    """Interpolates each row of `values` in its row of the table. NaN is skipped.

    A value below its pivot is negated, and read in the table's second half. For each column, `out[0]` gets
    the largest result, and `out[1]` the sum of the results, each cut off at `cap`.
    """
    cdef Py_ssize_t column, row, side, low, below, start, last = knots.shape[1] - 1
    cdef const double* at
    cdef const double* results
    cdef double value, result, largest, total
    assert knots.shape[1] % 16 == 0
    with nogil:
        for column in range(values.shape[1]):
            largest, total = 0, 0
            for row in range(values.shape[0]):
                value = values[row, column]
                if isnan(value):
                    continue
                side = value < pivots[row]
                value *= 1 - 2 * side
                side = row + side * values.shape[0]
                at, results = &knots[side, 0], &neg_log_p[side, 0]
                # Most values lie among the first 16 knots.
                below = start = 0
                while below == start and start <= last:
                    below += lane_count(less(load(at + start), every(value)))
                    start += 16
                low = max(below - 1, 0)
                result = results[low]
                if low < last and value > at[low]:
                    result += (results[low + 1] - result) * ((value - at[low]) / (at[low + 1] - at[low]))
                largest = max(largest, result)
                total += min(result, cap)
            out[0, column], out[1, column] = largest, total
