from libc.stdint cimport uint8_t


cdef enum:
    FEW_WORDS = 4
    MANY_WORDS = 24


cdef struct Text:
    const uint8_t* letters  # as `Values` holds them
    int length


cdef int edits(Text a, Text b, int most) noexcept nogil
cdef bint is_reordered(Text a, Text b) noexcept nogil
cdef bint adds_dialling_code(Text a, Text b) noexcept nogil
cdef bint is_year(Text text) noexcept nogil
cdef int code_verdict(Text a, Text b) noexcept nogil
cdef bint is_short_form(Text a, Text b) noexcept nogil
cdef bint replaces_word(Text a, Text b, int most_words) noexcept nogil
