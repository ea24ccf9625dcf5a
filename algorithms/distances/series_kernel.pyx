"""The base of kernels on series. A run is one record's steps; scratch holds 16 loaded runs and a workspace."""

from libc.stdint cimport uint16_t

import numpy as np


cdef Side side_of(series) except *:
    cdef const int64_t[::1] offsets = series.offsets
    cdef const double[:, ::1] values = series.values
    return Side(&offsets[0], &values[0, 0])


cdef class SeriesKernel(Kernel):
    def __init__(self, queries, references):
        self.kept_alive = queries, references
        self.queries, self.references = side_of(queries), side_of(references)
        self.width = references.values.shape[1]
        self.longest = max(np.diff(queries.offsets).max(initial=0), np.diff(references.offsets).max(initial=0))
        self.reserve(0)

    cdef Run* runs(self, void* scratch) noexcept nogil:
        return <Run*>scratch

    cdef double* workspace(self, void* scratch) noexcept nogil:
        return <double*>(<Run*>scratch + LANES)

    cdef void reserve(self, size_t numbers):
        self.scratch_bytes = LANES * sizeof(Run) + numbers * sizeof(double)

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        cdef int lane
        for lane in range(LANES):
            self.runs(scratch)[lane] = run_of(self.queries, queries[lane], self.width)


cdef class PairKernel(SeriesKernel):
    """For metrics that take their pairs one at a time."""

    cdef double distance(self, void* scratch, Run a, Run b, double cutoff) noexcept nogil:
        return 0

    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Run* runs = self.runs(scratch)
        cdef Run reference
        cdef int i, lane
        for i in range(count):
            reference = run_of(self.references, references[i], self.width)
            for lane in range(LANES):
                if wanted[i] >> lane & 1:
                    out[i * LANES + lane] = self.distance(scratch, runs[lane], reference, cutoffs[i * LANES + lane])
