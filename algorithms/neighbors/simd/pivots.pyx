"""Splits cells of points by their nearest of up to 16 pivots. A cell is a span of an order of the points."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from isopleth.algorithms.core.hashing cimport splitmix64
from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.neighbors.simd.evaluator cimport Pairing, Evaluator
from isopleth.algorithms.core.lanes cimport every, first_lane, lanes, less, load, lowest, store, where

import numpy as np

cdef enum:
    POINTS_PER_PIVOT = 8
    MIN_PIVOTS = 3


@cython.final
cdef class PivotTree:
    """The points of a cell stay in rising order, so that their memory is read from front to back."""

    cdef readonly object order
    cdef int32_t[::1] points, moved
    cdef uint8_t[::1] choices
    cdef Pairing pairing
    cdef uint64_t seed

    def __init__(self, Pairing pairing, uint64_t seed):
        self.pairing, self.seed = pairing, splitmix64(seed + 1)
        self.points = self.order = np.arange(pairing.references.size, dtype=np.int32)
        self.moved, self.choices = np.empty_like(self.order), np.empty(len(self.order), np.uint8)

    def choose(self, tuple task):
        """For a span of a large cell, each point's nearest pivot. The task is the cell and the span."""
        cdef Evaluator evaluator = Evaluator(self.pairing)
        cdef Py_ssize_t start, stop, first, last
        (start, stop), (first, last) = task
        with nogil:
            self.choose_pivots(evaluator, start, stop, first, last)

    def split(self, tuple cell):
        """After `choose`, sort a cell by pivot. Returns the new cells."""
        cdef Py_ssize_t ends[LANES + 1]
        cdef Py_ssize_t start = cell[0], stop = cell[1]
        with nogil:
            self.sort(start, stop, ends)
        return [(ends[lane], ends[lane + 1]) for lane in range(LANES)]

    def finish(self, int levels, tuple cell):
        """Split a small cell again and again, while its points are in the cache."""
        cdef Evaluator evaluator = Evaluator(self.pairing)
        cdef Py_ssize_t start = cell[0], stop = cell[1]
        with nogil:
            self.descend(evaluator, start, stop, levels)

    cdef void descend(self, Evaluator evaluator, Py_ssize_t start, Py_ssize_t stop, int levels) noexcept nogil:
        cdef Py_ssize_t ends[LANES + 1]
        cdef int lane
        if levels and stop - start >= MIN_PIVOTS * POINTS_PER_PIVOT:
            self.choose_pivots(evaluator, start, stop, start, stop)
            self.sort(start, stop, ends)
            for lane in range(LANES):
                self.descend(evaluator, ends[lane], ends[lane + 1], levels - 1)

    cdef void choose_pivots(
        self, Evaluator evaluator, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t at, Py_ssize_t last
    ) noexcept nogil:
        cdef int pivot_count = min((stop - start) // POINTS_PER_PIVOT, <Py_ssize_t>LANES), count, slot, lane
        cdef Py_ssize_t step = (stop - start) // pivot_count
        cdef int32_t pivots[LANES]
        cdef uint16_t wanted[LANES]
        cdef double cutoffs[LANES]
        cdef lanes distances
        cdef unsigned nearest
        store(cutoffs, every(INFINITY))
        # One pivot from each stretch of the cell, so that none is drawn twice.
        for lane in range(pivot_count):
            pivots[lane] = self.points[start + lane * step + splitmix64(self.seed + (start + lane << 32) + stop) % step]
        evaluator.load(pivots, pivot_count)
        while at < last:
            count = min(<Py_ssize_t>LANES, last - at)
            for slot in range(count):
                wanted[slot] = evaluator.loaded
            evaluator.measure(&self.points[at], count, wanted, cutoffs)
            for slot in range(count):
                distances = where(wanted[slot], load(evaluator.tile + slot * LANES), every(INFINITY))
                nearest = evaluator.loaded & ~less(every(lowest(distances)), distances)
                # Ties are spread over the pivots.
                lane = (splitmix64(self.seed + at + slot) & 0xFFFF) * pivot_count >> 16
                self.choices[at + slot] = (lane + first_lane((nearest | nearest << LANES) >> lane)) % LANES
            at += count

    cdef void sort(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t* ends) noexcept nogil:
        # Pivot i gets the span from `ends[i]` to `ends[i + 1]`.
        cdef Py_ssize_t counts[LANES]
        cdef Py_ssize_t at, lane
        memset(counts, 0, sizeof(counts))
        for at in range(start, stop):
            counts[self.choices[at]] += 1
        ends[0] = ends[1] = start
        for lane in range(1, LANES):
            ends[lane + 1] = ends[lane] + counts[lane - 1]
        for at in range(start, stop):
            self.moved[ends[self.choices[at] + 1]] = self.points[at]
            ends[self.choices[at] + 1] += 1
        memcpy(&self.points[start], &self.moved[start], (stop - start) * sizeof(int32_t))
