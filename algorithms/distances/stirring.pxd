from libc.stdint cimport uint64_t


cdef inline uint64_t stirred(uint64_t state) noexcept nogil:
    """The last steps of SplitMix64. Stored vocabularies and keys are made with it, so it must not change."""
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
    state = (state ^ state >> 27) * 0x94D049BB133111EBULL
    return state ^ state >> 31
