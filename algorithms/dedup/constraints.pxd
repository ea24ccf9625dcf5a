cimport cython
from libc.stdint cimport int32_t, uint64_t


cpdef enum Rank:
    # What asks for a merge, from the strongest.
    DECIDED  # a person's decision, which nothing forbids
    MATCHED  # `match_on`, which a decision or `must_agree` can forbid
    SCORED  # the evidence, which a shared source can forbid too


@cython.final
cdef class ConstrainedSets:
    cdef int32_t[::1] parents
    # A set has a chain of entries in each lane, from `first` along `following` to -1.
    cdef int32_t[:, ::1] first, lengths
    cdef int32_t[::1] following
    cdef const uint64_t[::1] entries

    cdef int32_t find(self, int32_t point) noexcept nogil
    cdef bint allows(self, int32_t one, int32_t other, Rank rank) noexcept nogil
    cdef bint holds(self, int32_t root, int lane, uint64_t entry) noexcept nogil
    cdef void unite(self, int32_t one, int32_t other) noexcept nogil
