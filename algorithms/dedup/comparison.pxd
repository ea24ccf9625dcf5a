cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from isopleth.algorithms.dedup.index cimport InvertedIndex
from isopleth.algorithms.dedup.values cimport Values

# How two values agree. Past the named kinds come steps of the root of their grams' TF-IDF cosine.
cpdef enum:
    BLANK = 0
    SAME = 1
    ONE_EDIT = 2
    TWO_EDITS = 3
    PREFIX = 4
    COSINE = 5
    STEPS = 12
    LEVELS = 17


cdef struct Outcome:
    uint8_t level
    uint8_t swapped  # the value was found in another field
    uint16_t root_cosine  # in 65,535ths
    int32_t others  # how many records hold the commoner of the two values, less one


@cython.final
cdef class RecordComparer:
    cdef InvertedIndex index
    cdef Values values
    cdef const uint64_t[::1] placeholders
    cdef uint32_t[::1] marks
    cdef uint32_t stamp
    cdef int32_t log_size

    cdef void compare(self, Py_ssize_t a, Py_ssize_t b, Outcome* out) noexcept nogil
    cdef Outcome _cells(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t field) noexcept nogil
    cdef int _holders(self, Py_ssize_t cell) noexcept nogil
    cdef float _mass(self, const uint32_t* grams, int count) noexcept nogil
    cdef float _cosine(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t field) noexcept nogil
