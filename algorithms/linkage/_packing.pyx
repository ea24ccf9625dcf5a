"""Orders points so that each run of 16, 32, 64 and so on is a cell of a k-d tree, whose boxes do not overlap."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t

from isopleth.algorithms.core.hashing cimport splitmix64
from isopleth.algorithms.core.kernel cimport LANES

cdef enum:
    SAMPLE = 32


cdef Py_ssize_t widest_axis(const double* points, Py_ssize_t width, const int32_t* order, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t axis, place, widest = 0, step = max(size // SAMPLE, 1)
    cdef double low, high, value, extent = 0
    for axis in range(width):
        low, high = INFINITY, -INFINITY
        for place in range(size // step):
            value = points[order[place * step] * width + axis]
            low, high = min(low, value), max(high, value)
        if high - low > extent:
            widest, extent = axis, high - low
    return widest


cdef inline Py_ssize_t partition(
    double* keys, int32_t* order, Py_ssize_t start, Py_ssize_t stop, double pivot, bint with_equal
) noexcept nogil:
    # Lomuto's scheme without a branch. Gives the end of the keys that are under the pivot.
    cdef Py_ssize_t place, end = start
    cdef double key
    for place in range(start, stop):
        key = keys[place]
        keys[place], order[place], order[end] = keys[end], order[end], order[place]
        keys[end] = key
        end += key <= pivot if with_equal else key < pivot
    return end


cdef void select(double* keys, int32_t* order, Py_ssize_t size, Py_ssize_t rank) noexcept nogil:
    # Quickselect: afterwards no key before `rank` is above one from there on.
    cdef Py_ssize_t start = 0, stop = size, end
    cdef double pivot
    while start < rank < stop:
        pivot = keys[start + splitmix64(<uint64_t>start << 32 | stop) % <uint64_t>(stop - start)]
        end = partition(keys, order, start, stop, pivot, False)
        if end == start:
            start = max(partition(keys, order, start, stop, pivot, True), start + 1)
        elif end < rank:
            start = end
        else:
            stop = end


cdef void pack(const double* points, Py_ssize_t width, double* keys, int32_t* order, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t axis, place, left = LANES
    if size <= LANES:
        return
    while 2 * left < size:
        left *= 2
    axis = widest_axis(points, width, order, size)
    for place in range(size):
        keys[place] = points[order[place] * width + axis]
    select(keys, order, size, left)
    pack(points, width, keys, order, left)
    pack(points, width, keys, order + left, size - left)


def packed_order(const double[:, ::1] points):
    cdef int32_t[::1] order = np.arange(len(points), dtype=np.int32)
    cdef double[::1] keys = np.empty(len(points))
    with nogil:
        pack(&points[0, 0], points.shape[1], &keys[0], &order[0], order.shape[0])
    return np.asarray(order)
