from libc.stdint cimport uint8_t, uint64_t

from isopleth.algorithms.core.hashing cimport mixed

cpdef enum:
    MAX_LETTERS = 400  # kept of one value, since aligning words takes time that grows as their square
    MAX_GROWTH = 3  # letters from one byte, as `&` becomes `and`
    WHOLE_LETTERS = MAX_LETTERS - MAX_GROWTH + 1  # a value with more is abridged

cdef enum:
    WORD_START = 128
    LETTER = 127
    # The codes of some letters.
    ZERO = 1
    NINE = 10
    DECIMAL_POINT = 37
    SIGN = 38  # the minus of a number, or the end of `A+` and `C#`


cdef inline uint64_t text_hash(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """Never 0. Words that are run together hash alike, but `1 23` is not `12 3`."""
    cdef uint64_t digest = 0
    cdef Py_ssize_t at
    cdef uint8_t letter, previous = LETTER
    for at in range(length):
        letter = text[at] & LETTER
        digest = digest * 0x9E3779B97F4A7C15ULL + (text[at] if max(letter, previous) <= NINE else letter)
        previous = letter
    return mixed(digest) | 1


cdef inline int word_end(const uint8_t* text, int start, int length) noexcept nogil:
    start += 1
    while start < length and not text[start] & WORD_START:
        start += 1
    return start


cdef Py_ssize_t read_letters(
    const uint8_t* source, Py_ssize_t size, bint is_code, bint is_signed, uint8_t* out, Py_ssize_t most, uint64_t* unkept
) noexcept nogil
cdef uint64_t hash_of(str word)
cdef bint is_placeholder(uint64_t hash) noexcept nogil
cdef bint is_filler(const uint8_t* source, Py_ssize_t size) noexcept nogil
