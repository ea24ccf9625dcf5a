# A hash table of token ids that stays sorted: an id's home slot is its top bits, and a collision pushes the
# larger ids along. Ids are hashes below 2 ** 63.
from libc.stdint cimport UINT64_MAX, int32_t, uint64_t
from libc.string cimport memset


cdef struct TokenTable:
    uint64_t* ids  # UINT64_MAX in a free slot
    int32_t* entries  # the number of each slot's id, from 1, in the order of arrival
    Py_ssize_t slots
    int32_t size
    int shift


cdef inline int home_bits(Py_ssize_t tokens) noexcept nogil:
    cdef int bits = 1
    while (<Py_ssize_t>1 << bits) < 3 * tokens:
        bits += 1
    return bits


cdef inline Py_ssize_t slots_for(Py_ssize_t tokens) noexcept nogil:
    return (<Py_ssize_t>1 << home_bits(tokens)) + tokens + 1


cdef inline void reset(TokenTable* table, Py_ssize_t tokens) noexcept nogil:
    table.shift, table.slots, table.size = 63 - home_bits(tokens), slots_for(tokens), 0
    memset(table.ids, 0xFF, table.slots * sizeof(uint64_t))


cdef inline Py_ssize_t slot_of(const TokenTable* table, uint64_t token) noexcept nogil:
    cdef Py_ssize_t slot = token >> table.shift
    slot += table.ids[slot] < token
    while table.ids[slot] < token:
        slot += 1
    return slot


cdef inline int32_t find(const TokenTable* table, uint64_t token) noexcept nogil:
    """The token's entry, or 0."""
    cdef Py_ssize_t slot = slot_of(table, token)
    return table.entries[slot] & -<int32_t>(table.ids[slot] == token)


cdef inline int32_t insert(TokenTable* table, uint64_t token) noexcept nogil:
    """The token's entry, which is a new one if it was absent."""
    cdef Py_ssize_t slot = slot_of(table, token)
    if table.ids[slot] == token:
        return table.entries[slot]
    table.size += 1
    cdef int32_t entry = table.size
    while token != UINT64_MAX:
        table.ids[slot], token = token, table.ids[slot]
        table.entries[slot], entry = entry, table.entries[slot]
        slot += 1
    return table.size
