"""Arithmetic in which a row's result has the same bits alone as in any batch, which BLAS does not promise."""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint64_t

from isopleth.algorithms.core.hashing cimport splitmix64

import numpy as np


def unit_rows(const double[:, ::1] matrix):
    """Each row at length 1. A row of zeros, or one that is not finite, becomes NaN."""
    result = np.empty((matrix.shape[0], matrix.shape[1]))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t row, column, width = matrix.shape[1]
    cdef double largest, squares, length
    with nogil:
        for row in range(matrix.shape[0]):
            largest = squares = 0
            for column in range(width):
                largest = max(largest, fabs(matrix[row, column]))
            for column in range(width):
                out[row, column] = matrix[row, column] / largest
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
