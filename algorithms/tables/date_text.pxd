from libc.stdint cimport uint8_t

cdef enum:
    LONGEST_DATE = 32


cdef int as_iso(const uint8_t* text, Py_ssize_t size, uint8_t* out) noexcept nogil
