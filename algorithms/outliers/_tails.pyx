"""Loops over values in falling order, which numpy would take in a dozen calls each."""

from libc.math cimport exp, log, log1p


def lift_ties(const double[::1] falling, double scale, double[::1] out):
    """Gives each run of equal values an exponential tail of this scale. `out` is no longer in order."""
    cdef Py_ssize_t start = 0, stop, place
    for stop in range(1, falling.shape[0] + 1):
        if stop == falling.shape[0] or falling[stop] < falling[stop - 1] * (1 - 1e-9):
            for place in range(start, stop - 1):
                out[place] = falling[place] + scale * log((stop - start) / (place - start + 1.0))
            out[stop - 1], start = falling[stop - 1], stop


cdef inline bint _is_implausible(Py_ssize_t count, double expected, double times, double surprise) noexcept:
    # Chernoff's bound on a Poisson count.
    return count > times * expected and count * (log(count / (expected + 1e-300)) - 1) + expected > surprise


def last_implausible(const double[::1] expected, double times, double surprise):
    """The last rank that is so many `times` the count expected to get as far, with so much `surprise`."""
    cdef Py_ssize_t rank
    for rank in range(expected.shape[0], 0, -1):
        if _is_implausible(rank, expected[rank - 1], times, surprise):
            return rank
    return 0


def last_beyond_exponential(
    const double[::1] falling, Py_ssize_t depth, Py_ssize_t ranks, double times, double surprise,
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
        if _is_implausible(rank, floor * exp((depth - floor) * reach), times, surprise):
            return rank
    return 0
