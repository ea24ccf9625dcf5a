"""The two-sample Kolmogorov-Smirnov statistic and its p-value."""

from libc.math cimport INFINITY, M_PI, exp, sqrt
from libc.stdint cimport int64_t

from isopleth.algorithms.distances.series_kernel cimport PairKernel, Run, loosened

cdef enum:
    # The largest product of two samples' sizes that gets an exact p-value.
    MAX_EXACT = 40000
    PROBES = 24


cdef double exact_confidence(int64_t n, int64_t m, int64_t gap, double* paths) noexcept nogil:
    """The share of the ways to interleave the samples in which the gap stays smaller (Hodges, 1958)."""
    cdef int64_t i, j, start = 0, stop = 1
    cdef double running, ways = 1
    paths[0] = 1
    for i in range(n + 1):
        # Only the cells with |i * m - j * n| < gap can be reached.
        while i * m - start * n >= gap:
            start += 1
        if start >= stop:
            return 0
        running = 0
        for j in range(start, stop):
            running += paths[j]
            paths[j] = running
        while stop <= m and stop * n - i * m < gap:
            paths[stop] = running
            stop += 1
        if i:
            ways *= <double>(m + i) / i
    return min(paths[m] / ways, 1) if stop > m else 0


cdef double limiting_confidence(double statistic, double size) noexcept nogil:
    """Kolmogorov's distribution, with the first correction for the samples' size."""
    cdef double x = statistic * sqrt(size) + 1 / (6 * sqrt(size)), total = 0
    cdef int k
    if x < 1:
        for k in range(1, 9, 2):
            total += exp(-k * k * M_PI * M_PI / (8 * x * x))
        return sqrt(2 * M_PI) / x * total
    for k in range(1, 6):
        total += (2 if k % 2 else -2) * exp(-2 * k * k * x * x)
    return 1 - total


cdef inline bint runs_ahead(Run a, Run b, double share) noexcept nogil:
    """Whether, at one of a few of its values, a's distribution is more than `share` above b's."""
    cdef double ratio = <double>b.length / a.length, allowance = share * b.length
    cdef Py_ssize_t i = a.length - 1, step = a.length // PROBES + 1
    cdef bint ahead = False
    while i >= 0 and (i + 1) * ratio - allowance > 1e-3:
        ahead |= b.values[<Py_ssize_t>((i + 1) * ratio - allowance - 1e-3)] > a.values[i]
        i -= step
    return ahead


cdef class KolmogorovSmirnov(PairKernel):
    """Runs are sorted samples. The result is multiplied by `stretch`."""

    cdef bint confidence
    cdef double stretch

    def __init__(self, queries, references, confidence, stretch):
        super().__init__(queries, references)
        self.confidence, self.stretch = confidence, stretch
        self.reserve(self.longest + 1)

    cdef double distance(self, void* scratch, Run a, Run b, double cutoff) noexcept nogil:
        if a.length > b.length:
            a, b = b, a
        cdef int64_t n = a.length, m = b.length, i = 0, j = 0, gap = 0
        cdef double value, limit = INFINITY if self.confidence else loosened(max(cutoff, 0)) * n * m / self.stretch
        if runs_ahead(a, b, limit / (n * m)) or runs_ahead(b, a, limit / (n * m)):
            return INFINITY
        while i < n and j < m:
            value = min(a.values[i], b.values[j])
            while i < n and a.values[i] == value:
                i += 1
            while j < m and b.values[j] == value:
                j += 1
            gap = max(gap, i * m - j * n, j * n - i * m)
            if gap > limit:
                return INFINITY
        value = <double>gap / (n * m)
        if self.confidence and gap:
            if n * m <= MAX_EXACT:
                value = exact_confidence(n, m, gap, self.workspace(scratch))
            else:
                value = limiting_confidence(value, <double>n * m / (n + m))
        return value * self.stretch
