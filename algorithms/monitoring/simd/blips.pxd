# A field that mostly rests at one value, as an error count does at 0. It has no spread and hardly a tail, so
# how often it leaves that value, and by how much, stands in for both.

from libc.math cimport INFINITY, fabs, log

from isopleth.algorithms.monitoring.simd.scans cimport largest

cdef enum:
    # Values away from rest within this many records of the first are one blip.
    BLIP_GAP = 16


cdef struct Blips:
    double size  # of a small one; 0 for a field that does not rest
    double share  # of the values that are not at rest


cdef inline Blips fit_blips(
    const double* values, Py_ssize_t count, double rest, double one_event, double* scratch
) noexcept nogil:
    cdef Py_ssize_t index, away = 0
    for index in range(count):
        scratch[away] = fabs(values[index] - rest)
        away += values[index] != rest
    if not away:
        return Blips(0 if rest else one_event, 0)
    return Blips(largest(scratch, away, away - away // 4), away / <double>count)


cdef inline double blip_neg_log_p(
    const double* values, Py_ssize_t count, double value, double rest, double step
) noexcept nogil:
    # A cap on -log p for a blip of ordinary size, from how often they occur. Infinity for any other value.
    cdef double side = 1 if value > rest else -1, size = fabs(value - rest)
    cdef Py_ssize_t blips = _blips_past(values, count, rest, side, 0)
    cdef bint ordinary = size < 1.5 * step if blips else fabs(size - step) < 0.1 * step and not rest
    if blips > 1 and not ordinary:
        ordinary = 5 * _blips_past(values, count, rest, side, max(0.0, size - 1.5 * step)) >= blips
    if not ordinary:
        return INFINITY
    # The first few may be all that there will ever be, so they count for more than their frequency.
    return (1 + 1.0 / max(blips + 1, 2)) * log(
        (count + 1.0) / (_blips_past(values, count, rest, side, 0.9 * size) + 1)
    )


cdef inline Py_ssize_t _blips_past(
    const double* values, Py_ssize_t count, double rest, double side, double size
) noexcept nogil:
    cdef Py_ssize_t index = 0, blips = 0
    while index < count:
        if side * (values[index] - rest) > size:
            blips += 1
            index += BLIP_GAP
        index += 1
    return blips
