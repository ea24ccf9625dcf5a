"""Splits rows of UTF-8 bytes into token ids. Models store the ids, so the hash must never change."""

import numpy as np

from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint8_t, uint64_t

from isopleth.algorithms.core.hashing cimport splitmix64
from isopleth.algorithms.distances.token_table cimport TokenTable, insert, reset, slots_for

cdef uint8_t[256] IN_WORD = [byte > 127 or chr(byte).isalnum() for byte in range(256)]


cdef inline uint64_t token_id(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef uint64_t state = splitmix64(length), chunk = 0
    cdef Py_ssize_t i
    for i in range(length):
        chunk = chunk << 8 | text[i]
        if i & 7 == 7:
            state, chunk = splitmix64(state ^ chunk), 0
    return splitmix64(state ^ chunk) >> 1


def whole(const int64_t[::1] offsets, const uint8_t[::1] text):
    """One id for each row."""
    cdef Py_ssize_t row, rows = len(offsets) - 1
    ids = np.empty(rows, np.uint64)
    cdef uint64_t[::1] out = ids
    with nogil:
        for row in range(rows):
            out[row] = token_id(&text[offsets[row]], offsets[row + 1] - offsets[row])
    return ids


def words(const int64_t[::1] offsets, const uint8_t[::1] text):
    """Every byte beyond ASCII counts as part of a word."""
    cdef Py_ssize_t row, start, i, stop, count = 0, rows = len(offsets) - 1
    bounds, ids = np.zeros(rows + 1, np.int64), np.empty((len(text) + rows) // 2, np.uint64)
    cdef int64_t[::1] ends = bounds
    cdef uint64_t[::1] out = ids
    with nogil:
        for row in range(rows):
            i, stop = offsets[row], offsets[row + 1]
            while i < stop:
                start = i
                while i < stop and IN_WORD[text[i]]:
                    i += 1
                if i > start:
                    out[count] = token_id(&text[start], i - start)
                    count += 1
                i += 1
            ends[row + 1] = count
    return bounds, ids[:count]


cdef inline Py_ssize_t next_character(const uint8_t* text, Py_ssize_t i, Py_ssize_t stop) noexcept nogil:
    i += 1
    while i < stop and text[i] & 0xC0 == 0x80:
        i += 1
    return i


def grams(const int64_t[::1] offsets, const uint8_t[::1] text, int size):
    """The ids of each row's character n-grams, with the rows' offsets among them."""
    cdef Py_ssize_t row, start, end, stop, count = 0, rows = len(offsets) - 1
    bounds, ids = np.zeros(rows + 1, np.int64), np.empty(len(text), np.uint64)
    cdef int64_t[::1] ends = bounds
    cdef uint64_t[::1] out = ids
    with nogil:
        for row in range(rows):
            start = end = offsets[row]
            stop = offsets[row + 1]
            for _ in range(size - 1):
                if next_character(&text[0], end, stop) < stop:
                    end = next_character(&text[0], end, stop)
            while end < stop:
                end = next_character(&text[0], end, stop)
                out[count] = token_id(&text[start], end - start)
                count += 1
                start = next_character(&text[0], start, stop)
            ends[row + 1] = count
    return bounds, ids[:count]


def gather(const int64_t[::1] offsets, const uint64_t[::1] tokens, const double[::1] counts):
    """Each row's distinct tokens in ascending order: the rows' offsets, the ids and their summed counts."""
    cdef Py_ssize_t row, i, slot, size = 0, rows = len(offsets) - 1, longest = np.diff(offsets).max(initial=0)
    bounds, ids, sums = np.zeros(rows + 1, np.int64), np.empty(len(tokens), np.uint64), np.empty(len(tokens))
    cdef int64_t[::1] ends = bounds
    cdef uint64_t[::1] out_ids = ids, table_ids = np.empty(slots_for(longest), np.uint64)
    cdef int32_t[::1] entries = np.zeros(slots_for(longest), np.int32)
    cdef double[::1] out_sums = sums, tally = np.zeros(longest + 1)
    cdef bint weighted = counts is not None
    cdef TokenTable table
    table.ids, table.entries = &table_ids[0], &entries[0]
    with nogil:
        for row in range(rows):
            reset(&table, offsets[row + 1] - offsets[row])
            for i in range(offsets[row], offsets[row + 1]):
                tally[insert(&table, tokens[i])] += counts[i] if weighted else 1
            ends[row + 1] = size + table.size
            slot = 0
            while size < ends[row + 1]:
                out_ids[size], out_sums[size] = table_ids[slot], tally[entries[slot]]
                size += table_ids[slot] != UINT64_MAX
                slot += 1
            for i in range(table.size + 1):
                tally[i] = 0
    return bounds, ids[:size], sums[:size]
