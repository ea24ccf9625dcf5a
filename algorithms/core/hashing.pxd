from libc.stdint cimport uint64_t


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    """A 64-bit mixing function. Stored models hold such hashes, so the steps must not change."""
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    return bits ^ (bits >> 32)


cdef inline uint64_t splitmix64(uint64_t state) noexcept nogil:
    """The last steps of SplitMix64. Stored vocabularies and keys are made with it, so it must not change."""
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
    state = (state ^ state >> 27) * 0x94D049BB133111EBULL
    return state ^ state >> 31
