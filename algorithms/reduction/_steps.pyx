"""One step of a diffusion. With rows of a fixed width, each mean stays in registers."""

from libc.stdint cimport int32_t, int64_t

cdef enum:
    WIDTH = 16

DIMENSIONS = WIDTH


def average(
    const int64_t[::1] offsets, const int32_t[::1] points, const float[::1] weights,
    const float[:, ::1] places, float[:, ::1] means, span,
):
    """For a span of the rows of a sparse matrix, its product with `places`."""
    cdef Py_ssize_t start = span[0], stop = span[1], i, at, axis
    cdef float[WIDTH] total
    cdef const float* place
    with nogil:
        for i in range(start, stop):
            for axis in range(WIDTH):
                total[axis] = 0
            for at in range(offsets[i], offsets[i + 1]):
                place = &places[points[at], 0]
                for axis in range(WIDTH):
                    total[axis] += weights[at] * place[axis]
            for axis in range(WIDTH):
                means[i, axis] = total[axis]
