"""The two halves of a step of a diffusion. With rows of a fixed width, each place stays in registers."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from isopleth.algorithms.core.memory cimport prefetch

import numpy as np

cdef enum:
    WIDTH = 16
    AHEAD = 32

DIMENSIONS = WIDTH


def empty_places(Py_ssize_t size):
    """Each row is one cache line."""
    memory = np.empty((size + 1) * WIDTH, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size * WIDTH].reshape(size, WIDTH)


def average(
    const int64_t[::1] offsets, const int32_t[::1] points, const float[::1] weights,
    const float[:, ::1] places, float[:, ::1] means, span,
):
    """For a span of the rows of a sparse matrix, its product with `places`. Returns the sum of those rows."""
    cdef Py_ssize_t start = span[0], stop = span[1], last = points.shape[0] - 1, i, at, axis
    cdef float[WIDTH] total
    cdef double[WIDTH] sums
    cdef const float* place
    with nogil:
        for axis in range(WIDTH):
            sums[axis] = 0
        for i in range(start, stop):
            for axis in range(WIDTH):
                total[axis] = 0
            for at in range(offsets[i], offsets[i + 1]):
                prefetch(&places[points[min(at + AHEAD, last)], 0])
                place = &places[points[at], 0]
                for axis in range(WIDTH):
                    total[axis] += weights[at] * place[axis]
            for axis in range(WIDTH):
                means[i, axis] = total[axis]
            for axis in range(WIDTH):
                sums[axis] += total[axis]
    return sums


def repel(float[:, ::1] places, const float[::1] shares, const float[::1] mean, fading, span):
    """Take a share of the mean from each place in a span, and put it back on the unit sphere.

    A share falls to 0 as the dot product of the place and the mean falls through the range `fading`.
    """
    cdef Py_ssize_t start = span[0], stop = span[1], i, axis
    cdef float low = fading[0], high = fading[1], push, length
    cdef float[WIDTH] place
    with nogil:
        for i in range(start, stop):
            push = shares[i] * min(max((dot(&places[i, 0], &mean[0]) - low) / (high - low), <float>0), <float>1)
            for axis in range(WIDTH):
                place[axis] = places[i, axis] - push * mean[axis]
            length = sqrtf(dot(place, place))
            for axis in range(WIDTH):
                places[i, axis] = place[axis] / length


cdef inline float dot(const float* a, const float* b) noexcept nogil:
    cdef float[4] sums
    cdef int i
    for i in range(4):
        sums[i] = (a[i] * b[i] + a[i + 4] * b[i + 4]) + (a[i + 8] * b[i + 8] + a[i + 12] * b[i + 12])
    return (sums[0] + sums[1]) + (sums[2] + sums[3])
