from libc.stdint cimport int32_t

from isopleth.algorithms.dedup.comparison cimport Outcome

cpdef enum:
    MAX_FIELDS = 200
    TIERS = 3  # of agreement: close, similar and faint
    RARITIES = 12  # classes of a value's count, each twice the one before


cdef class Scale:
    cdef readonly double prior
    cdef readonly Py_ssize_t width
    cdef const float[:, ::1] evidence, ceiling, boost, implied, together
    cdef const int32_t[::1] kin_fields
    cdef const float[:, :, ::1] kin

    cdef double weigh(self, const Outcome* outcomes, float* out) noexcept nogil
    cdef void _count_changes_once(self, const Outcome* outcomes, float* out) noexcept nogil
    cdef double _against_relatives(self, const Outcome* outcomes, float* out, double total) noexcept nogil
