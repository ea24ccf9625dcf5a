cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from isopleth.algorithms.core.hashing cimport mixed

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void*)

cdef enum:
    LONGEST = 400  # letters kept of one value
    WORD_START = 128
    LETTER = 127
    SKETCH = 64
    ZERO = 1  # the letter of that digit
    NINE = 10


cdef int read_letters(const uint8_t* source, Py_ssize_t size, uint8_t* out, uint64_t* whole) noexcept nogil


cdef inline int word_hashes(const uint8_t* text, int length, uint64_t* out) noexcept nogil:
    cdef int at, count = 0
    cdef uint64_t word = 0
    for at in range(length):
        word = word * 131 + (text[at] & LETTER)
        if at + 1 == length or text[at + 1] & WORD_START:
            out[count] = mixed(word)
            count += 1
            word = 0
    return count


cdef inline bint starts_as_year(const uint8_t* text) noexcept nogil:
    return 10 * ((text[0] & LETTER) - ZERO) + (text[1] & LETTER) - ZERO in (18, 19, 20)


@cython.final
cdef class Values:
    cdef readonly Py_ssize_t size, width
    cdef readonly bint has_sources
    cdef readonly int edition
    # Row r's field f is cell r * width + f: its letters start at starts[cell]; a blank's hash is 0.
    cdef uint8_t[::1] text
    cdef int64_t[::1] starts
    cdef uint64_t[::1] hashes
    cdef uint64_t[::1] contents
    cdef int32_t[::1] sources
    cdef uint8_t[::1] sketches
    cdef uint32_t[::1] row_ranks
    cdef int64_t[::1] emails  # how many of each field's values held an @

    cdef inline void fetch(self, Py_ssize_t later, Py_ssize_t sooner) noexcept nogil:
        """Asks for the cells of a row, and for the text of one whose cells were asked for earlier."""
        prefetch(&self.starts[later * self.width])
        prefetch(&self.starts[(later + 1) * self.width])
        prefetch(&self.hashes[later * self.width])
        prefetch(&self.hashes[(later + 1) * self.width - 1])
        prefetch(&self.text[self.starts[sooner * self.width]])
        prefetch(&self.text[self.starts[(sooner + 1) * self.width]])

    cdef void _finish_row(self, Py_ssize_t row) noexcept nogil
