from libc.stdint cimport uint8_t

cdef enum:
    LONGEST_NUMBER = 40


cdef int read_number(const uint8_t* text, Py_ssize_t size, uint8_t* out, double* number) noexcept nogil
