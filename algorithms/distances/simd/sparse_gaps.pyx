"""Minkowski-type distances on sparse vectors. A record is a run of (key, value) pairs, sorted by key.

The loaded queries share a table of their values by key, which gives all 16 sums from a reference's keys alone.
Those sums can lose digits, so they only rule pairs out; the rest are summed key by key.
"""

from libc.math cimport INFINITY, expm1, fabs, log1p, pow, sqrt
from libc.stdint cimport int32_t, uint16_t, uint64_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.distances.series_kernel cimport Run, SeriesKernel, loosened, run_of
from isopleth.algorithms.distances.token_table cimport TokenTable, find, insert, reset, slots_for
from isopleth.algorithms.core.lanes cimport add, every, first_lane, lanes, less, load, magnitude, mul, store, sub

from isopleth.algorithms.core.points import Curve, Norm

cdef double ROUNDING = 1e-9


cdef struct Loaded:
    double[LANES] totals
    TokenTable table
    double* values  # by entry and lane; entry 0, for absent keys, is zero


cdef inline uint64_t token_at(Run run, Py_ssize_t step) noexcept nogil:
    # A key has 53 bits, and the table reads the top of 63.
    return <uint64_t><long long>run.values[2 * step] << 10


cdef inline lanes powered(lanes gaps, bint squares) noexcept nogil:
    return mul(gaps, gaps) if squares else magnitude(gaps)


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


cdef class SparseGaps(SeriesKernel):
    cdef bint rooted, gaussian, screens
    cdef double power
    cdef Py_ssize_t max_keys

    def __init__(self, queries, references, geometry):
        super().__init__(queries, references)
        self.power = {Norm.SUM: 1, Norm.SQUARES: 2, Norm.LARGEST: INFINITY}.get(geometry.norm, geometry.parameter)
        self.rooted, self.gaussian = geometry.curve == Curve.ROOT, geometry.curve == Curve.GAUSSIAN
        self.screens = self.power in (1, 2)
        self.max_keys = min(LANES * self.longest, len(queries.values))
        self.reserve(2 * LANES + (self.max_keys + 1) * LANES + 2 * slots_for(self.max_keys))

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        SeriesKernel.load(self, scratch, queries)
        cdef Loaded* loaded = <Loaded*>self.workspace(scratch)
        cdef Run* runs = self.runs(scratch)
        cdef Py_ssize_t lane, step, entry, known, keys = 0
        cdef lanes totals = every(0)
        loaded.values = self.workspace(scratch) + 2 * LANES
        loaded.table.ids = <uint64_t*>(loaded.values + (self.max_keys + 1) * LANES)
        loaded.table.entries = <int32_t*>(loaded.table.ids + slots_for(self.max_keys))
        for lane in range(LANES):
            keys += runs[lane].length
        reset(&loaded.table, min(keys, self.max_keys))
        for lane in range(LANES):
            for step in range(runs[lane].length):
                known = loaded.table.size
                entry = insert(&loaded.table, token_at(runs[lane], step))
                if entry > known:
                    store(loaded.values + entry * LANES, every(0))
                loaded.values[entry * LANES + lane] = runs[lane].values[2 * step + 1]
        for entry in range(1, loaded.table.size + 1):
            totals = add(totals, powered(load(loaded.values + entry * LANES), self.power == 2))
        store(loaded.totals, totals)

    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Run reference
        cdef unsigned pending
        cdef int i, lane
        for i in range(count):
            reference, pending = run_of(self.references, references[i], self.width), wanted[i]
            store(out + i * LANES, every(INFINITY))
            if self.screens:
                pending &= ~self.beyond(<Loaded*>self.workspace(scratch), reference, cutoffs + i * LANES)
            while pending:
                lane = first_lane(pending)
                pending &= pending - 1
                out[i * LANES + lane] = self.distance(self.runs(scratch)[lane], reference, cutoffs[i * LANES + lane])

    cdef inline unsigned beyond(self, Loaded* loaded, Run reference, const double* cutoffs) noexcept nogil:
        """The lanes whose sum is surely past its cutoff."""
        cdef bint squares = self.power == 2
        cdef lanes own, shared = every(0), gaps = every(0), limits = load(cutoffs)
        cdef double sums[LANES]
        cdef Py_ssize_t at
        for at in range(reference.length):
            own = load(loaded.values + find(&loaded.table, token_at(reference, at)) * LANES)
            shared = add(shared, powered(own, squares))
            gaps = add(gaps, powered(sub(own, every(reference.values[2 * at + 1])), squares))
        if self.gaussian:
            for at in range(LANES):
                sums[at] = -log1p(-loosened(cutoffs[at])) if loosened(cutoffs[at]) < 1 else INFINITY
            limits = load(sums)
        elif self.rooted:
            limits = mul(limits, limits)
        return less(add(limits, shared), mul(add(gaps, load(loaded.totals)), every(1 - ROUNDING)))

    cdef inline double distance(self, Run a, Run b, double cutoff) noexcept nogil:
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
