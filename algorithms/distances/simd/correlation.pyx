"""Lagged Pearson correlation of 16 standardized series with another."""

from libc.math cimport INFINITY, ceil
from libc.stdint cimport int32_t, uint16_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.distances.series_kernel cimport Run, SeriesKernel, into_lane, is_copy, run_of
from isopleth.algorithms.core.lanes cimport (
    add, div, every, lanes, load, maximum, minimum, mul, pick, root, store, sub, where,
)

# Any two steps correlate perfectly.
cdef double MIN_STEPS = 3
# A stretch that varies by less than this share of its sum of squares is flat, up to rounding.
cdef double FLAT = 1e-11


cdef inline lanes pearson(
    const double* xs, const double* ys, const double* lengths, Py_ssize_t width,
    Py_ssize_t start, Py_ssize_t stop, lanes count,
) noexcept nogil:
    """Two flat stretches give 1; one gives 0."""
    cdef lanes x, y, zero = every(0), sx = zero, sy = zero, sxx = zero, syy = zero, sxy = zero
    cdef Py_ssize_t step
    for step in range(start, stop):
        x = load(xs + step * width * LANES)
        y = pick(every(step), load(lengths), every(ys[step * width]), zero)
        sx, sy = add(sx, x), add(sy, y)
        sxx, syy, sxy = add(sxx, mul(x, x)), add(syy, mul(y, y)), add(sxy, mul(x, y))
    x, y = sub(sxx, div(mul(sx, sx), count)), sub(syy, div(mul(sy, sy), count))
    sxx, syy = mul(sxx, every(FLAT)), mul(syy, every(FLAT))
    sxy = div(sub(sxy, div(mul(sx, sy), count)), root(mul(x, y)))
    return pick(sxx, x, pick(syy, y, sxy, zero), pick(syy, y, zero, every(1)))


cdef class Correlation(SeriesKernel):
    cdef Py_ssize_t max_lag
    cdef double min_overlap

    def __init__(self, queries, references, max_lag, min_overlap):
        super().__init__(queries, references)
        self.max_lag = self.longest if max_lag is None else min(max_lag, self.longest)
        self.min_overlap = min_overlap
        self.reserve(self.longest * self.width * LANES)

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        SeriesKernel.load(self, scratch, queries)
        cdef int lane
        for lane in range(LANES):
            into_lane(self.workspace(scratch), lane, self.runs(scratch)[lane], self.width, self.longest, 0)

    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Run reference
        cdef unsigned others
        cdef int i, lane
        for i in range(count):
            reference, others = run_of(self.references, references[i], self.width), wanted[i]
            for lane in range(LANES):
                others &= ~(is_copy(self.runs(scratch)[lane], reference, self.width) << lane)
            store(out + i * LANES, where(others, self.distances(scratch, reference, others), every(0)))

    cdef inline lanes distances(self, void* scratch, Run reference, unsigned wanted) noexcept nogil:
        cdef double lengths[LANES]
        cdef double needed[LANES]
        cdef double shorter
        cdef Py_ssize_t lane, lag, at, start, stop, steps = 0, min_needed = reference.length
        cdef lanes overlap, total, best = every(-INFINITY)
        for lane in range(LANES):
            lengths[lane] = self.runs(scratch)[lane].length
            shorter = min(lengths[lane], <double>reference.length)
            needed[lane] = max(ceil(self.min_overlap * shorter), min(shorter, MIN_STEPS))
            if wanted >> lane & 1:
                steps, min_needed = max(steps, <Py_ssize_t>lengths[lane]), min(min_needed, <Py_ssize_t>needed[lane])
        # A query's step t meets the reference's step t + lag.
        for lag in range(max(-self.max_lag, min_needed - steps), min(self.max_lag, reference.length - min_needed) + 1):
            start, stop = max(0, -lag), min(steps, reference.length - lag)
            overlap, total = sub(minimum(load(lengths), every(stop)), every(start)), every(0)
            for at in range(self.width):
                total = add(total, pearson(
                    self.workspace(scratch) + at * LANES, reference.values + lag * self.width + at,
                    lengths, self.width, start, stop, overlap,
                ))
            best = pick(overlap, load(needed), best, maximum(total, best))
        return maximum(sub(every(1), div(best, every(self.width))), every(0))
