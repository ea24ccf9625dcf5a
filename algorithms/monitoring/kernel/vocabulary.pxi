# The values that a text field has had, and the chance of a new one, after Good and Turing.

cdef enum:
    # A field with more values than this starts again, and so is never sure that a new one is rare.
    MAX_WORDS = 512
    # This many values that were outliers are not counted among the rare ones, so that they hide no other.
    EXCUSED_WORDS = 3
    COMMON = 255


cdef struct Vocabulary:
    int64_t count
    int size
    int excused
    uint32_t hashes[MAX_WORDS]
    uint8_t counts[MAX_WORDS]


cdef double learn_word(Vocabulary* words, uint32_t word, double wanted) noexcept nogil:
    # Gives the evidence. Values seen once tell how often a new one comes; each further sighting halves that.
    cdef double rare = 0, found
    cdef int at
    words.count += 1
    for at in range(words.size):
        if words.hashes[at] == word:
            words.counts[at] += words.counts[at] < COMMON
            return 0
    for at in range(words.size):
        rare += ldexp(1, 1 - words.counts[at])
    # With no rare values at all, a hundred records or so are still needed to call the list complete.
    found = max(0.0, -log(rare / words.count + (4.0 / words.count) ** 4))
    if words.size == MAX_WORDS:
        words.size = words.count = 0
    words.hashes[words.size], words.counts[words.size] = word, 1
    if found >= wanted and words.excused < EXCUSED_WORDS:
        words.counts[words.size], words.excused = COMMON, words.excused + 1
    words.size += 1
    return found
