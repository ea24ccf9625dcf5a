"""Kernels for vectors too wide for a tree alone: a 16-bit filter, and float64 for what passes it."""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport sqrt
from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t
from libc.string cimport memcpy

from isopleth.algorithms.core.kernel cimport LANES, Kernel
from isopleth.algorithms.neighbors.geometry cimport Shape, curve_bound, curved, shape_of
from isopleth.algorithms.core.memory cimport address, prefetch
from isopleth.algorithms.core.lanes cimport (
    add, every, first_lane, lanes, less, load, magnitude, maximum, mul, store, sub, where,
)

from functools import partial

import numpy as np

from isopleth.algorithms.core.progress import spans
from isopleth.algorithms.neighbors.boxes import in_lanes


cdef extern from "short_dots.h" nogil:
    void short_dots(const int64_t*, const int64_t**, int count, long quads, double* out)

# Rounding moves two points by e1 and e2, so d² >= (1 - t) * rounded d² - 2 * (e1² + e2²) / t for any t in (0, 1].
cdef double T = 1.0 / 256
# A rounded vector is this long, give or take, so that no product or sum leaves 32 bits.
cdef double LENGTH = 32000
# Adding this and taking it away again rounds to a whole number, in a way that compilers turn into SIMD code.
cdef double ROUNDER = 1.5 * 2.0 ** 52
ROWS_PER_TASK = 4096
# A rough kernel trusts a bound that is this many times the allowance for rounding.
cdef double TRUSTED = 100


cdef inline double squares(const double* a, const double* b, Py_ssize_t width, const double* upcoming) noexcept nogil:
    # Sixteen running sums, added up in a fixed order. Meanwhile the `upcoming` vector is fetched.
    cdef lanes sums = every(0), step
    cdef double spilled[LANES]
    cdef double total = 0
    cdef Py_ssize_t at = 0, lane
    while at + LANES <= width:
        prefetch(upcoming + at); prefetch(upcoming + at + 8)
        step = sub(load(a + at), load(b + at))
        sums = add(sums, mul(step, step))
        at += LANES
    for at in range(width - width % LANES, width):
        total += (a[at] - b[at]) * (a[at] - b[at])
    store(spilled, sums)
    for lane in range(8):
        spilled[lane] += spilled[lane + 8]
    for lane in range(4):
        spilled[lane] += spilled[lane + 4]
    return total + ((spilled[0] + spilled[2]) + (spilled[1] + spilled[3]))


def orthonormal(axes):
    """16 columns by modified Gram-Schmidt, twice for accuracy. LAPACK's rounding varies by machine."""
    result = np.array(axes, np.float64, order="C")
    cdef double* rows = <double*>address(result)
    cdef Py_ssize_t at, step, axis, width = len(result)
    cdef double dots[LANES]
    cdef double length
    cdef lanes sums, shares
    for step in range(2 * LANES):
        axis, sums = step % LANES, every(0)
        for at in range(width):
            sums = add(sums, mul(every(rows[at * LANES + axis]), load(rows + at * LANES)))
        store(dots, sums)
        shares, length = where(0xFFFE << axis, mul(sums, every(1 / dots[axis])), every(0)), sqrt(dots[axis])
        for at in range(width):
            store(rows + at * LANES, sub(load(rows + at * LANES), mul(every(rows[at * LANES + axis]), shares)))
            rows[at * LANES + axis] /= length
    return result


