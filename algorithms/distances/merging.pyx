"""Kernels that walk two sorted runs side by side."""

from libc.math cimport INFINITY, M_PI, exp, expm1, fabs, pow, sqrt
from libc.stdint cimport int64_t

from isopleth.algorithms.distances.series_kernel cimport PairKernel, Run, loosened

from isopleth.algorithms.distances.points import Curve, Norm

cdef enum:
    # The largest product of two samples' sizes that gets an exact p-value.
    MOST_EXACT = 40000


cdef double exact_confidence(int64_t n, int64_t m, int64_t gap, double* shares) noexcept nogil:
    """The share of the ways to interleave the samples in which the gap stays smaller (Hodges, 1958)."""
    cdef int64_t i, j
    for i in range(n + 1):
        for j in range(m + 1):
            if i * m - j * n >= gap or j * n - i * m >= gap:
                shares[j] = 0
            elif i and j:
                shares[j] = (i * shares[j] + j * shares[j - 1]) / (i + j)
            elif not i:
                shares[j] = 1
    return shares[m]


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


cdef class SparseGaps(PairKernel):
    """A geometry on sparse vectors. Runs are (key, value) steps, sorted by key."""

    cdef bint largest, rooted, gaussian
    cdef double power, stretch

    def __init__(self, queries, references, geometry):
        super().__init__(queries, references)
        self.power = {Norm.SQUARES: 2, Norm.POWERS: geometry.parameter}.get(geometry.norm, 1)
        self.largest, self.stretch = geometry.norm == Norm.LARGEST, geometry.stretch
        self.rooted, self.gaussian = geometry.curve == Curve.ROOT, geometry.curve == Curve.GAUSSIAN

    cdef inline double raised(self, double gap) noexcept nogil:
        return gap * gap if self.power == 2 else gap if self.power == 1 else pow(gap, self.power)

    cdef double distance(self, void* scratch, Run a, Run b, double cutoff) noexcept nogil:
        cdef Py_ssize_t i = 0, j = 0
        cdef double a_key, b_key, gap, total = 0, limit = loosened(cutoff) / self.stretch
        if self.gaussian:
            limit = INFINITY
        elif self.rooted:
            limit = self.raised(limit)
        while i < a.length or j < b.length:
            a_key = a.values[2 * i] if i < a.length else INFINITY
            b_key = b.values[2 * j] if j < b.length else INFINITY
            gap = fabs((a.values[2 * i + 1] if a_key <= b_key else 0) - (b.values[2 * j + 1] if b_key <= a_key else 0))
            i += a_key <= b_key
            j += b_key <= a_key
            total = max(total, gap) if self.largest else total + self.raised(gap)
            if total > limit:
                return INFINITY
        if self.rooted:
            total = sqrt(total) if self.power == 2 else pow(total, 1 / self.power)
        return self.stretch * (-expm1(-total) if self.gaussian else total)
