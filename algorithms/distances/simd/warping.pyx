"""Dynamic time warping, on 16 pairs at once.

The LB_Keogh lower bound (Keogh and Ratanamahatana, 2005) drops most pairs. The rest are packed into full lanes,
and only cells that can still be under the cutoff are filled (PrunedDTW; Silva and Batista, 2016).
"""

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int32_t, uint16_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.distances.series_kernel cimport Run, SeriesKernel, into_lane, loosened, run_of
from isopleth.algorithms.core.lanes cimport (
    add, every, first_lane, lanes, less, load, maximum, minimum, mul, pick, store, sub, where,
)

cdef enum:
    ALL_LANES = 0xFFFF


cdef struct Batch:
    int size
    Run a[LANES]
    Run b[LANES]
    double limits[LANES]
    double* targets[LANES]


cdef inline lanes step_cost(const double* a, const double* b, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    cdef lanes gap = sub(load(a), load(b)), cost = mul(gap, gap)
    for at in range(1, width):
        gap = sub(load(a + at * LANES), load(b + at * LANES))
        cost = add(cost, mul(gap, gap))
    return cost


cdef class Warping(SeriesKernel):
    cdef Py_ssize_t window, stride, block
    cdef bint banded

    def __init__(self, queries, references, window):
        super().__init__(queries, references)
        self.banded = window is not None and window < self.longest
        self.window = window if self.banded else self.longest
        self.stride = self.width * LANES
        self.block = (self.longest + 2) * self.stride
        # The queries' low and high envelopes, a batch's two sides, and a row of the table.
        self.reserve(5 * self.block)

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        SeriesKernel.load(self, scratch, queries)
        cdef Run* runs = self.runs(scratch)
        cdef double* low = self.workspace(scratch)
        cdef double* high = low + self.block
        cdef double* values = high + self.block
        cdef Py_ssize_t lane, step, other, at, reach, steps = 0
        cdef lanes lowest, highest, value
        for lane in range(LANES):
            steps = max(steps, runs[lane].length)
        for lane in range(LANES):
            into_lane(values, lane, runs[lane], self.width, steps, NAN)
        # The first envelope spans the whole query. With a band, one for each step follows.
        for step in range(-1, steps if self.banded else 0):
            reach = self.window if step >= 0 else steps
            for at in range(self.width):
                lowest, highest = every(INFINITY), every(-INFINITY)
                for other in range(max(0, step - reach), min(steps, step + reach + 1)):
                    value = load(values + other * self.stride + at * LANES)
                    lowest, highest = minimum(value, lowest), maximum(value, highest)
                store(low + (step + 1) * self.stride + at * LANES, lowest)
                store(high + (step + 1) * self.stride + at * LANES, highest)

    cdef unsigned beyond_envelope(self, void* scratch, Run reference, unsigned wanted, lanes limits) noexcept nogil:
        """The wanted lanes that the bound rules out. The band's envelope holds only between equal lengths."""
        cdef double* low = self.workspace(scratch)
        cdef double* high = low + self.block
        cdef Py_ssize_t lane, step, at, place
        cdef lanes value, lowest, highest, gap, total = every(0)
        cdef unsigned even = 0
        if self.banded:
            for lane in range(LANES):
                even |= (self.runs(scratch)[lane].length == reference.length) << lane
        for step in range(reference.length):
            if step % 8 == 0 and not wanted & ~less(limits, total):
                break
            for at in range(self.width):
                lowest, highest = load(low + at * LANES), load(high + at * LANES)
                if even:
                    place = (step + 1) * self.stride + at * LANES
                    lowest, highest = where(even, load(low + place), lowest), where(even, load(high + place), highest)
                value = every(reference.values[step * self.width + at])
                gap = maximum(maximum(sub(value, highest), sub(lowest, value)), every(0))
                total = add(total, mul(gap, gap))
        return wanted & less(limits, total)

    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Batch batch
        cdef Run reference
        cdef double limits[LANES]
        cdef unsigned pending
        cdef int i, lane
        batch.size = 0
        for i in range(count):
            reference = run_of(self.references, references[i], self.width)
            store(limits, mul(mul(load(cutoffs + i * LANES), load(cutoffs + i * LANES)), every(loosened(1))))
            store(out + i * LANES, every(INFINITY))
            pending = wanted[i] & ~self.beyond_envelope(scratch, reference, wanted[i], load(limits))
            while pending:
                lane = first_lane(pending)
                pending &= pending - 1
                batch.a[batch.size], batch.b[batch.size] = self.runs(scratch)[lane], reference
                batch.limits[batch.size], batch.targets[batch.size] = limits[lane], out + i * LANES + lane
                batch.size += 1
                if batch.size == LANES:
                    self.warp(scratch, &batch)
                    batch.size = 0
        if batch.size:
            self.warp(scratch, &batch)

    cdef void warp(self, void* scratch, Batch* batch) noexcept nogil:
        cdef double* a = self.workspace(scratch) + 2 * self.block
        cdef double* b = a + self.block
        cdef double* row = b + self.block
        cdef double back[LANES]
        cdef double ahead[LANES]
        cdef Py_ssize_t width = self.width, stride = self.stride, steps = 0, columns = 0
        cdef Py_ssize_t lane, i, j, surplus, max_back = 0, max_ahead = 0, start = 0, stop = 0, end
        cdef lanes limits, left, above, corner, cost, diagonal = every(0), never = every(INFINITY)
        for lane in range(batch.size, LANES):
            batch.a[lane], batch.b[lane], batch.limits[lane] = Run(NULL, 0), Run(NULL, 0), -1
        for lane in range(LANES):
            steps = max(steps, max(batch.a[lane].length, batch.b[lane].length))
            columns = max(columns, batch.b[lane].length)
            # The band widens by the difference in length, so that the last steps can meet.
            surplus = batch.a[lane].length - batch.b[lane].length
            back[lane], ahead[lane] = -self.window - max(surplus, 0), self.window + max(-surplus, 0)
            max_back, max_ahead = max(max_back, surplus), max(max_ahead, -surplus)
        cdef bint uneven = self.banded and (max_back or max_ahead)
        for lane in range(LANES):
            into_lane(a, lane, batch.a[lane], width, steps, -INFINITY)
            into_lane(b, lane, batch.b[lane], width, steps, INFINITY)
        # The straight path bounds the best one from above. Padding costs infinity.
        for i in range(steps):
            diagonal = add(step_cost(a + i * stride, b + i * stride, width), diagonal)
        store(batch.limits, minimum(minimum(diagonal, load(batch.limits)), every(1e300)))

        # `row` holds the cells of the last step from `start` to `stop`; all others are past every limit.
        for i in range(steps):
            limits, left, corner = load(batch.limits), never, never if i else every(0)
            if start < i - self.window - max_back:
                corner = load(row + start * LANES)
                start += 1
            end = min(columns, i + self.window + max_ahead + 1)
            j = start
            while j < end and (j <= stop or less(limits, left) != ALL_LANES):
                above = load(row + j * LANES) if j < stop else never
                cost = step_cost(a + i * stride, b + j * stride, width)
                if uneven:
                    cost = pick(every(j - i), load(back), never, pick(load(ahead), every(j - i), never, cost))
                left = add(cost, minimum(minimum(above, corner), left))
                store(row + j * LANES, left)
                corner = above
                j += 1
            stop = j
            while start < stop and less(limits, load(row + start * LANES)) == ALL_LANES:
                start += 1
            while start < stop and less(limits, load(row + (stop - 1) * LANES)) == ALL_LANES:
                stop -= 1
            if start == stop:
                return
            for lane in range(batch.size):
                if batch.a[lane].length == i + 1 and start < batch.b[lane].length <= stop:
                    batch.targets[lane][0] = sqrt(row[(batch.b[lane].length - 1) * LANES + lane])
