from libc.stdint cimport uint64_t


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    """Every bit moves every other. Stored models hold such hashes, so the steps must not change."""
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    return bits ^ (bits >> 32)
