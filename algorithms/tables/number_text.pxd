from libc.stdint cimport uint8_t

cdef enum:
    LONGEST_NUMBER = 40


cdef inline bint is_digit(uint8_t letter) noexcept nogil:
    return c"0" <= letter <= c"9"


cdef int read_number(const uint8_t* text, Py_ssize_t size, uint8_t* out, double* number) noexcept nogil
