# Minkowski distances: a tight lower bound for SIMD code, which has no pow, and the distance of one pair.
# Gaps are taken as shares of the largest, so that no power overflows or vanishes.

from libc.math cimport fabs, pow

from isopleth.algorithms.core.lanes cimport root


cdef extern from *:
    double whole_power "__builtin_powi"(double, int) nogil


cdef lanes minkowski_bound(
    double power, const double* block, const double* low, const double* high, int width
) noexcept nogil:
    cdef lanes largest = every(0), total = every(0), unit
    cdef int column
    for column in range(width):
        largest = maximum(largest, gap_in(column, block, low, high))
    if power > 1e6:
        return largest
    unit = div(every(1), maximum(largest, every(1e-300)))
    for column in range(width):
        total = add(total, power_bound(mul(gap_in(column, block, low, high), unit), power))
    return mul(largest, root_bound(maximum(total, every(1)), power))


cdef inline lanes power_bound(lanes share, double power) noexcept nogil:
    # Of a share from 0 to 1. A fractional power is a geometric mean, which is at least the harmonic one.
    cdef lanes result = every(1)
    cdef long whole = <long>power
    cdef double fraction = power - whole
    if fraction:
        result = div(share, add(every(fraction), mul(share, every(1 - fraction))))
    while whole:
        if whole & 1:
            result = mul(result, share)
        share, whole = mul(share, share), whole >> 1
    return result


cdef inline lanes root_bound(lanes total, double power) noexcept nogil:
    # Of a total from 1 up: exp(log(total) / power), by series whose terms are all positive. Those converge
    # quickly for the fourth root.
    cdef lanes one = every(1), x = root(root(total))
    x = div(sub(x, one), add(x, one))
    x = mul(mul(x, add(one, mul(mul(x, x), every(1.0 / 3)))), every(2 / power))
    x = add(one, mul(x, add(one, mul(x, add(every(0.5), mul(x, every(1.0 / 6)))))))
    x = mul(x, x)
    return mul(x, x)


cdef inline double minkowski(const Shape* shape, const double* a, const double* b, int width) noexcept nogil:
    cdef double largest = 0, total = 0, share
    cdef int column, whole = <int>min(shape.parameter, 64)
    for column in range(width):
        largest = max(largest, fabs(a[column * LANES] - b[column * LANES]))
    if largest == 0:
        return 0
    for column in range(width):
        share = fabs(a[column * LANES] - b[column * LANES]) / largest
        total += whole_power(share, whole) if whole == shape.parameter else pow(share, shape.parameter)
    return largest * pow(total, 1 / shape.parameter) * shape.stretch
