"""Kernels for vectors too wide for a tree alone: a 16-bit filter, and float64 for what passes it."""

cimport cython
from libc.math cimport rint, sqrt
from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t

from isopleth.algorithms.core.kernel cimport LANES, Kernel
from isopleth.algorithms.neighbors.geometry cimport Shape, curve_bound, curved, shape_of
from isopleth.algorithms.core.memory cimport address
from isopleth.algorithms.core.lanes cimport add, every, first_lane, lanes, less, load, maximum, mul, store, sub, where

import numpy as np

from isopleth.algorithms.neighbors.boxes import in_lanes


cdef extern from "short_dots.h" nogil:
    void short_dots(const int64_t*, const int64_t**, int count, long quads, double* out)

# Rounding moves two points by e1 and e2, so d² >= (1 - t) * rounded d² - 2 * (e1² + e2²) / t for any t in (0, 1].
cdef double T = 1.0 / 256
# A rounded vector is this long, give or take, so that no product or sum leaves 32 bits.
cdef double LENGTH = 32000


cdef inline double squares(const double* a, const double* b, Py_ssize_t width) noexcept nogil:
    # Sixteen running sums, added up in a fixed order.
    cdef lanes sums = every(0), step
    cdef double spilled[LANES]
    cdef double total = 0
    cdef Py_ssize_t at = 0, lane
    while at + LANES <= width:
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
    cdef Py_ssize_t block, row, at
    cdef lanes sums
    with nogil:
        for block in range(blocks.shape[0]):
            for row in range(vectors.shape[0]):
                sums = every(0)
                for at in range(centre.shape[0]):
                    sums = add(sums, mul(every(vectors[row, at] - centre[at]), load(&blocks[block, at, 0])))
                store(&out[row, block * LANES], sums)
    return result[:, : axes.shape[1]]


def rounded(vectors, centre):
    """Quantises each centred vector to 16 bits. Also gives its step size and its term of the lower bound."""
    cdef Py_ssize_t row, at, rows = len(vectors), width = len(centre), stride = (width + 3) // 4 * 4
    codes, terms = np.zeros((rows, stride), np.int16), np.zeros((rows, 2))
    cdef const double* vector = <const double*>address(vectors)
    cdef const double* middle = <const double*>address(centre)
    cdef int16_t* code = <int16_t*>address(codes)
    cdef double* term = <double*>address(terms)
    cdef double step, error
    cdef long long length
    with nogil:
        for row in range(rows):
            step, length = sqrt(squares(vector, middle, width)) / LENGTH, 0
            if step > 1e-150:
                for at in range(width):
                    code[at] = <int16_t>rint((vector[at] - middle[at]) / step)
                    length += <int32_t>code[at] * code[at]
                error = 0.51 * sqrt(width) * step
                term[0], term[1] = step, (1 - T) * length * step * step - 2 * error * error / T
            else:
                term[1] = -1e-280
            vector, code, term = vector + width, code + stride, term + 2
    return codes, terms


cdef struct Side:
    const double* vectors
    const int64_t* codes
    const double* terms


cdef struct Loaded:
    double steps[LANES]
    double shares[LANES]
    const double* vectors[LANES]


cdef Side side_of(tuple payload) except *:
    vectors, codes, terms = (payload + (None, None))[:3]
    return Side(<const double*>address(vectors), <const int64_t*>address(codes), <const double*>address(terms))


@cython.final
cdef class WideKernel(Kernel):
    """A payload is the vectors and, to filter, the two arrays from `rounded`."""

    cdef Shape shape
    cdef Side queries, references
    cdef Py_ssize_t width, quads
    cdef tuple kept

    def __init__(self, geometry, tuple references, tuple queries):
        self.shape, self.kept = shape_of(geometry), (references, queries)
        self.references, self.queries = side_of(references), side_of(queries)
        self.width = references[0].shape[1]
        self.quads = (self.width + 3) // 4
        self.scratch_bytes = sizeof(Loaded) + self.quads * LANES * sizeof(int64_t)

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        cdef Loaded* loaded = <Loaded*>scratch
        cdef int64_t* codes = <int64_t*>(loaded + 1)
        cdef Py_ssize_t lane, at, query
        for lane in range(LANES):
            query = max(queries[lane], 0)
            loaded.vectors[lane] = self.queries.vectors + query * self.width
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
        cdef const int64_t* rows[LANES]
        cdef const double* terms
        cdef lanes bound
        cdef unsigned near
        cdef int slot, lane
        if self.queries.codes:
            for slot in range(count):
                rows[slot] = self.references.codes + references[slot] * self.quads
            short_dots(<int64_t*>(loaded + 1), rows, count, self.quads, out)
        for slot in range(count):
            near = wanted[slot]
            if self.queries.codes:
                terms = self.references.terms + 2 * <Py_ssize_t>references[slot]
                bound = mul(load(out + slot * LANES), mul(load(loaded.steps), every(terms[0])))
                bound = sub(add(load(loaded.shares), every(terms[1])), bound)
                bound = curve_bound(&self.shape, maximum(bound, every(0)))
                store(out + slot * LANES, bound)
                near &= ~less(load(cutoffs + slot * LANES), bound)
            while near:
                lane = first_lane(near)
                near &= near - 1
                out[slot * LANES + lane] = curved(
                    &self.shape,
                    squares(loaded.vectors[lane], self.references.vectors + references[slot] * self.width, self.width),
                )
