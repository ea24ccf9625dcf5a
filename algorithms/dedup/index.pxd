cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from isopleth.algorithms.dedup.values cimport Values

cdef enum:
    LISTED = 1024  # rows listed for one key; no search reads more, so the rest are only counted


cdef struct Key:
    uint64_t hash
    int32_t count
    int32_t place  # the one row that holds the key, or minus the start of its list in the pool


@cython.final
cdef class InvertedIndex:
    cdef readonly Values values
    cdef readonly Py_ssize_t size
    cdef int gram_stride
    cdef const int32_t[:, ::1] joined
    cdef Key[::1] keys
    cdef Py_ssize_t keys_used, pool_used, max_keys
    cdef int32_t[::1] pool
    cdef uint8_t[::1] held

    cdef inline Key* home(self, uint64_t hash) noexcept nogil:
        return &self.keys[hash >> 8 & (self.keys.shape[0] - 1)]

    cdef inline Key* find(self, uint64_t hash) noexcept nogil:
        """The key's entry, or the empty one where it would go."""
        cdef uint64_t mask = len(self.keys) - 1, at = hash >> 8 & mask
        while self.keys[at].hash and self.keys[at].hash != hash:
            at = (at + 1) & mask
        return &self.keys[at]

    cdef inline bint holds(self, Py_ssize_t row) noexcept nogil:
        return row < len(self.held) and self.held[row]

    cdef const int32_t* holders(self, const Key* key, int* count) noexcept nogil
    cdef int keys_of(self, Py_ssize_t row, uint64_t* out) noexcept nogil
    cdef uint64_t _coarse(self, Py_ssize_t row, int field) noexcept nogil
    cdef void _enter(self, uint64_t hash, int32_t row) noexcept nogil
    cdef void _leave(self, uint64_t hash, int32_t row) noexcept nogil
