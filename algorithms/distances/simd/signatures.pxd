from libc.stdint cimport int32_t, uint64_t

from isopleth.algorithms.distances.simd.patterns cimport Text

cdef enum:
    FEATURES = 256
    MAX_LEVELS = 9


cdef struct Found:
    int32_t* rows
    char* seen  # for each reference, whether it is in `rows`
    Py_ssize_t count
    Py_ssize_t limit  # a search gives up once it has found more


cdef struct SignatureQuery:
    uint64_t signature
    int32_t length
    double cutoff
    bint relative


cdef class SignatureTree:
    cdef uint64_t[FEATURES] bit_of
    cdef const int32_t[::1] rows, shortest, longest
    cdef const uint64_t[::1] in_all, in_any
    cdef Py_ssize_t[MAX_LEVELS + 1] level_starts
    cdef int levels

    cdef uint64_t signature(self, Text text) noexcept nogil
    # Add the strings that may be within `cutoff` edits; with `relative`, edits per character of the longer.
    cdef void search(self, Text text, double cutoff, bint relative, Found* found) noexcept nogil
    cdef void visit(self, const SignatureQuery* probe, int level, Py_ssize_t node, Found* found) noexcept nogil
