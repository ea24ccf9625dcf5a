"""Loops over tails, which numpy would take in a dozen calls each."""

from libc.math cimport INFINITY, exp, log, log1p

import numpy as np


cdef class Tails:
    """A row for each detector: -log p at rising squared distances, interpolated in their logarithm."""

    cdef const double[:, ::1] squares, logs, neg_log_p

    def __init__(self, squares, neg_log_p):
        self.squares, self.logs, self.neg_log_p = squares, np.log(squares), neg_log_p

    def largest(self, const double[:, ::1] distances):
        """For each column, the largest -log p among the detectors that have a row."""
        result = np.empty(distances.shape[1])
        cdef double[::1] out = result
        cdef Py_ssize_t column, detector
        with nogil:
            for column in range(distances.shape[1]):
                out[column] = -INFINITY
                for detector in range(distances.shape[0]):
                    out[column] = self._at_least(detector, distances[detector, column], out[column])
        return result

    cdef inline double _at_least(self, Py_ssize_t detector, double distance, double least) noexcept nogil:
        cdef const double* squares = &self.squares[detector, 0]
        cdef const double* neg_log_p = &self.neg_log_p[detector, 0]
        cdef const double* logs = &self.logs[detector, 0]
        cdef double square = distance * distance + 1e-300, share
        cdef Py_ssize_t low = 0, count = self.squares.shape[1], last = count - 1
        while count > 1:
            low += count // 2 if squares[low + count // 2] <= square else 0
            count -= count // 2
        if low == last or not square > squares[low] or logs[low + 1] == logs[low]:
            return max(least, neg_log_p[low])
        if neg_log_p[low + 1] <= least:
            return least
        share = (log(square) - logs[low]) / (logs[low + 1] - logs[low])
        return max(least, neg_log_p[low] + share * (neg_log_p[low + 1] - neg_log_p[low]))


def lift_ties(const double[::1] falling, double scale, double[::1] out):
    """Gives each run of equal values an exponential tail of this scale. `out` is no longer in order."""
    cdef Py_ssize_t start = 0, stop, place
    for stop in range(1, falling.shape[0] + 1):
        if stop == falling.shape[0] or falling[stop] < falling[stop - 1] * (1 - 1e-9):
            for place in range(start, stop - 1):
                out[place] = falling[place]
                # Two neighbours tie by symmetry, which is no sign of rounded values.
                if stop - start > 2:
                    out[place] += scale * log((stop - start) / (place - start + 1.0))
            out[stop - 1], start = falling[stop - 1], stop


cdef inline bint _is_implausible(Py_ssize_t count, double expected, double times, double neg_log_p) noexcept:
    # Chernoff's bound on a Poisson count.
    return count > times * expected and count * (log(count / (expected + 1e-300)) - 1) + expected > neg_log_p


def last_implausible(const double[::1] expected, double times, double neg_log_p):
    """The last rank that exceeds `times` the count expected to get as far, with a -log p above `neg_log_p`."""
    cdef Py_ssize_t rank
    for rank in range(expected.shape[0], 0, -1):
        if _is_implausible(rank, expected[rank - 1], times, neg_log_p):
            return rank
    return 0


def last_before_gap(const double[::1] falling, Py_ssize_t ranks, double least, double neg_log_p):
    """The last of the first `ranks` with a step of `least` after it, too long for the exponential below."""
    cdef Py_ssize_t floor = min(3 * ranks + 10, falling.shape[0] - 1), rank
    cdef double exposure, step
    if ranks < 2:
        return 0
    exposure = ranks * (falling[ranks] - falling[floor])
    for rank in range(ranks, floor):
        exposure += falling[rank] - falling[floor]
    for rank in range(ranks, 0, -1):
        # Under an exponential tail, every step times its rank has the same law (Renyi 1953).
        step = falling[rank - 1] - falling[rank]
        if step > least and rank * step * (floor - ranks) > neg_log_p * exposure:
            return rank
    return 0


def last_beyond_exponential(
    const double[::1] falling, Py_ssize_t depth, Py_ssize_t ranks, double times, double neg_log_p,
    double room=1, Py_ssize_t few=0,
):
    """Likewise among the first `ranks`, for a tail that is fitted between rank `depth` and the last value.

    The tail is taken to be `room` times as long, and half of that for the first `few`.
    """
    cdef Py_ssize_t floor = falling.shape[0] - 1, rank
    cdef double exposure = depth * (falling[depth] - falling[floor]), reach
    for rank in range(depth, floor):
        exposure += falling[rank] - falling[floor]
    for rank in range(ranks, 0, -1):
        reach = (room if rank > few else max(1.0, room / 2)) * exposure + 1e-150
        reach = log1p((falling[rank - 1] - falling[floor]) / reach)
        if _is_implausible(rank, floor * exp((depth - floor) * reach), times, neg_log_p):
            return rank
    return 0
