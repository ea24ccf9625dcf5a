"""Points in blocks of 16, coordinate by coordinate, so that one load fills the lanes."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from isopleth.algorithms.core.memory cimport address, aligned, prefetch

import numpy as np


cdef class Blocks:
    """The `rows` (int32; all, if None) of some float64 matrices, side by side."""

    def __init__(self, list matrices, rows=None, present=None):
        cdef const int32_t* chosen = <const int32_t*>address(rows)
        cdef const double* source
        cdef double* target
        cdef Py_ssize_t point, row, padded
        cdef int start = 0, column, columns
        self.size = len(matrices[0] if rows is None else rows)
        self.width = sum([matrix.shape[1] for matrix in matrices])
        # A tree of no points still has one leaf, whose block is read.
        padded = max((self.size + LANES - 1) // LANES, 1) * LANES
        self.buffer = np.empty(padded * self.width + 8)
        self.coordinates = <double*>aligned(self.buffer)
        self.presence = present
        self.present = <const uint8_t*>address(present)
        for matrix in matrices:
            matrix = np.ascontiguousarray(matrix, np.float64)
            source, columns = <const double*>address(matrix), matrix.shape[1]
            with nogil:
                for point in range(padded):
                    target = <double*>lane_of(self.coordinates, self.width, point) + start * LANES
                    row = chosen[point] if chosen and point < self.size else point
                    if chosen and point + 24 < self.size:
                        prefetch(source + <Py_ssize_t>chosen[point + 24] * columns)
                    for column in range(columns):
                        # The last block is filled up with points that nothing is near.
                        target[column * LANES] = source[row * columns + column] if point < self.size else INFINITY
            start += columns
