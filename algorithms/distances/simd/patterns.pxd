# For each character, the places where it occurs in each of 16 strings: one bit to a place, one lane to a string.
cimport isopleth.algorithms.core.inlining
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from isopleth.algorithms.core.kernel cimport LANES

cdef extern from * nogil:
    """
    typedef uint16_t bits16 __attribute__((vector_size(32), aligned(2), may_alias));
    typedef uint32_t bits32 __attribute__((vector_size(64), aligned(4), may_alias));
    typedef uint64_t bits64 __attribute__((vector_size(128), aligned(8), may_alias));
    #define LANE(vector, lane) ((vector)[lane])
    #define SET_LANE(vector, lane, value) ((vector)[lane] = (value))
    #define EVERY_LANE(like, value) (((like) ^ (like)) + (__typeof__((like)[0]))(value))
    """
    # Declared as integers, so that Cython passes their operators on to C. It would give a temporary the wrong
    # type, so assign one vector to a statement.
    ctypedef unsigned short bits16
    ctypedef unsigned int bits32
    ctypedef unsigned long long bits64
    uint64_t lane_of "LANE"(...)
    void set_lane "SET_LANE"(...)
    bits16 every_lane "EVERY_LANE"(...)  # (a vector of the wanted type, the value)

ctypedef fused bits:
    bits16
    bits32
    bits64

cdef enum:
    WIDEST = 64
    DIRECT = 256  # code points below this are their own row; the others are hashed
    HASHED = 2 * LANES * WIDEST


cdef struct Text:
    const uint32_t* characters
    Py_ssize_t length


cdef struct Patterns:
    uint64_t[(DIRECT + HASHED) * LANES] rows
    uint64_t[LANES] places  # a row of the places that hold any character
    uint32_t[DIRECT + HASHED] keys
    uint16_t[LANES * WIDEST] used
    Text[LANES] queries
    int used_count
    int width  # of a lane, in bits
    bint filled


cdef inline Text text_at(const int64_t* offsets, const uint32_t* characters, int32_t row) noexcept nogil:
    if row < 0:
        return Text(characters, 0)
    return Text(characters + offsets[row], offsets[row + 1] - offsets[row])


cdef inline size_t row_of(const Patterns* patterns, uint32_t character) noexcept nogil:
    if character < DIRECT:
        return character
    cdef size_t slot = <uint32_t>(character * 2654435761U) >> 21
    while patterns.keys[DIRECT + slot] != character and patterns.keys[DIRECT + slot]:
        slot = (slot + 1) % HASHED
    return DIRECT + slot


cdef inline void fill(Patterns* patterns, bits* rows, Py_ssize_t first, unsigned chosen) noexcept nogil:
    """Hold as many characters as fit, from place `first` on, of the queries in the `chosen` lanes."""
    cdef int i, lane, count, width = sizeof(bits) // 2
    cdef size_t row
    cdef uint32_t character
    cdef char* bytes = <char*>patterns.rows
    for i in range(patterns.used_count):
        row = patterns.used[i]
        patterns.keys[row] = 0
        if patterns.width == 16:
            memset(bytes + row * 32, 0, 32)
        elif patterns.width == 32:
            memset(bytes + row * 64, 0, 64)
        else:
            memset(bytes + row * 128, 0, 128)
    cdef int used = 0
    for lane in range(LANES):
        count = max(0, min(patterns.queries[lane].length - first, width)) if chosen >> lane & 1 else 0
        set_lane((<bits*>patterns.places)[0], lane, ~<uint64_t>0 >> (64 - count) if count else 0)
        for i in range(count):
            character = patterns.queries[lane].characters[first + i]
            row = row_of(patterns, character)
            patterns.used[used] = row
            used += patterns.keys[row] == 0
            patterns.keys[row] = character
            set_lane(rows[row], lane, lane_of(rows[row], lane) | <uint64_t>1 << i)
    patterns.used_count, patterns.width = used, width


cdef inline void count_ones(bits* vector) noexcept nogil:
    cdef bits x = vector[0]
    x = x - (x >> 1 & every_lane(x, 0x5555555555555555ULL))
    x = (x & every_lane(x, 0x3333333333333333ULL)) + (x >> 2 & every_lane(x, 0x3333333333333333ULL))
    x = (x + (x >> 4)) & every_lane(x, 0x0F0F0F0F0F0F0F0FULL)
    x = x + (x >> 8)
    if bits is not bits16:
        x = x + (x >> 16)
    if bits is bits64:
        x = x + (x >> 32)
    vector[0] = x & 127
