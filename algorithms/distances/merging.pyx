"""Kernels that walk two sorted runs side by side."""

from libc.math cimport INFINITY, M_PI, exp, expm1, fabs, pow, sqrt
from libc.stdint cimport int64_t

from isopleth.algorithms.distances.series_kernel cimport PairKernel, Run, loosened

from isopleth.algorithms.distances.points import Curve, Norm

cdef enum:
    # The largest product of two samples' sizes that gets an exact p-value.
    MOST_EXACT = 40000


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
        cdef double value, limit = INFINITY if self.confidence else loosened(cutoff) * n * m / self.stretch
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
            if n * m <= MOST_EXACT:
                value = exact_confidence(n, m, gap, self.workspace(scratch))
            else:
                value = limiting_confidence(value, <double>n * m / (n + m))
        return value * self.stretch


cdef inline double gathered(Run a, Run b, double power, double unit, double limit) noexcept nogil:
    """The sum of (gap / unit) ** power, or with an infinite power the largest gap; infinity past the limit."""
    cdef Py_ssize_t i = 0, j = 0
    cdef double a_key, b_key, gap, total = 0
    while i < a.length or j < b.length:
        a_key = a.values[2 * i] if i < a.length else INFINITY
        b_key = b.values[2 * j] if j < b.length else INFINITY
        gap = a.values[2 * i + 1] if a_key <= b_key else 0
        gap = fabs(gap - (b.values[2 * j + 1] if b_key <= a_key else 0)) / unit
        i += a_key <= b_key
        j += b_key <= a_key
        if power == INFINITY:
            total = max(total, gap)
        else:
            total += gap * gap if power == 2 else gap if power == 1 else pow(gap, power)
        if total > limit:
            return INFINITY
    return total


cdef class SparseGaps(PairKernel):
    """A geometry on sparse vectors. Runs are (key, value) steps, sorted by key."""

    cdef bint rooted, gaussian
    cdef double power

    def __init__(self, queries, references, geometry):
        super().__init__(queries, references)
        self.power = {Norm.SUM: 1, Norm.SQUARES: 2, Norm.LARGEST: INFINITY}.get(geometry.norm, geometry.parameter)
        self.rooted, self.gaussian = geometry.curve == Curve.ROOT, geometry.curve == Curve.GAUSSIAN

    cdef double distance(self, void* scratch, Run a, Run b, double cutoff) noexcept nogil:
        cdef double largest, limit = loosened(cutoff)
        if self.gaussian:
            return -expm1(-gathered(a, b, 2, 1, INFINITY))
        if self.power == 2:
            return sqrt(gathered(a, b, 2, 1, limit * limit)) if self.rooted else gathered(a, b, 2, 1, limit)
        if self.power == 1:
            return gathered(a, b, 1, 1, limit)
        largest = gathered(a, b, INFINITY, 1, limit)
        if self.power == INFINITY or largest == 0 or largest == INFINITY:
            return largest
        # Relative to the largest gap, so that no power overflows or vanishes.
        return largest * pow(gathered(a, b, self.power, largest, INFINITY), 1 / self.power)