def project(const double[:, ::1] vectors, const double[::1] centre, axes):
    """`(vectors - centre) @ axes`. Unlike BLAS, it gives a row the same bits in any batch, on any machine."""
    cdef const double[:, :, ::1] blocks = in_lanes(axes.T, 0)
    result = np.empty((vectors.shape[0], blocks.shape[0] * LANES))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t block, pair, row, other, at
    cdef lanes sums, other_sums, axis
    with nogil:
        for block in range(blocks.shape[0]):
            # A row's additions cannot overlap, so two rows are summed at once.
            for pair in range((vectors.shape[0] + 1) // 2):
                row, other = 2 * pair, min(2 * pair + 1, vectors.shape[0] - 1)
                sums = other_sums = every(0)
                for at in range(centre.shape[0]):
                    axis = load(&blocks[block, at, 0])
                    sums = add(sums, mul(every(vectors[row, at] - centre[at]), axis))
                    other_sums = add(other_sums, mul(every(vectors[other, at] - centre[at]), axis))
                store(&out[row, block * LANES], sums)
                store(&out[other, block * LANES], other_sums)
    return result[:, : axes.shape[1]]


def rounded(vectors, const int32_t[::1] rows, centre, progress):
    """Quantises these rows, centred, to 16 bits. Also gives each one's step size and its term of the lower bound."""
    codes, terms = np.zeros((len(rows), (len(centre) + 3) // 4 * 4), np.int16), np.zeros((len(rows), 2))
    progress.map(partial(round_rows, vectors, rows, centre, codes, terms), spans(len(rows), ROWS_PER_TASK))
    return codes, terms


def round_rows(const double[:, ::1] vectors, const int32_t[::1] rows, centre, int16_t[:, ::1] codes, double[:, ::1] terms, span):
    cdef Py_ssize_t row, at, start = span[0], stop = span[1], width = len(centre)
    cdef const double* middle = <const double*>address(centre)
    cdef const double* vector
    cdef int16_t* code
    cdef double* term
    cdef double step, error
    cdef long long length
    with nogil:
        for row in range(start, stop):
            vector, code, term = &vectors[rows[row], 0], &codes[row, 0], &terms[row, 0]
            step, length = sqrt(squares(vector, middle, width, &vectors[rows[min(row + 1, stop - 1)], 0])) / LENGTH, 0
            if step > 1e-150:
                for at in range(width):
                    code[at] = <int16_t><int32_t>((vector[at] - middle[at]) / step + ROUNDER - ROUNDER)
                    length += <int32_t>code[at] * code[at]
                error = 0.51 * sqrt(width) * step
                term[0], term[1] = step, (1 - T) * length * step * step - 2 * error * error / T
            else:
                term[1] = -1e-280


cdef struct Side:
    const double* vectors
    const int32_t* rows  # of `vectors`; NULL for all, in order
    const int64_t* codes
    const double* terms


cdef struct Loaded:
    double steps[LANES]
    double shares[LANES]
    const double* vectors[LANES]


cdef Side side_of(tuple payload) except *:
    vectors, rows, codes, terms = (payload + (None,) * 3)[:4]
    return Side(
        <const double*>address(vectors), <const int32_t*>address(rows), <const int64_t*>address(codes),
        <const double*>address(terms),
    )


cdef inline const double* vector_of(const Side* side, Py_ssize_t point, Py_ssize_t width) noexcept nogil:
    return side.vectors + (side.rows[point] if side.rows else point) * width


@cython.final
cdef class WideKernel(Kernel):
    """A payload is the vectors and, to filter, the rows that are points and their two arrays from `rounded`.

    The rough form gives the filter's bound as the distance, unless that is so small that rounding could matter.
    """

    cdef Shape shape
    cdef Side queries, references
    cdef Py_ssize_t width, quads
    cdef tuple kept
    cdef bint is_rough
    cdef double trusted

    def __init__(self, geometry, tuple references, tuple queries, bint is_rough=False):
        self.shape, self.kept, self.is_rough = shape_of(geometry), (geometry, references, queries), is_rough
        self.references, self.queries = side_of(references), side_of(queries)
        self.width = references[0].shape[1]
        self.quads = (self.width + 3) // 4
        self.trusted = TRUSTED * 2 * (0.51 / LENGTH) ** 2 * self.width / T
        self.scratch_bytes = sizeof(Loaded) + self.quads * LANES * sizeof(int64_t)

    def rough(self):
        return WideKernel(*self.kept, True) if self.queries.codes else self

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        cdef Loaded* loaded = <Loaded*>scratch
        cdef int64_t* codes = <int64_t*>(loaded + 1)
        cdef Py_ssize_t lane, at, query
        for lane in range(LANES):
            query = max(queries[lane], 0)
            loaded.vectors[lane] = vector_of(&self.queries, query, self.width)
            if self.queries.codes:
                loaded.steps[lane] = 2 * (1 - T) * self.queries.terms[2 * query]
                loaded.shares[lane] = self.queries.terms[2 * query + 1]
                for at in range(self.quads):
                    codes[at * LANES + lane] = self.queries.codes[query * self.quads + at]

    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Loaded* loaded = <Loaded*>scratch
        cdef const double* vectors[LANES + 1]
        cdef uint16_t near[LANES]
        cdef int slots[LANES]
        cdef unsigned waiting
        cdef int slot, lane, index, near_count = 0
        memcpy(near, wanted, count * sizeof(uint16_t))
        if self.queries.codes and (self.is_rough or has_cutoff(count, wanted, cutoffs)):
            self.filter(loaded, references, count, near, cutoffs, out)
        for slot in range(count):
            slots[near_count] = slot
            near_count += near[slot] != 0
        for index in range(near_count):
            vectors[index] = vectors[index + 1] = vector_of(&self.references, references[slots[index]], self.width)
        for index in range(near_count):
            slot, waiting = slots[index], near[slots[index]]
            while waiting:
                lane = first_lane(waiting)
                waiting &= waiting - 1
                out[slot * LANES + lane] = curved(
                    &self.shape, squares(loaded.vectors[lane], vectors[index], self.width, vectors[index + 1])
                )

    cdef inline void filter(
        self, const Loaded* loaded, const int32_t* references, int count, uint16_t* near, const double* cutoffs, double* out
    ) noexcept nogil:
        # Writes lower bounds, and leaves in `near` the pairs that still need float64.
        cdef const int64_t* rows[LANES]
        cdef const double* terms
        cdef lanes lengths, bound
        cdef int slot
        for slot in range(count):
            rows[slot] = self.references.codes + references[slot] * self.quads
            prefetch(self.references.terms + 2 * <Py_ssize_t>references[slot])
        short_dots(<const int64_t*>(loaded + 1), rows, count, self.quads, out)
        for slot in range(count):
            terms = self.references.terms + 2 * <Py_ssize_t>references[slot]
            lengths = add(load(loaded.shares), every(terms[1]))
            bound = sub(lengths, mul(load(out + slot * LANES), mul(load(loaded.steps), every(terms[0]))))
            if self.is_rough:
                near[slot] &= ~less(mul(magnitude(lengths), every(self.trusted)), bound)
            bound = curve_bound(&self.shape, maximum(bound, every(0)))
            store(out + slot * LANES, bound)
            near[slot] &= ~less(load(cutoffs + slot * LANES), bound)


cdef inline bint has_cutoff(int count, const uint16_t* wanted, const double* cutoffs) noexcept nogil:
    cdef int slot
    for slot in range(count):
        if wanted[slot] & less(load(cutoffs + slot * LANES), every(DBL_MAX)):
            return True
    return False
