from libc.stdint cimport uint8_t, uint64_t

cdef enum Agreement:
    MISSING  # the other record has nothing like the word
    SAME  # in the same field
    MOVED  # in another field, where nothing else accounts for it
    ECHOED  # in another field, which already agrees with its own counterpart
    TYPO
    SHORT  # an initial, prefix, abbreviation or nickname
    AGREEMENTS

cdef enum Shape:
    LETTERS
    DIGITS
    MIXED


cdef struct Word:
    uint64_t hash
    uint64_t letters  # a bit for each letter in it
    const uint8_t* text
    int length
    int field
    float rarity  # 1 if no more than one other record holds the word, and 0 if all do
    float own_support  # 0 if no other record holds it, and towards 1 as more do
    float support  # the lesser of its own and that of the word which it resembles
    uint8_t first  # letter
    bint is_given_name
    Shape shape
    Agreement agreement


cdef int edit_distance(const uint8_t* a, int length_a, const uint8_t* b, int length_b) noexcept nogil
cdef bint is_given_name(uint64_t hash) noexcept nogil
cdef void align(Word* a, const int* starts_a, Word* b, const int* starts_b, int width) noexcept nogil
