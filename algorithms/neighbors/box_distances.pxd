# Squared distances from one point to the sixteen points of a leaf, or boxes of a node, of `boxes.Boxes`.

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.lanes cimport add, every, lanes, load, maximum, mul, sub


cdef inline void to_points(const double* x, const double* leaf, Py_ssize_t width, lanes* out) noexcept nogil:
    cdef lanes total = every(0), gap
    cdef Py_ssize_t axis
    for axis in range(width):
        gap = sub(load(leaf + axis * LANES), every(x[axis]))
        total = add(total, mul(gap, gap))
    out[0] = total


cdef inline void to_boxes(
    const double* x, const double* low, const double* high, Py_ssize_t width, lanes* near, lanes* far
) noexcept nogil:
    cdef lanes nearest = every(0), farthest = every(0), below, above, gap
    cdef Py_ssize_t axis
    for axis in range(width):
        below = sub(load(low + axis * LANES), every(x[axis]))
        above = sub(every(x[axis]), load(high + axis * LANES))
        gap = maximum(maximum(below, above), every(0))
        nearest = add(nearest, mul(gap, gap))
        farthest = add(farthest, maximum(mul(below, below), mul(above, above)))
    near[0], far[0] = nearest, farthest
