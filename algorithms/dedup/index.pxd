cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from isopleth.algorithms.dedup.values cimport LETTER, LONGEST, Values
from isopleth.algorithms.core.hashing cimport mixed

cdef enum:
    GRAM_BITS = 20
    LISTED = 1024  # rows listed for one key; past that they are only counted
    MAX_GRAMS = 3 * (LONGEST + 1)


cdef struct Key:
    uint64_t hash
    int32_t count
    int32_t place  # the one row that holds the key, or minus the start of its list in the pool


cdef inline int text_grams(const uint8_t* text, int length, uint64_t field, uint32_t* out) noexcept nogil:
    """A value's 3-, 4- and 5-grams, as places in the table of their counts. 0 pads both ends."""
    cdef int at, count = 0
    cdef uint64_t window = 0, salt = field << 40
    for at in range(length + 1):
        window = window << 7 | (text[at] & LETTER if at < length else 0)
        if at >= 1:
            out[count] = ((window & 0x1FFFFF | salt) * 0x9E3779B97F4A7C15ULL) >> (64 - GRAM_BITS)
            count += 1
        if at >= 2:
            out[count] = ((window & 0xFFFFFFF | salt) * 0xD6E8FEB86659FD93ULL) >> (64 - GRAM_BITS)
            count += 1
        if at >= 3:
            out[count] = ((window & 0x7FFFFFFFFULL | salt) * 0xC2B2AE3D27D4EB4FULL) >> (64 - GRAM_BITS)
            count += 1
    return count


cdef inline uint8_t rough_log(int32_t count) noexcept nogil:
    """About 8 log2(count / 2), and 0 up to 2: the bits of a float rise as its logarithm does."""
    cdef float number = max(count, 2)
    cdef int32_t bits
    memcpy(&bits, &number, sizeof(bits))
    return (bits >> 20) - 128 * 8


cdef inline uint64_t value_key(uint64_t value, Py_ssize_t field) noexcept nogil:
    return mixed(value + field) | 1


@cython.final
cdef class InvertedIndex:
    cdef readonly Values values
    cdef readonly Py_ssize_t size
    cdef int gram_stride
    cdef const int32_t[:, ::1] joined
    cdef Key[::1] keys
    cdef Py_ssize_t keys_used, pool_used, most_keys
    cdef int32_t[::1] pool
    cdef int32_t[::1] gram_counts
    cdef uint8_t[::1] gram_logs  # small enough to stay in the cache
    cdef uint8_t[::1] held

    cdef inline Key* home(self, uint64_t hash) noexcept nogil:
        return &self.keys[hash >> 8 & (len(self.keys) - 1)]

    cdef Key* find(self, uint64_t hash) noexcept nogil
    cdef const int32_t* holders(self, const Key* key, int* count) noexcept nogil
    cdef int keys_of(self, Py_ssize_t row, uint64_t* out) noexcept nogil
    cdef void _enter(self, uint64_t hash, int32_t row) noexcept nogil
    cdef void _leave(self, uint64_t hash, int32_t row) noexcept nogil
