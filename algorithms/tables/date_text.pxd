from libc.stdint cimport uint8_t

cdef enum:
    LONGEST_DATE = 40


cdef int read_date(const uint8_t* text, Py_ssize_t size, bint month_first, uint8_t* out, double* days) noexcept nogil
