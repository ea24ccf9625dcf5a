from libc.stdint cimport uint8_t

from isopleth.algorithms.core.kernel cimport LANES


cdef class Blocks:
    cdef readonly Py_ssize_t size
    cdef readonly int width
    cdef object buffer, presence
    cdef double* coordinates
    cdef const uint8_t* present  # [part][point], or NULL when nothing is missing


cdef inline const double* lane_of(const double* coordinates, int width, size_t point) noexcept nogil:
    return coordinates + (point // LANES) * LANES * width + point % LANES
