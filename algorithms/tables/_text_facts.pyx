"""What a profile needs of a column of UTF-8 text, quickly enough to look at every row of an upload."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from isopleth.algorithms.core.hashing cimport mixed


def hashes(const int64_t[::1] offsets, const uint8_t[::1] text):
    cdef Py_ssize_t row, i, stop, rows = len(offsets) - 1
    cdef uint64_t state, chunk
    found = np.empty(rows, np.uint64)
    cdef uint64_t[::1] out = found
    with nogil:
        for row in range(rows):
            i, stop = offsets[row], offsets[row + 1]
            state = mixed(stop - i)
            while i + 8 <= stop:
                memcpy(&chunk, &text[i], 8)
                state, i = mixed(state ^ chunk), i + 8
            chunk = 0
            while i < stop:
                chunk, i = chunk << 8 | text[i], i + 1
            out[row] = mixed(state ^ chunk)
    return found


def are_serials(const int64_t[::1] offsets, const uint8_t[::1] text):
    """Whether every value has a digit and no white space."""
    cdef Py_ssize_t row, i
    cdef bint has_digit = True, has_space = False
    with nogil:
        for row in range(offsets.shape[0] - 1):
            has_digit = False
            for i in range(offsets[row], offsets[row + 1]):
                has_digit |= 48 <= text[i] <= 57
                has_space |= text[i] <= 32
            if has_space or not has_digit:
                break
    return has_digit and not has_space
