from libc.stdint cimport int32_t, uint16_t

cdef enum:
    LANES = 16


cdef class Kernel:
    # Compares 16 queries, one to a lane, with references. Distances are in the metric's own units and
    # bit-symmetric. Threads share a kernel; each has `scratch_bytes` of its own, zeroed before the first
    # `load` and aligned to 64 bytes.
    cdef readonly size_t scratch_bytes

    # Prepare `queries[LANES]`. An empty lane, or a query whose value is missing, is -1.
    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil

    # Optional index. Point `references` at a list, without repeats, that holds every reference with a value
    # within `cutoffs[lane]` of a loaded query, and return its length; or return -1 to rule nothing out.
    cdef Py_ssize_t shortlist(self, void* scratch, const double* cutoffs, const int32_t** references) noexcept nogil

    # For each of `count` (1 to LANES) references and each lane whose bit is set in `wanted[i]` (never 0), write
    # `out[i * LANES + lane]`: the distance or, if that is above `cutoffs[i * LANES + lane]`, any value above
    # the cutoff. Other lanes of `out` may be overwritten. Neither side of a wanted pair is missing.
    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil
