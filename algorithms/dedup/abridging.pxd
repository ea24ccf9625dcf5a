from libc.stdint cimport uint8_t, uint64_t

from isopleth.algorithms.dedup.letters cimport MAX_LETTERS

cdef enum:
    SEAL_BYTES = 22  # three bits each
    MAX_ABRIDGED = 5 * MAX_LETTERS + SEAL_BYTES  # bytes: up to four for a letter, and a space


cdef Py_ssize_t abridge(const uint8_t* source, Py_ssize_t size, uint8_t* scratch, uint8_t* out) noexcept nogil
cdef uint64_t sealed_hash(const uint8_t* source, Py_ssize_t size) noexcept nogil
