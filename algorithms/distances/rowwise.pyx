"""Arithmetic in which a row's result has the same bits alone as in any batch, which BLAS does not promise."""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint64_t

from isopleth.algorithms.core.hashing cimport splitmix64

import numpy as np


cdef inline double largest_magnitude(const double* values, Py_ssize_t count) noexcept nogil:
    # Four at a time, so that no comparison waits for the one before.
    cdef double[4] largest = [0, 0, 0, 0]
    cdef Py_ssize_t at, i
    for at in range(count // 4):
        for i in range(4):
            largest[i] = max(largest[i], fabs(values[4 * at + i]))
    for at in range(count - count % 4, count):
        largest[0] = max(largest[0], fabs(values[at]))
    return max(largest[0], largest[1], largest[2], largest[3])


def unit_rows(matrix, bint in_place=False):
    """Each row at length 1. A row of zeros, or one that is not finite, becomes NaN."""
    cdef const double[:, ::1] rows = matrix
    result = matrix if in_place else np.empty(matrix.shape)
    cdef double[:, ::1] out = result
    cdef Py_ssize_t row, column, width = rows.shape[1]
    cdef double largest, squares, length
    with nogil:
        for row in range(rows.shape[0]):
            largest, squares = largest_magnitude(&rows[row, 0], width), 0
            for column in range(width):
                out[row, column] = rows[row, column] / largest
            for column in range(width):
                squares += out[row, column] * out[row, column]
            length = 1 / sqrt(squares)
            for column in range(width):
                out[row, column] = out[row, column] * length + 0.0
    return result


def hash_words(const int64_t[::1] words, int64_t[::1] hashes):
    """Folds one word into each row's hash."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(words.shape[0]):
            hashes[row] = <int64_t>splitmix64(splitmix64(<uint64_t>hashes[row] + 1) ^ <uint64_t>words[row])
