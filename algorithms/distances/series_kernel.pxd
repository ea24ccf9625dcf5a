from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp

from isopleth.algorithms.core.kernel cimport LANES, Kernel


cdef struct Side:
    const int64_t* offsets
    const double* values


cdef struct Run:
    # One record: `length` steps, each of the kernel's `width` numbers.
    const double* values
    Py_ssize_t length


cdef inline double loosened(double cutoff) noexcept nogil:
    # Keeps rounding from dropping a pair that lies exactly at its cutoff.
    return cutoff * (1 + 1e-9)


cdef inline Run run_of(Side side, Py_ssize_t row, Py_ssize_t width) noexcept nogil:
    if row < 0:
        return Run(NULL, 0)
    return Run(side.values + side.offsets[row] * width, side.offsets[row + 1] - side.offsets[row])


cdef inline bint is_copy(Run a, Run b, Py_ssize_t width) noexcept nogil:
    # A search compares each series with itself, which for a very long one would cost more than all other pairs.
    return (
        a.length == b.length > 0 and a.values[0] == b.values[0]
        and not memcmp(a.values, b.values, a.length * width * sizeof(double))
    )


cdef inline void into_lane(
    double* target, int lane, Run run, Py_ssize_t width, Py_ssize_t steps, double padding
) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(run.length * width):
        target[at * LANES + lane] = run.values[at]
    for at in range(run.length * width, steps * width):
        target[at * LANES + lane] = padding


cdef class SeriesKernel(Kernel):
    cdef Side queries, references
    cdef Py_ssize_t width, longest
    cdef object kept_alive

    cdef Run* runs(self, void* scratch) noexcept nogil
    cdef double* workspace(self, void* scratch) noexcept nogil
    cdef void reserve(self, size_t numbers)


cdef class PairKernel(SeriesKernel):
    # One pair's distance or, if that is above the cutoff, any value above it.
    cdef double distance(self, void* scratch, Run a, Run b, double cutoff) noexcept nogil
